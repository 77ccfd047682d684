package publisher

import (
	"bytes"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// settleAgents signs a record for each agent of which the store says anything
// other than what the node means.
func (p *Publisher) settleAgents() error {
	held := p.heldInstances()
	err := p.adoptLaterWords(held)

	// A new card goes to the disk before anyone sees it. The rest does not wait.
	cards, restatements := p.newBatch(), p.newBatch()
	if !p.left {
		err = errors.Join(err, p.packAll(cards))
	}
	for name, a := range p.agents {
		if p.left || a.body == nil || a.body.credential != cards.credential {
			continue
		}
		if record := held[name]; record != nil && bytes.Equal(record.GetInstance().GetDigest(), a.digest[:]) {
			p.state(restatements, a, record)
		} else {
			p.state(cards, a, record)
		}
	}
	for name, record := range held {
		if p.left || p.agents[name] == nil {
			p.disown(restatements, record)
		}
	}
	for name := range p.deleted {
		if held[name] == nil {
			delete(p.deleted, name)
		}
	}
	err = errors.Join(err, restatements.admit())
	if cards.commit() != nil {
		// Nobody waits for these to be acknowledged, and their source will say them
		// again. So neither a full disk nor one card over quota holds the rest back.
		err = errors.Join(err, cards.admit())
	}
	if !p.left {
		p.noteExpiries(maxExpiryLag)
		err = errors.Join(err, p.savePosted())
		p.dropBackup()
	}
	return err
}

// failing returns this node's records that say "up" and are not so, for when it
// cannot replace them.
func (p *Publisher) failing() map[cardstore.Key]bool {
	failing := make(map[cardstore.Key]bool)
	for name, record := range p.heldInstances() {
		a := p.agents[name]
		if record.Published() && (a == nil || a.state() != peerv1.Instance_STATE_UP || a.digest != record.Card.Digest) {
			failing[record.Key] = true
		}
	}
	return failing
}

func (p *Publisher) heldInstances() map[string]*cardstore.Record {
	records := p.store.RecordsOf(p.ID())
	held := make(map[string]*cardstore.Record, len(records))
	for _, record := range records {
		if record.GetInstance() != nil {
			held[record.Key.Name] = record
		}
	}
	return held
}

// packAll signs the cards that the batch's credential has not signed.
func (p *Publisher) packAll(b *batch) error {
	var unpacked []*agent
	for _, a := range p.agents {
		if a.body == nil || a.body.credential != b.credential {
			unpacked = append(unpacked, a)
		}
	}
	return inParallel(len(unpacked), func(i int) error { return p.pack(unpacked[i], nil, b.credential) })
}

// state adds the agent's record to b, unless held says it already.
func (p *Publisher) state(b *batch, a *agent, held *cardstore.Record) {
	if held != nil && p.says(held.GetInstance(), a) && !p.needsSigning(held) {
		return
	}
	b.blobs[a.body.hash] = a.body.blob
	b.addInstance(p.instance(a), held)
}

// disown adds to b what is to be said of a record that no agent stands behind.
func (p *Publisher) disown(b *batch, held *cardstore.Record) {
	was := held.GetInstance()
	pending := p.pending[was.GetSource()] && !p.holdsForbiddenSecret(held)
	switch {
	case !held.Published():
		// Revoking the old credential must not take the withdrawal with it.
		if !p.signed(held) && b.now.Before(held.Expiry()) && p.canFollow(held) {
			b.addInstance(p.withdrawal(held, was.GetState()), held)
		}
	case p.left || pending && !p.signed(held):
		b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_LEFT), held)
	case !pending:
		b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_WITHDRAWN), held)
	case was.GetState() != peerv1.Instance_STATE_DOWN || p.needsSigning(held):
		down := proto.CloneOf(was)
		down.State = peerv1.Instance_STATE_DOWN
		b.addInstance(down, held)
	}
}

// holdsForbiddenSecret reports whether held has a card from an earlier run that its
// source would now be refused for a secret.
func (p *Publisher) holdsForbiddenSecret(held *cardstore.Record) bool {
	isItsSource := func(source string) bool { return sourceID(source) == held.GetInstance().GetSource() }
	if !held.Published() || slices.ContainsFunc(p.cfg.AllowingSecrets, isItsSource) {
		return false
	}
	found, checked := p.secrets[held.Card.Hash]
	if !checked {
		original, err := held.Card.Original()
		found = err != nil || agentcard.CheckSecrets(original) != nil || agentcard.CheckSecrets(held.Card.Served) != nil
		p.secrets[held.Card.Hash] = found
	}
	return found
}
