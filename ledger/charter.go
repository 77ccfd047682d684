package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

var errFounded = conflict("this fleet has a ledger already\n  see `a2a-node ledger status`; new voters join it by themselves")

// Draft builds a change to the ledger, for the root to sign.
func (l *Ledger) Draft(ctx context.Context, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error) {
	draft := &a2anodev1.CharterDraft{Draft: &peerv1.Record{Sequence: 1, SignedAt: l.now().UnixMilli()}}
	current, err := l.currentCharter(request.GetLastSigned())
	if err != nil {
		return nil, err
	}
	var charter *peerv1.Charter
	if current != nil {
		charter, draft.Current, draft.Draft.Sequence = proto.CloneOf(current.GetCharter()), current.Signed, current.GetSequence()+1
		charter.FoundedAt = current.FoundedAt()
	}

	switch action := request.GetAction(); {
	case action == a2anodev1.DraftCharterRequest_ACTION_INIT && charter != nil:
		err = errFounded
	case action == a2anodev1.DraftCharterRequest_ACTION_INIT:
		charter = &peerv1.Charter{Ledger: strings.ToLower(rand.Text())}
		err = l.draftFounding(ctx, charter)
	case action != a2anodev1.DraftCharterRequest_ACTION_REMOVE && action != a2anodev1.DraftCharterRequest_ACTION_RECOVER:
		err = invalid("the request names no action: it must be to init, remove or recover")
	case charter == nil:
		err = errNoLedger
	case action == a2anodev1.DraftCharterRequest_ACTION_REMOVE:
		err = l.draftRemoval(ctx, charter, request.GetVoter())
	default:
		draft.Warning, err = l.draftRecovery(ctx, charter, request.GetForce())
	}
	if err != nil {
		return nil, err
	}
	draft.Draft.Kind = &peerv1.Record_Charter{Charter: charter}
	return draft, nil
}

// currentCharter returns the later of this node's charter and lastSigned. Either
// may be missing.
func (l *Ledger) currentCharter(lastSigned *peerv1.SignedRecord) (current *record.Unverified, err error) {
	if lastSigned != nil {
		if current, err = record.ParseCharter(l.store.Fleet(), lastSigned); err != nil {
			return nil, err
		}
	}
	if held := l.store.Charter(); held != nil && (current == nil || record.CompareCharters(&held.Unverified, current) > 0) {
		return &held.Unverified, nil
	}
	return current, nil
}

func (l *Ledger) draftRemoval(ctx context.Context, charter *peerv1.Charter, name string) error {
	status, err := l.Status(ctx)
	if err != nil {
		return err
	}
	var named []string
	left, leftInContact := len(status.GetVoters())-1, 0
	for _, voter := range status.GetVoters() {
		if voter.GetId() == name || voter.GetName() == name {
			named = append(named, voter.GetId())
		} else if voter.GetInContact() {
			leftInContact++
		}
	}
	switch {
	case len(named) == 0:
		return fault.Errorf(fault.ErrNotFound, "the ledger has no voter %.80q\n  `a2a-node ledger status` lists them", name)
	case len(named) > 1:
		return invalid("%d voters are named %.80q\n  give the id of one: %s", len(named), name, strings.Join(named, ", "))
	case !status.GetQuorum():
		return unavailable("cannot remove a voter while the ledger has no quorum%s", l.advice())
	case 2*leftInContact <= left || left == 0:
		return conflict("removing %s would leave the ledger without a quorum\n  first start another voter, or remove those that are out of contact", name)
	}
	if !slices.Contains(charter.GetRemoved(), named[0]) {
		charter.Removed = append(charter.Removed, named[0])
	}
	return nil
}

// Enact puts a charter that the root has signed into effect. After an error of class
// [fault.ErrInvalid] or [fault.ErrConflict], no node has taken the charter.
func (l *Ledger) Enact(ctx context.Context, signed *peerv1.SignedRecord) error {
	rec, err := record.ParseCharter(l.store.Fleet(), signed)
	if err != nil {
		return err
	}
	if held := l.store.Charter(); held == nil || held.ID != rec.ID {
		err := l.beginEpoch(ctx, rec, held)
		if !isFinal(err) && !errors.Is(err, errUncertain) {
			return conflict("the ledger was not changed: %v", err)
		}
		if err == nil {
			err = l.admit(&peerv1.Entry{Record: signed})
		}
		if err != nil {
			return err
		}
	}
	return l.awaitEffect(ctx, rec.GetCharter())
}

// beginEpoch has the founder begin the epoch of a charter that follows held, if
// that epoch is new.
func (l *Ledger) beginEpoch(ctx context.Context, rec *record.Unverified, held *record.Verified) error {
	if err := l.checkCharter(rec, held); err != nil {
		return err
	}
	if held != nil && groupOf(rec.GetCharter()) == groupOf(held.GetCharter()) {
		return nil
	}
	call := &peerv1.Call{Kind: &peerv1.Call_Found{Found: rec.Signed}}
	return l.callVoter(ctx, rec.GetCharter().GetFounder(), call, func(*peerv1.Answer) error { return nil })
}

func (l *Ledger) awaitEffect(ctx context.Context, charter *peerv1.Charter) error {
	ctx, cancel := context.WithTimeout(ctx, 2*applyTimeout)
	defer cancel()
	removed := func(voter *a2anodev1.Voter) bool { return slices.Contains(charter.GetRemoved(), voter.GetId()) }
	for {
		status, err := l.Status(ctx)
		if err != nil || status.GetQuorum() && status.GetEntries() > 0 && !slices.ContainsFunc(status.GetVoters(), removed) {
			return err
		}
		if !sleep.For(ctx, tickInterval) {
			return unavailable("the charter is stored, and takes effect once the ledger has a quorum%s", l.advice())
		}
	}
}

// checkCharter returns an error unless rec follows held, which may be nil.
func (l *Ledger) checkCharter(rec *record.Unverified, held *record.Verified) error {
	switch {
	case held == nil:
		return l.self.Synced()
	case rec.GetCharter().GetLedger() != held.GetCharter().GetLedger():
		return errFounded
	case rec.GetSequence() <= held.GetSequence(), record.CompareCharters(rec, &held.Unverified) < 0,
		rec.GetCharter().GetEpoch() < held.GetCharter().GetEpoch():
		return conflict("the ledger has changed since that charter was drafted\n  see `a2a-node ledger status`, and run the command again")
	}
	return nil
}
