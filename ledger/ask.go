package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// ask makes a call of the nearest voter that will answer it. It tries the next
// only while there has been no answer at all, and returns the one that answered.
func (l *Ledger) ask(ctx context.Context, call *peerv1.Call, take answerFunc) (string, error) {
	voters := l.roster()
	ids, _ := voters.split(voters.eligible(l.charter().GetRemoved(), l.region))
	failure, begun := unavailable("no voter is in contact"), false
	note := func(answer *peerv1.Answer) error {
		begun = true
		return take(answer)
	}
	for asked := false; len(ids) > 0 && ctx.Err() == nil; asked = true {
		var c *callConn
		var err error
		id := ids[0]
		if id == l.self.ID() {
			err = l.callVoter(ctx, id, call, note)
		} else if c, id, err = l.connect(ctx, ids...); err == nil {
			err = c.call(ctx, call, note)
		} else if asked {
			return "", failure
		} else {
			return "", err
		}
		if isFinal(err) || begun {
			return id, err
		}
		if !errors.Is(failure, errUncertain) {
			failure = err
		}
		ids = slices.DeleteFunc(ids, func(other string) bool { return other == id })
	}
	return "", failure
}

// Apply returns once the ledger has committed rules that the root has signed, and
// this node follows them. Of all rules with one predecessor only one succeeds; the
// rest get [fault.ErrConflict]. It is safe to repeat.
func (l *Ledger) Apply(ctx context.Context, rules *peerv1.SignedRecord) error {
	if _, err := record.ParseRules(l.store.Fleet(), rules); err != nil {
		return err
	}
	if err := l.checkFounded(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()

	var cause error
	outcome := "the policy was not applied"
	for {
		var committed *peerv1.Entry
		_, err := l.ask(ctx, &peerv1.Call{Kind: &peerv1.Call_Apply{Apply: rules}}, func(answer *peerv1.Answer) error {
			committed = answer.GetEntry()
			return nil
		})
		switch {
		case committed != nil:
			return l.admit(committed)
		case isFinal(err):
			return err
		case errors.Is(err, errUncertain):
			outcome = "it is unknown whether the policy was applied, and `a2a-node policy show` will tell once there is a quorum"
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if l.lacksQuorum() || !sleep.For(ctx, tickInterval) {
			return unavailable("%s: the ledger has no quorum within reach: %v%s", outcome, cause, l.advice())
		}
	}
}

// reportOf asks one voter for its own view.
func (l *Ledger) reportOf(ctx context.Context, id string) (report *peerv1.Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	err = l.callVoter(ctx, id, &peerv1.Call{Kind: &peerv1.Call_Report{Report: true}, Direct: true}, func(answer *peerv1.Answer) error {
		report = answer.GetReport()
		return nil
	})
	return report, err
}
