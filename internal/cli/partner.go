package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/internal/explain"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newPartnerCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "partner",
		Short: "Share agents with other fleets",
		Example: `  a2a-node partner add globex --root globex-root.pem --export payments/fraud-scorer
  a2a-node partner list
  a2a-node partner remove globex`,
	}, newPartnerAddCommand(), newPartnerRemoveCommand(), newPartnerApplyCommand(), newPartnerListCommand())
}

func newPartnerListCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:               "list",
		Short:             "List the partners, with their exports and gateways",
		Example:           "  a2a-node partner list --json",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := call(cmd.Context(), &api, listPartners)
			switch {
			case err != nil:
				return err
			case api.json:
				return printJSON(cmd.OutOrStdout(), list)
			case len(list.GetPartners()) == 0:
				cmd.PrintErrln("The fleet has no partners.")
				return nil
			}
			for _, p := range list.GetPartners() {
				if p.GetSuspended() != "" {
					cmd.PrintErrf("Warning: %s\n", printableLines(p.GetSuspended()))
				}
			}
			return printTables(cmd.OutOrStdout(), partnerTable(list.GetPartners()))
		},
	}
	api.register(cmd)
	return cmd
}

func partnerTable(partners []*a2anodev1.Partner) *table {
	t := newTable("PARTNER", "ROOT", "IMPORTED", "EXPORTED", "GATEWAYS", "EXPORTS", "ALLOW")
	for _, p := range partners {
		var gateways []string
		for _, g := range p.GetGateways() {
			if g.GetLinked() {
				gateways = append(gateways, g.GetNode()+" (linked)")
			} else {
				gateways = append(gateways, g.GetNode()+" (not linked)")
			}
		}
		t.add(p.GetName(), fmt.Sprintf("%.12s", p.GetFleet().GetId()), strconv.Itoa(int(p.GetImportedAgents())), strconv.Itoa(int(p.GetExportedAgents())),
			orDash(explain.ListFirst(gateways, maxAgentsShown)), orDash(strings.Join(p.GetExports(), ", ")), orDash(strings.Join(p.GetAllow(), ", ")))
	}
	return t
}
