package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/raft"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A seating is the changes that would bring a group in line with the fleet.
type seating struct{ unseat, seat, promote []string }

// planSeats takes out those who are barred, and seats those who are present. A
// newcomer has no vote until it has caught up, so it cannot cost the quorum.
// Absence alone never costs a vote: that takes the root's word.
func planSeats(seats []raft.Server, present []string, barred func(id string) bool) (plan seating) {
	var seated []string
	for _, seat := range seats {
		switch id := string(seat.ID); {
		case barred(id), seat.Suffrage != raft.Voter && !slices.Contains(present, id):
			plan.unseat = append(plan.unseat, id)
		case seat.Suffrage != raft.Voter:
			plan.promote = append(plan.promote, id)
			fallthrough
		default:
			seated = append(seated, id)
		}
	}
	for _, id := range present {
		if !slices.Contains(seated, id) && !barred(id) && len(seated)+len(plan.seat) < maxVoters {
			plan.seat = append(plan.seat, id)
		}
	}
	return plan
}

// arrangeSeats is a leader's duty. What fails is tried again at the next tick.
func (v *voter) arrangeSeats(ctx context.Context, g *group, voters roster) {
	// A revoked leader reaches nobody. Its own removal would stay uncommitted in its
	// log, and keep it from voting even with a new credential.
	if v.store.RevocationOf(v.self.Credential().Identity()) != nil {
		return
	}
	removed := v.charter().GetRemoved()
	present, _ := voters.split(voters.eligible(removed, ""))
	plan := planSeats(g.seats(), present, func(id string) bool { return slices.Contains(removed, id) || v.isRevoked(id) })
	change := func(id, news string, ask func() raft.IndexFuture) {
		if g.await(ctx, func() error { return ask().Error() }) == nil {
			v.log.Info(news, "voter", v.everyone().names([]string{id}))
		}
	}
	for _, id := range plan.unseat {
		change(id, "took a voter out of the ledger", func() raft.IndexFuture { return g.RemoveServer(raft.ServerID(id), 0, commitTimeout) })
	}
	for _, id := range plan.seat {
		change(id, "a voter is catching up with the ledger", func() raft.IndexFuture {
			return g.AddNonvoter(raft.ServerID(id), raft.ServerAddress(id), 0, commitTimeout)
		})
	}
	for _, id := range plan.promote {
		if v.hasCaughtUp(ctx, g, id) {
			g.promoting.Store(&id)
			change(id, "a voter has joined the ledger", func() raft.IndexFuture {
				return g.AddVoter(raft.ServerID(id), raft.ServerAddress(id), 0, commitTimeout)
			})
			g.promoting.Store(nil)
		}
	}
}

func (v *voter) hasCaughtUp(ctx context.Context, g *group, id string) bool {
	ours, err := v.file.progress()
	if err != nil {
		return false
	}
	report, err := v.reportOf(ctx, id)
	theirs := report.GetProgress()
	return err == nil && theirs.GetGroup() == g.name && theirs.GetApplied() > 0 && theirs.GetApplied()+commandsPerCall >= ours.GetApplied()
}

// noteSigner remembers a voter's credential, since its revocation takes the node's
// record away.
func (v *voter) noteSigner(rec *record.Verified) {
	if rec.GetNode().GetVoter() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.signers[rec.Key.Node] = rec.Signer
	}
}

// forgetSigners keeps the credentials of the voters that the fleet remembers, or that
// have a seat in g, which may be nil.
func (v *voter) forgetSigners(g *group) {
	var seats []raft.Server
	if g != nil {
		seats = g.seats()
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	maps.DeleteFunc(v.signers, func(id string, _ *signing.Identity) bool {
		seated := slices.ContainsFunc(seats, func(seat raft.Server) bool { return string(seat.ID) == id })
		return !seated && v.store.Record(record.NodeKey(id)) == nil
	})
}

func (v *voter) isRevoked(id string) bool {
	v.mu.Lock()
	signer := v.signers[id]
	v.mu.Unlock()
	return signer != nil && v.store.RevocationOf(signer) != nil
}
