package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/ledger/history"
	"github.com/a2a-node/a2a-node/record"
)

func newAuditCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:   "audit [AGENT]",
		Short: "Show who published, changed or withdrew what, and when",
		Long: `Print the fleet's history, oldest first: each card with what changed in it, each
withdrawal, enrolment, revocation and policy. Any node can be asked, if a voter is
in contact. Secrets in cards are masked, and an export leaves such cards out.
A private card is shown only by a node of its audience, and stays sealed in an
export of the whole history.`,
		Example: `  a2a-node audit payments/fraud-scorer
  a2a-node audit --json > history.jsonl
  a2a-node audit verify`,
		Args:              optionalArgument("AGENT"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	api.register(cmd)
	cmd.Flags().Lookup("json").Usage = "export JSON Lines, with the proof of each entry"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var agent string
		if len(args) > 0 {
			namespace, name, err := record.ParseAgent(args[0])
			if err != nil {
				return usageError{err}
			}
			agent = namespace + "/" + name
		}
		return api.connect(func(c *client.Client) error {
			if api.json {
				return exportHistory(cmd, c, agent)
			}
			return listHistory(cmd, c, agent)
		})
	}
	cmd.AddCommand(newAuditVerifyCommand())
	return cmd
}

func listHistory(cmd *cobra.Command, c *client.Client, agent string) error {
	a, err := fetchAnchors(cmd.Context(), c)
	if err != nil {
		return err
	}
	narrator, printer := history.NewNarrator(a.fleet), newAuditPrinter(cmd.OutOrStdout())
	err = readHistory(cmd.Context(), c, a.fleet, agent, span{}, func(entry history.Checked) error {
		event, err := narrator.Narrate(entry)
		if err != nil {
			return err
		}
		return printer.add(event)
	})
	if err == nil && printer.empty() {
		fmt.Fprintf(cmd.ErrOrStderr(), "The history has no entry about %s.\n", printable(cmp.Or(agent, "anything yet")))
	}
	if err := errors.Join(err, printer.flush()); err != nil {
		return err
	}
	warnOfLag(cmd, leaderless(cmd.Context(), c))
	return nil
}

func exportHistory(cmd *cobra.Command, c *client.Client, agent string) error {
	ctx := cmd.Context()
	a, err := awaitSignedHead(ctx, c)
	if err != nil {
		return err
	}
	exporter, err := history.NewExporter(guardTerminal(cmd.OutOrStdout()), a.root, a.records, agent)
	if err != nil {
		return err
	}
	var part span
	if agent == "" {
		part = a.signedSpan()
	}
	promised, end := part.least, uint64(0)
	err = readHistory(ctx, c, a.fleet, agent, part, func(entry history.Checked) error {
		end = entry.GetIndex()
		return exporter.Add(entry)
	})
	if err != nil {
		return err
	}
	if err := exporter.Finish(); err != nil {
		return err
	}
	ledger := leaderless(ctx, c)
	if agent != "" && ledger != nil {
		// One agent's entries do not show where the copy ends.
		end, promised = ledger.GetEntries(), a.verifier.Promised()
	}
	if end < promised {
		return explainLag(fmt.Errorf("the export is incomplete: the history ends at entry %d, and a voter signed for entry %d", end, promised), ledger)
	}
	if agent == "" && part.most == 0 {
		return explainLag(fmt.Errorf("the export will not verify: no voter has signed for entries %d to %d\n  see `a2a-node ledger status`", promised+1, end), ledger)
	}
	warnOfLag(cmd, ledger)
	return nil
}
