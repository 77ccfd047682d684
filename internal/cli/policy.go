package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newPolicyCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "policy",
		Short: "Show or change what the fleet hides from lookups",
		Long: `A policy blocks agents, and reserves tags and skills for some namespaces. The
root signs it, the ledger commits it, and every node applies it.`,
		Example: `  a2a-node policy show
  a2a-node policy apply policy.yaml`,
	}, newPolicyShowCommand(), newPolicyApplyCommand())
}

func newPolicyShowCommand() *cobra.Command {
	var api apiOptions
	var hidden bool
	cmd := &cobra.Command{
		Use:   "show",
		Short: "Print the policy in force on a node",
		Example: `  a2a-node policy show > policy.yaml
  a2a-node policy show --hidden`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			policy, err := call(cmd.Context(), &api, func(ctx context.Context, c *client.Client) (*a2anodev1.Policy, error) {
				return c.Policy(ctx)
			})
			switch {
			case err != nil:
				return err
			case api.json:
				return printJSON(cmd.OutOrStdout(), policy)
			case policy.GetVersion() == 0:
				cmd.PrintErrln("The fleet has no policy.")
				return nil
			}
			cmd.PrintErrf("Version %d, signed %s, hides %s.\n",
				policy.GetVersion(), formatTimestamp(policy.GetSignedAt()), countOf(len(policy.GetHidden()), "instance"))
			if hidden {
				return printHidden(cmd.OutOrStdout(), policy.GetHidden())
			}
			_, err = io.WriteString(guardTerminal(cmd.OutOrStdout()), policy.GetText())
			return err
		},
	}
	cmd.Flags().BoolVar(&hidden, "hidden", false, "list the instances that it hides, in place of its text")
	api.register(cmd)
	return cmd
}

func printHidden(w io.Writer, hidden []*a2anodev1.AffectedInstance) error {
	if len(hidden) == 0 {
		return nil
	}
	t := newTable("AGENT", "VERSION", "REGION", "NODE", "RULE")
	for _, i := range hidden {
		t.add(i.GetAgent(), orDash(i.GetVersion()), i.GetRegion(), i.GetNode(), i.GetRule())
	}
	return printTables(w, t)
}
