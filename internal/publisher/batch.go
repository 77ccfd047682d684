package publisher

import (
	"bytes"
	"fmt"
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

func (p *Publisher) canFollow(held *record.Verified) bool { return held.CanBeFollowed(p.cfg.Now()) }

// needsSigning reports whether held must be signed again though its content is current.
// That includes a record that canFollow refuses: peers refuse a record from a clock that
// ran ahead, and trying to replace it is what leads to a new id.
func (p *Publisher) needsSigning(held *record.Verified) bool {
	return p.cfg.Now().Sub(held.Time()) >= record.RenewAfter || !p.hasCurrentSigner(held) || !p.canFollow(held)
}

// hasCurrentSigner lets an instance outlast a renewal. The node's own record is what shows peers the
// new dates, so that they keep their connections.
func (p *Publisher) hasCurrentSigner(held *record.Verified) bool {
	current := p.Credential().Identity()
	return held.GetInstance() != nil && held.Signer.SameButForDates(current) || bytes.Equal(held.Signer.Chain(), current.Chain())
}

func (b *batch) addNode(node *peerv1.Node, held *record.Verified) {
	b.add(record.NextNode(node, held, b.now), held)
}

func (b *batch) addInstance(instance *peerv1.Instance, held *record.Verified) {
	b.add(record.NextInstance(instance, held, b.now), held)
}

// add adds the record that replaces held, which may be nil.
func (b *batch) add(next *peerv1.Record, held *record.Verified) {
	if held != nil && !b.publisher.canFollow(held) {
		b.err = fmt.Errorf("%w: it has a record numbered %d and dated %s, which nothing can follow",
			errNeedsNewID, held.GetSequence(), record.Stamp(held.Time()))
	}
	b.records = append(b.records, next)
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

// SignAndAdmit publishes a record of this node's that is no instance, and does not wait for the disk.
func (p *Publisher) SignAndAdmit(r *peerv1.Record) error {
	if err := p.canSign(); err != nil {
		return err
	}
	batch := p.newBatch()
	batch.add(r, nil)
	return batch.admit()
}
