package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

type auditVerifyOptions struct {
	api     apiOptions
	root    string
	current bool
}

func newAuditVerifyCommand() *cobra.Command {
	var o auditVerifyOptions
	cmd := &cobra.Command{
		Use:   "verify [FILE|-]",
		Short: "Check that the history is whole and unchanged",
		Long: `Check each entry's signatures, and the chain against the heads that the voters
have signed. With FILE, check an export of "audit --json", with no node: that
proves the history up to the time of the export's last signed head.

An export is checked against the root in --fleet. A node's history is checked
against that node's root, unless --fleet is given.`,
		Example: `  a2a-node audit verify
  a2a-node audit verify history.jsonl --fleet payments.pem`,
		Args: optionalArgument("FILE"),
		RunE: o.run,
	}
	cmd.Flags().StringVar(&o.root, "fleet", defaultFleetDir, "trust the root in `PATH`: a fleet's folder, its certificate or a credential")
	cmd.Flags().BoolVar(&o.current, "current", false, "with FILE, also fail if the node knows of later entries")
	o.api.register(cmd)
	cmd.Flags().Lookup("json").Usage = "print the report as JSON"
	return cmd
}

func (o *auditVerifyOptions) run(cmd *cobra.Command, args []string) (err error) {
	var (
		trusted *signing.Fleet
		report  *history.Report
	)
	if len(args) > 0 || cmd.Flags().Changed("fleet") {
		if trusted, err = signing.LoadFleet(o.root); err != nil {
			return fmt.Errorf("%w\n  name the root to trust with --fleet: a fleet's folder, its certificate or a credential", err)
		}
	}
	if len(args) > 0 && !o.current {
		report, err = verifyExportFile(args[0], cmd.InOrStdin(), trusted, nil)
	} else {
		err = o.api.connect(func(c *client.Client) error {
			a, err := o.trustedAnchors(cmd.Context(), c, trusted)
			switch {
			case err != nil:
			case len(args) > 0:
				report, err = verifyExportFile(args[0], cmd.InOrStdin(), trusted, a.records)
			default:
				report, err = verifyLiveHistory(cmd, c, a)
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	return printAuditReport(cmd.OutOrStdout(), report, o.api.json)
}

// trustedAnchors accepts the root that the node names if trusted is nil. If the
// fleet's folder is there, the ledger must be the one that it pins.
func (o *auditVerifyOptions) trustedAnchors(ctx context.Context, c *client.Client, trusted *signing.Fleet) (auditAnchors, error) {
	a, err := awaitSignedHead(ctx, c)
	if err != nil {
		return a, err
	}
	if trusted != nil && trusted.ID() != a.fleet.ID() {
		return a, fmt.Errorf("the node is of fleet %q with root %.12s, and --fleet has root %.12s, of fleet %q", a.fleet.Name(), a.fleet.ID(), trusted.ID(), trusted.Name())
	}
	folder := findFolder(o.root)
	if folder == nil || folder.Fleet.ID() != a.fleet.ID() {
		return a, nil
	}
	pinned, err := folder.Charter()
	if err != nil {
		return a, err
	}
	_, held := signedByRoot(a.fleet, a.records)
	return a, checkSameLedger(folder, pinned, held)
}

func verifyExportFile(path string, stdin io.Reader, trusted *signing.Fleet, current []*peerv1.Entry) (*history.Report, error) {
	export, err := openInput(path, stdin)
	if err != nil {
		return nil, fmt.Errorf("cannot read the export: %w", err)
	}
	defer export.Close()
	if path == "-" {
		path = "standard input"
	}
	report, err := history.VerifyExport(export, trusted, current...)
	if err != nil {
		return nil, fmt.Errorf("%s does not verify: %w", path, err)
	}
	return report, nil
}

func verifyLiveHistory(cmd *cobra.Command, c *client.Client, a auditAnchors) (*history.Report, error) {
	ctx := cmd.Context()
	if err := readHistory(ctx, c, a.fleet, "", a.signedSpan(), a.verifier.Add); err != nil {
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
		return printValue(w, r)
	}
	t := new(table)
	t.add("Verified:", fmt.Sprintf("entries 1 to %d of fleet %s, root %.12s, as of %s", r.Entries, r.Fleet, r.FleetID, formatTime(r.CoveredAt)))
	t.add("Head:", r.Head)
	t.add("Signed for:", fmt.Sprintf("entries 1 to %d, at %s (checkpoints: %d, voters: %d)", r.Covered, formatTime(r.CoveredAt), r.Checkpoints, r.Voters))
	if r.Lost > 0 {
		t.add("Lost:", fmt.Sprintf("%d other entries, to a recovery or with a second ledger; see `a2a-node status`", r.Lost))
	}
	if r.Withheld > 0 {
		t.add("Withheld:", fmt.Sprintf("the cards of %d entries, for the secrets in them; their digests are proven", r.Withheld))
	}
	for _, aside := range r.SetAside {
		t.add("Set aside:", fmt.Sprintf("the checkpoint of %s for entry %d: %s", aside.Voter, aside.Index, aside.Reason))
	}
	return printTables(w, t)
}
