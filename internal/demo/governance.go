package demo

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/ledger/history"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// thiefName is the node that runs on a leaked credential.
const thiefName = "laptop"

// votes picks one node of each region, and not the one that the tour kills.
func votes(name string) bool {
	return slices.Contains([]string{"support-1", "payments-2", "support-2"}, name)
}

func (d *demo) foundLedger(ctx context.Context) error {
	draft, err := d.support.DraftCharter(ctx, &a2anodev1.DraftCharterRequest{Action: a2anodev1.DraftCharterRequest_ACTION_INIT})
	if err != nil {
		return err
	}
	charter, err := record.SignAsRoot(d.fleet.authority, draft.GetDraft())
	if err != nil {
		return err
	}
	_, err = d.support.EnactCharter(ctx, charter.Signed)
	return err
}

func (d *demo) revokeLeakedKey(ctx context.Context) error {
	thief, err := d.startSidecar(ctx, d.fleet, scorer(), thiefName, "us")
	if err != nil {
		return err
	}
	servesThief := func(s *sidecar) bool { return slices.Contains(s.nodesOf(ctx, scorerID, "up"), thiefName) }
	if err := d.awaitAll(ctx, "has the thief's card", servesThief); err != nil {
		return err
	}
	if err := await(ctx, "the ledger has recorded the thief's card", func() bool {
		events, _, _ := d.audit(ctx) // The voters may still be choosing a leader.
		return slices.ContainsFunc(events, byThief)
	}); err != nil {
		return err
	}
	d.say("With a credential of payments, a %s publishes its own %s.", thiefName, scorerID)

	revocation, err := record.SignAsRoot(d.fleet.authority, record.RevokeKey(thief.keyID, time.Now()))
	if err != nil {
		return err
	}
	start := time.Now()
	if _, err := d.support.Revoke(ctx, revocation.Signed); err != nil {
		return err
	}
	if err := d.awaitAll(ctx, "drops the thief's card", func(s *sidecar) bool {
		agent, _ := s.Get(ctx, scorerID)
		return len(agent.GetInstances()) == len(d.scorers) && d.seesAllUp(ctx, s)
	}); err != nil {
		return err
	}
	d.say("The root revokes key %.12s. After %d ms no node serves that card.", thief.keyID, time.Since(start).Milliseconds())
	return thief.crash()
}

func byThief(e *history.Event) bool { return e.Instance != nil && e.Instance.Node == thiefName }

func (d *demo) showHistory(ctx context.Context) error {
	var (
		events []*history.Event
		report *history.Report
		failed error
	)
	if err := await(ctx, "the history holds the revocation", func() bool {
		events, report, failed = d.audit(ctx)
		return failed == nil && slices.ContainsFunc(events, func(e *history.Event) bool { return e.Revocation != nil })
	}); err != nil {
		return errors.Join(err, failed)
	}
	for _, e := range events {
		switch {
		case byThief(e):
			d.say("%2d  key %.12s %s %s on %s", e.Index, e.CredentialID, e.Action, e.Instance.Agent, e.Instance.Node)
		case e.Revocation != nil:
			d.say("%2d  the root %s key %.12s", e.Index, e.Action, e.Revocation.CredentialID)
		}
	}
	d.say("All %d entries are signed and chained. The voters gossip a signed head every few", report.Entries)
	d.say("seconds, and the chain matches the last, which is for entry %d.", report.Covered)
	return nil
}

// audit reads and verifies the history, through a node that does not vote.
func (d *demo) audit(ctx context.Context) (events []*history.Event, _ *history.Report, _ error) {
	s, fleet := d.scorers[0], d.fleet.authority.Fleet()
	// To be asked where the history ends has the leader sign for it.
	if _, err := s.Ledger(ctx); err != nil {
		return nil, nil, err
	}
	_, anchors, err := s.Anchors(ctx)
	if err != nil {
		return nil, nil, err
	}
	verifier, err := history.NewVerifier(fleet, anchors)
	if err != nil {
		return nil, nil, err
	}
	narrator := history.NewNarrator(fleet)
	for entry, err := range s.History(ctx, "") {
		if err != nil {
			return nil, nil, err
		}
		checked := history.Check(fleet, entry)
		if err := verifier.Add(checked); err != nil {
			return nil, nil, err
		}
		event, err := narrator.Narrate(checked)
		if err != nil {
			return nil, nil, err
		}
		events = append(events, event)
		if entry.GetIndex() == verifier.Promised() {
			break
		}
	}
	report, err := verifier.Finish()
	return events, report, err
}
