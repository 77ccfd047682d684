package main

import (
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/ledger/history"
	"github.com/a2a-node/a2a-node/signing"
)

func newAuditVerifyCommand() *cobra.Command {
	var (
		api  apiOptions
		root string
	)
	cmd := &cobra.Command{
		Use:   "verify [FILE|-]",
		Short: "Check that the history is whole and unchanged",
		Long: `Check each entry's signatures, and the chain against the heads that the voters
have signed. With FILE, check an export of "audit --json", with no node.

An export is checked against the root in --fleet. A node's history is checked
against that node's root, unless --fleet is given.`,
		Example: `  a2a-node audit verify
  a2a-node audit verify history.jsonl --fleet payments.pem`,
		Args: optionalArgument("FILE"),
	}
	cmd.Flags().StringVar(&root, "fleet", defaultFleetDir, "trust the root in `PATH`: a fleet's folder, its certificate or a credential")
	api.register(cmd)
	cmd.Flags().Lookup("json").Usage = "print the report as JSON"
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var (
			trusted *signing.Fleet
			report  *history.Report
		)
		if len(args) > 0 || cmd.Flags().Changed("fleet") {
			if trusted, err = signing.LoadFleet(root); err != nil {
				return fmt.Errorf("%w\n  name the root to trust with --fleet: a fleet's folder, its certificate or a credential", err)
			}
		}
		if len(args) > 0 {
			report, err = verifyExportFile(args[0], cmd.InOrStdin(), trusted)
		} else {
			err = api.connect(func(c *client.Client) error {
				report, err = verifyLiveHistory(cmd, c, trusted)
				return err
			})
		}
		if err != nil {
			return err
		}
		return printAuditReport(cmd.OutOrStdout(), report, api.json)
	}
	return cmd
}

func verifyExportFile(path string, stdin io.Reader, trusted *signing.Fleet) (*history.Report, error) {
	name, export := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the export: %w", err)
		}
		defer file.Close()
		name, export = path, file
	}
	report, err := history.VerifyExport(export, trusted)
	if err != nil {
		return nil, fmt.Errorf("%s does not verify: %w", name, err)
	}
	return report, nil
}

// verifyLiveHistory takes the node's word for the root if trusted is nil.
func verifyLiveHistory(cmd *cobra.Command, c *client.Client, trusted *signing.Fleet) (*history.Report, error) {
	ctx := cmd.Context()
	a, err := awaitSignedHead(ctx, c)
	if err != nil {
		return nil, err
	}
	if trusted != nil && trusted.ID() != a.fleet.ID() {
		return nil, fmt.Errorf("the node is of fleet %q with root %.12s, and --fleet has root %.12s, of fleet %q", a.fleet.Name(), a.fleet.ID(), trusted.ID(), trusted.Name())
	}
	if err := readHistory(ctx, c, "", a.verifier.Promised(), a.verifier.Add); err != nil {
		return nil, err
	}
	ledger := leaderless(ctx, c)
	report, err := a.verifier.Finish()
	if err != nil {
		return nil, explainLag(err, ledger)
	}
	warnOfLag(cmd, ledger)
	return report, nil
}

func printAuditReport(w io.Writer, r *history.Report, asJSON bool) error {
	if asJSON {
		text, err := json.Marshal(r)
		if err == nil {
			_, err = guardTerminal(w).Write(append(text, '\n'))
		}
		return err
	}
	t := new(table)
	t.add("Verified:", fmt.Sprintf("entries 1 to %d of fleet %s, root %.12s", r.Entries, r.Fleet, r.FleetID))
	t.add("Head:", r.Head)
	t.add("Signed for:", fmt.Sprintf("entries 1 to %d, at %s (checkpoints: %d, voters: %d)", r.Covered, formatTime(r.CoveredAt), r.Checkpoints, r.Voters))
	if r.Covered < r.Entries {
		t.add("Not covered:", fmt.Sprintf("entries %d to %d came after the last signed head; each is genuine, but their order and number are not proven", r.Covered+1, r.Entries))
	}
	for _, aside := range r.SetAside {
		t.add("Set aside:", fmt.Sprintf("the checkpoint of %s for entry %d: %s", aside.Voter, aside.Index, aside.Reason))
	}
	return printTables(w, t)
}
