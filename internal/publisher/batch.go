package publisher

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/a2a-node/a2a-node/internal/parallel"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A batch is records that are signed and stored together.
type batch struct {
	publisher  *Publisher
	credential *signing.Credential
	now        time.Time

	records []*peerv1.Record
	blobs   record.Blobs
	posted  map[string]*peerv1.Posted
	err     error
}

func (p *Publisher) newBatch() *batch {
	return &batch{
		publisher: p, credential: p.Credential(), now: p.cfg.Now(),
		blobs: make(record.Blobs), posted: make(map[string]*peerv1.Posted),
	}
}

// canFollow reports whether a record that replaces held would pass the gate.
func (p *Publisher) canFollow(held *record.Verified) bool {
	return held.GetSequence() < math.MaxUint64-2*revisionStep && !held.Time().After(p.cfg.Now().Add(record.MaxSkew))
}

// needsSigning reports whether held must be signed again though its content is current.
// That includes a record that canFollow refuses: peers refuse a record from a clock that
// ran ahead, and trying to replace it is what leads to a new id.
func (p *Publisher) needsSigning(held *record.Verified) bool {
	return p.cfg.Now().Sub(held.Time()) >= record.RenewAfter || !p.hasCurrentSigner(held) || !p.canFollow(held)
}

func (p *Publisher) hasCurrentSigner(held *record.Verified) bool {
	return bytes.Equal(held.Signer.Chain(), p.Credential().Identity().Chain())
}

// follow starts the record that replaces held, which may be nil.
func (b *batch) follow(held *record.Verified, step uint64) *peerv1.Record {
	rec := &peerv1.Record{Sequence: step, SignedAt: b.now.UnixMilli()}
	if held != nil {
		if !b.publisher.canFollow(held) {
			b.err = fmt.Errorf("%w: it has a record numbered %d and dated %s, which nothing can follow",
				errNeedsNewID, held.GetSequence(), record.Stamp(held.Time()))
		}
		rec.Sequence += held.GetSequence()
		// Never earlier than held, or held could outlive what replaced it.
		rec.SignedAt = max(rec.SignedAt, held.GetSignedAt())
	}
	b.records = append(b.records, rec)
	return rec
}

func (b *batch) addNode(node *peerv1.Node, held *record.Verified) {
	b.follow(held, 1).Kind = &peerv1.Record_Node{Node: node}
}

func (b *batch) addInstance(instance *peerv1.Instance, held *record.Verified) {
	var was *peerv1.Instance
	if held != nil {
		was = held.GetInstance()
	}
	instance.Revision = was.GetRevision()
	if !bytes.Equal(instance.GetDigest(), was.GetDigest()) {
		instance.Revision++
	}
	step := uint64(1)
	if held == nil {
		step = firstSequence(b.now)
	} else if isUserChange(instance, was) {
		step = revisionStep
	}
	b.follow(held, step).Kind = &peerv1.Record_Instance{Instance: instance}
}

// firstSequence numbers an agent of which no record is held. The name may have had
// records, forgotten or revoked since, that a backup still holds. Starting one
// revisionStep higher for each second of the clock keeps those from overtaking this one.
func firstSequence(now time.Time) uint64 {
	return uint64(min(max(now.Unix(), 1), maxFirstStep)) * revisionStep
}

// isUserChange reports whether a user has changed or withdrawn the card, where
// otherwise the node only restates it.
func isUserChange(is, was *peerv1.Instance) bool {
	const withdrawn = peerv1.Instance_STATE_WITHDRAWN
	return !bytes.Equal(is.GetDigest(), was.GetDigest()) || (is.GetState() == withdrawn) != (was.GetState() == withdrawn)
}

func (b *batch) sign() ([]*record.Unverified, error) {
	if b.err != nil {
		return nil, b.err
	}
	b.blobs.Add(b.credential.Identity().Chain())
	signed := make([]*record.Unverified, len(b.records))
	return signed, parallel.Each(len(signed), func(i int) (err error) {
		signed[i], err = record.Sign(b.credential, b.records[i])
		return err
	})
}

// commit stores the batch, all or none, and returns once it is on disk.
func (b *batch) commit() error {
	if len(b.records) == 0 && len(b.posted) == 0 {
		return nil
	}
	signed, err := b.sign()
	if err != nil {
		return err
	}
	if err := b.publisher.store.Commit(signed, b.blobs, b.posted); err != nil {
		return err
	}
	for name := range b.posted {
		delete(b.publisher.unsaved, name)
	}
	return nil
}

// admit stores the batch without waiting for the disk. It is for records that must reach
// peers even when the disk is full, and that can be signed again if a crash loses it.
func (b *batch) admit() error {
	if len(b.records) == 0 {
		return nil
	}
	signed, err := b.sign()
	if err != nil {
		return err
	}
	_, refusal := b.publisher.store.Admit(signed, b.blobs, record.Origin{})
	return refusal
}
