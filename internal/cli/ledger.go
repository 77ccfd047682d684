package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newLedgerCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "ledger",
		Short: "Found and look after the ledger of policy and history",
		Long: `One, three or five nodes run with --voter and keep the fleet's policy and history
in one order. Lookups, publishing, joining and revoking never depend on them.`,
		Example: `  a2a-node ledger init
  a2a-node ledger status`,
	}, newLedgerInitCommand(), newLedgerStatusCommand(), newLedgerRemoveCommand(), newLedgerRecoverCommand())
}

func newLedgerInitCommand() *cobra.Command {
	return withCharter(a2anodev1.DraftCharterRequest_ACTION_INIT, &cobra.Command{
		Use:   "init",
		Short: "Found the fleet's ledger",
		Long: `Found the fleet's ledger, once, on the node at --api if that runs with --voter,
or else on the voter nearest to it. The other voters join it by themselves.
The fleet's folder records the ledger, and no second one is founded from it.`,
		Example: "  a2a-node ledger init --fleet ./fleet",
		Args:    arguments(),
	})
}

func newLedgerRemoveCommand() *cobra.Command {
	return withCharter(a2anodev1.DraftCharterRequest_ACTION_REMOVE, &cobra.Command{
		Use:   "remove VOTER",
		Short: "Take a voter out of the ledger",
		Long: `Take a voter out of the ledger for good, by the name or id that "ledger status"
shows. A dead voter counts against the quorum until it is removed.`,
		Example: "  a2a-node ledger remove eu-1",
		Args:    arguments("VOTER"),
	})
}

func newLedgerRecoverCommand() *cobra.Command {
	return withCharter(a2anodev1.DraftCharterRequest_ACTION_RECOVER, &cobra.Command{
		Use:   "recover",
		Short: "Go on from one voter after the quorum is lost for good",
		Long: `Begin a new epoch of the ledger from the longest history among the voters in
contact. Use it only when most voters are lost for good: entries that only they
held are gone. Without --force it changes nothing, and says what may be lost.`,
		Example: "  a2a-node ledger recover --force --fleet ./fleet",
		Args:    arguments(),
	})
}

func newLedgerStatusCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:               "status",
		Short:             "Show the ledger and its voters",
		Example:           "  a2a-node ledger status",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ledger, err := call(cmd.Context(), &api, func(ctx context.Context, c *client.Client) (*a2anodev1.Ledger, error) {
				return c.Ledger(ctx)
			})
			if err != nil {
				return err
			}
			return printLedger(cmd, api.json, ledger)
		},
	}
	api.register(cmd)
	return cmd
}

func printLedger(cmd *cobra.Command, json bool, ledger *a2anodev1.Ledger) error {
	if json {
		return printJSON(cmd.OutOrStdout(), ledger)
	}
	if !ledger.GetFounded() {
		cmd.PrintErrln(`The fleet has no ledger. Run a node with --voter, then "a2a-node ledger init".`)
		return nil
	}
	quorum := "yes"
	if !ledger.GetQuorum() {
		quorum = "no: policy cannot change, and history waits"
	}
	summary := newTable("Ledger:", fmt.Sprintf("%s, epoch %d", ledger.GetId(), ledger.GetEpoch()))
	summary.add("Quorum:", quorum)
	summary.add("Entries:", describeEntries(ledger))
	summary.add("Head:", orDash(ledger.GetHead()))
	summary.add("Policy version:", fmt.Sprint(ledger.GetPolicyVersion()))
	voters := newTable("VOTER", "REGION", "ADDRESS", "ID", "STATE")
	for _, v := range ledger.GetVoters() {
		voters.add(orDash(v.GetName()), orDash(v.GetRegion()), orDash(v.GetAddress()), v.GetId(), describeVoter(v))
	}
	return printTables(cmd.OutOrStdout(), summary, voters)
}

func describeEntries(ledger *a2anodev1.Ledger) string {
	switch entries := ledger.GetEntries(); {
	case ledger.GetQuorum():
		return fmt.Sprint(entries)
	case ledger.GetCopyOf() != "":
		return fmt.Sprintf("%d in the copy of voter %s, which may be behind", entries, ledger.GetCopyOf())
	case entries > 0:
		return fmt.Sprintf("unknown: no voter answers with the history; one has signed for %d", entries)
	}
	return "unknown: no voter answers with the history"
}

func describeVoter(v *a2anodev1.Voter) string {
	switch {
	case v.GetNotVoting():
		return "runs without --voter"
	case !v.GetInContact():
		return "out of contact"
	case v.GetLeader():
		return "leader"
	}
	return "in contact"
}
