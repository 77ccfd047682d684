package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/sleep"
	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	// headTimeout outlasts the pause between checkpoints of a voter that does not
	// sign when asked, and catchUpTimeout is for one that is behind another's head.
	headTimeout     = 12 * time.Second
	catchUpTimeout  = 3 * time.Second
	auditRetryPause = 250 * time.Millisecond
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

func optionalArgument(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return arguments(name)(cmd, args)
	}
}

func listHistory(cmd *cobra.Command, c *client.Client, agent string) error {
	a, err := fetchAnchors(cmd.Context(), c)
	if err != nil {
		return err
	}
	narrator, printer := history.NewNarrator(a.fleet), newAuditPrinter(cmd.OutOrStdout())
	err = readHistory(cmd.Context(), c, agent, span{}, func(entry *peerv1.Entry) error {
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
	err = readHistory(ctx, c, agent, part, func(entry *peerv1.Entry) error {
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

// auditAnchors is what a node holds by gossip, and a verifier that holds a history to it.
type auditAnchors struct {
	root     []byte
	records  []*peerv1.Entry
	fleet    *signing.Fleet
	verifier *history.Verifier
	// entries is the length that the history had before the records were fetched.
	entries uint64
}

// A span says how many entries to read. A most of zero is no limit.
type span struct{ least, most uint64 }

// signedSpan ends at the signed head, unless that leaves out entries which were
// there when the command began.
func (a auditAnchors) signedSpan() span {
	if promised := a.verifier.Promised(); promised < a.entries {
		return span{least: promised}
	}
	return span{a.verifier.Promised(), a.verifier.Promised()}
}

func fetchAnchors(ctx context.Context, c *client.Client) (a auditAnchors, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if a.root, a.records, err = c.Anchors(ctx); err != nil {
		return a, err
	}
	if a.fleet, err = signing.ParseFleet(a.root); err != nil {
		return a, err
	}
	a.verifier, err = history.NewVerifier(a.fleet, a.records)
	return a, err
}

// awaitSignedHead is fetchAnchors, once a voter has signed for the entries that the
// history has now. To be asked for their number has it sign.
func awaitSignedHead(ctx context.Context, c *client.Client) (a auditAnchors, err error) {
	asking, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ledger, err := c.Ledger(asking)
	if err != nil {
		return a, err
	}
	err = retryFor(ctx, headTimeout, func() (bool, error) {
		a, err = fetchAnchors(ctx, c)
		a.entries = max(ledger.GetEntries(), 1)
		return err == nil && a.verifier.Promised() >= a.entries, err
	})
	return a, err
}

// readHistory passes each entry to use. If they end before the least that is
// wanted, it asks again for the rest, and at last leaves it to use to judge.
func readHistory(ctx context.Context, c *client.Client, agent string, want span, use func(*peerv1.Entry) error) error {
	var used uint64
	return retryFor(ctx, catchUpTimeout, func() (bool, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		// A long history may take any time, but a frozen node must not.
		silence := time.AfterFunc(callTimeout, cancel)
		defer silence.Stop()
		var read uint64
		for entry, err := range c.History(ctx, agent) {
			silence.Stop()
			if read++; err == nil && read > used {
				used, err = read, use(withoutSecretCard(entry))
			}
			if err != nil || read == want.most {
				return err == nil, err
			}
			silence.Reset(callTimeout)
		}
		return used >= want.least, nil
	})
}

// withoutSecretCard withholds a card with a secret, which a node of an earlier version sends as it is.
func withoutSecretCard(entry *peerv1.Entry) *peerv1.Entry {
	if len(entry.GetBody()) == 0 || entry.GetOpened() != nil {
		return entry
	}
	return history.Mask(entry)
}

// retryFor calls try until it is done or fails. A timeout is no error.
func retryFor(ctx context.Context, timeout time.Duration, try func() (done bool, err error)) error {
	for deadline := time.Now().Add(timeout); ; {
		if done, err := try(); done || err != nil || time.Now().After(deadline) {
			return err
		}
		if !sleep.For(ctx, auditRetryPause) {
			return ctx.Err()
		}
	}
}
