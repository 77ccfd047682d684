package record

import (
	"bytes"
	"math"
	"time"

	"github.com/a2a-node/a2a-node/audience"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const (
	// RevisionStep is what a publish or a withdrawal adds to a sequence number, where a renewal
	// or a change of health adds one. However often a node restored from a backup restates an
	// old card, it cannot overtake a later one.
	RevisionStep = 1 << 32
	// MaxFirstSequence is the most that a record with none before it is numbered. It leaves room
	// for a billion steps, however wrong the clock is.
	MaxFirstSequence = 3 << 30 * RevisionStep
)

// CanBeFollowed reports whether a record that replaces this one would pass the gate.
func (r *Verified) CanBeFollowed(now time.Time) bool {
	return r.GetSequence() < math.MaxUint64-2*RevisionStep && !r.Time().After(now.Add(MaxSkew))
}

// NextNode returns the record, to be signed, that replaces held with node. held may be nil.
func NextNode(node *peerv1.Node, held *Verified, now time.Time) *peerv1.Record {
	next := follow(held, 1, now)
	next.Kind = &peerv1.Record_Node{Node: node}
	return next
}

// NextInstance is [NextNode] for an instance, whose revision it sets. If held is private, it keeps that seal.
func NextInstance(instance *peerv1.Instance, held *Verified, now time.Time) *peerv1.Record {
	if held != nil && held.Seal != nil {
		return NextPrivateInstance(instance, *held.Seal, held, now)
	}
	next := followInstance(instance, audience.Public, held, now)
	next.Kind = &peerv1.Record_Instance{Instance: instance}
	return next
}

// NextPrivateInstance is [NextInstance] with a new seal. held is private, and gives the label, or nil.
func NextPrivateInstance(instance *peerv1.Instance, seal Seal, held *Verified, now time.Time) *peerv1.Record {
	if held != nil {
		seal.Label = held.Seal.Label
	}
	next := followInstance(instance, seal.Audience, held, now)
	next.Kind = seal.wrap(instance)
	return next
}

// followInstance takes a larger step where a user has changed or withdrawn the card, than where the node only restates it.
func followInstance(is *peerv1.Instance, members audience.Audience, held *Verified, now time.Time) *peerv1.Record {
	if held == nil {
		is.Revision = 1
		return follow(nil, firstSequence(now), now)
	}
	const withdrawn = peerv1.Instance_STATE_WITHDRAWN
	was, step := held.GetInstance(), uint64(1)
	if is.Revision = was.GetRevision(); !bytes.Equal(is.GetDigest(), was.GetDigest()) || members != held.Audience() {
		is.Revision, step = is.GetRevision()+1, RevisionStep
	} else if (is.GetState() == withdrawn) != (was.GetState() == withdrawn) {
		step = RevisionStep
	}
	return follow(held, step, now)
}

func follow(held *Verified, step uint64, now time.Time) *peerv1.Record {
	if held == nil {
		return &peerv1.Record{Sequence: step, SignedAt: now.UnixMilli()}
	}
	// Never earlier than held, or held could outlive what replaced it.
	return &peerv1.Record{Sequence: held.GetSequence() + step, SignedAt: max(now.UnixMilli(), held.GetSignedAt())}
}

// firstSequence numbers an agent of which no record is held. The name may have had records,
// forgotten or revoked since, that a backup still holds. Starting one RevisionStep higher for
// each second of the clock keeps those from overtaking this one.
func firstSequence(now time.Time) uint64 {
	return uint64(min(max(now.Unix(), 1), MaxFirstSequence/RevisionStep)) * RevisionStep
}
