package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// A voter may be a moment behind the head that another has signed, and a new
// ledger has no signed head. These bound the wait for either.
const (
	auditRetries    = 6
	auditRetryPause = 500 * time.Millisecond
)

func newAuditCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:   "audit [AGENT]",
		Short: "Show who published, changed or withdrew what, and when",
		Long: `Print the fleet's history, oldest first: each card with what changed in it, each
withdrawal, revocation and policy. Any node can be asked, if a voter is in contact.`,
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
			namespace, name, err := cardstore.ParseAgent(args[0])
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
	err = readHistory(cmd.Context(), c, agent, 0, func(entry *peerv1.Entry) error {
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
	var promised uint64
	if agent == "" {
		promised = a.verifier.Promised()
	}
	var end uint64
	err = readHistory(ctx, c, agent, promised, func(entry *peerv1.Entry) error {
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
	warnOfLag(cmd, ledger)
	return nil
}

// auditAnchors is what a node holds by gossip, and a verifier that holds a history to it.
type auditAnchors struct {
	root     []byte
	records  []*peerv1.Entry
	fleet    *signing.Fleet
	verifier *history.Verifier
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

// awaitSignedHead is fetchAnchors with a short wait for a voter's first checkpoint.
func awaitSignedHead(ctx context.Context, c *client.Client) (a auditAnchors, err error) {
	err = retryBriefly(ctx, func() (bool, error) {
		a, err = fetchAnchors(ctx, c)
		return err == nil && a.verifier.Promised() > 0, err
	})
	return a, err
}

// readHistory passes each entry to use. If they end before the promised one, it
// asks again for the rest, and at last leaves it to use to judge.
func readHistory(ctx context.Context, c *client.Client, agent string, promised uint64, use func(*peerv1.Entry) error) error {
	var used uint64
	return retryBriefly(ctx, func() (bool, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		// A long history may take any time, but a frozen node must not.
		silence := time.AfterFunc(callTimeout, cancel)
		defer silence.Stop()
		var read uint64
		for entry, err := range c.History(ctx, agent) {
			silence.Stop()
			if read++; err == nil && read > used {
				used, err = read, use(entry)
			}
			if err != nil {
				return false, err
			}
			silence.Reset(callTimeout)
		}
		return used >= promised, nil
	})
}

// retryBriefly calls try until it is done or fails. To run out of tries is no error.
func retryBriefly(ctx context.Context, try func() (done bool, err error)) error {
	for retries := 0; ; retries++ {
		if done, err := try(); done || err != nil || retries == auditRetries {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(auditRetryPause):
		}
	}
}
