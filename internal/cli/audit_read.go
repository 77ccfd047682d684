package cli

import (
	"context"
	"iter"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/parallel"
	"github.com/a2a-node/a2a-node/internal/sleep"
	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	// headTimeout outlasts the pause between checkpoints of a voter that does not
	// sign when asked, and catchUpTimeout is for one that is behind another's head.
	headTimeout     = 12 * time.Second
	catchUpTimeout  = 3 * time.Second
	auditRetryPause = 250 * time.Millisecond
)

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
func readHistory(ctx context.Context, c *client.Client, fleet *signing.Fleet, agent string, want span, use func(history.Checked) error) error {
	check := func(entry *peerv1.Entry) history.Checked { return history.Check(fleet, withoutSecretCard(entry)) }
	sizeOf := func(entry *peerv1.Entry) int { return proto.Size(entry) }
	var used uint64
	return retryFor(ctx, catchUpTimeout, func() (bool, error) {
		for entry, err := range parallel.Map(fetchEntries(ctx, c, agent, used, want.most), sizeOf, check) {
			if err == nil {
				used, err = used+1, use(entry)
			}
			if err != nil {
				return false, err
			}
		}
		return used >= want.least, nil
	})
}

// fetchEntries leaves out the first few, and those after the first most, unless that is zero.
func fetchEntries(ctx context.Context, c *client.Client, agent string, skip, most uint64) iter.Seq2[*peerv1.Entry, error] {
	return func(yield func(*peerv1.Entry, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		// A long history may take any time, but a frozen node must not.
		silence := time.AfterFunc(callTimeout, cancel)
		defer silence.Stop()
		var read uint64
		for entry, err := range c.History(ctx, agent) {
			silence.Stop()
			if read++; (err != nil || read > skip) && !yield(entry, err) || read == most {
				return
			}
			silence.Reset(callTimeout)
		}
	}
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
