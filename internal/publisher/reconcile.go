package publisher

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/internal/parallel"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// reconcileAgents signs a record for each agent whose stored record differs from its
// desired state.
func (p *Publisher) reconcileAgents() error {
	held := p.heldInstances()
	p.adoptNewerChanges(held)
	var err error

	// A new card goes to the disk before anyone sees it. The rest does not wait.
	cards, restatements := p.newBatch(), p.newBatch()
	if !p.left {
		err = p.packAll(cards)
		p.sealAll(held)
		err = errors.Join(err, p.supplyCards())
	}
	for _, a := range p.agents {
		if p.left || a.body == nil || a.body.credential != cards.credential {
			continue
		}
		if rec := held.like(a); rec != nil && a.isStatedBy(rec) {
			p.addIfChanged(restatements, a, held)
		} else {
			p.addIfChanged(cards, a, held)
		}
	}
	for name, records := range held {
		for _, rec := range records {
			if a := p.agents[name]; rec.IsSealed() {
				p.withdrawUnreadable(restatements, rec)
			} else if p.left || a == nil || !rec.Published() && rec != held.like(a) {
				p.withdrawOrphan(restatements, rec)
			}
		}
	}
	for name := range p.deleted {
		if held[name] == nil {
			delete(p.deleted, name)
		}
	}
	err = errors.Join(err, restatements.admit())
	if commitErr := cards.commit(); commitErr != nil {
		// No caller waits for these cards, and their source will declare them again. So
		// neither a full disk nor one card over quota holds the rest back.
		err = errors.Join(err, cards.admit())
	}
	if !p.left {
		p.noteExpiries(maxExpiryLag)
		err = errors.Join(err, p.savePosted())
		p.dropBackup()
	}
	return err
}

// supplyCards gives the store those of this node's cards that it has found room for.
func (p *Publisher) supplyCards() error {
	blobs := make(record.Blobs)
	wanted := slices.DeleteFunc(p.store.Wanted(), func(r *record.Unverified) bool {
		a := p.agents[p.store.Unsealed(&record.Verified{Unverified: *r}).Name()]
		if a == nil || a.body == nil || a.body.hash != r.BodyHash() {
			return true
		}
		blobs[a.body.hash] = a.body.blob
		return false
	})
	_, refusal := p.store.Admit(wanted, blobs, record.Origin{})
	return refusal
}

// failing returns this node's records that are "up" but no longer match their agent, for
// when it cannot replace them.
func (p *Publisher) failing() map[record.Key]bool {
	failing := make(map[record.Key]bool)
	for name, records := range p.heldInstances() {
		a, rec := p.agents[name], records[0]
		if rec.Published() && (a == nil || p.state(a) != peerv1.Instance_STATE_UP || !a.isStatedBy(rec)) {
			failing[record.InstanceKey(rec.Key.Node, name)] = true
		}
	}
	return failing
}

// packAll signs the cards that the batch's credential has not signed.
func (p *Publisher) packAll(b *batch) error {
	var unpacked []*agent
	for _, a := range p.agents {
		if a.body == nil || a.body.credential != b.credential {
			unpacked = append(unpacked, a)
		}
	}
	return parallel.Each(len(unpacked), func(i int) error { return p.pack(unpacked[i], nil, b.credential) })
}

// addIfChanged adds the agent's record to b, unless the held one matches it and needs no renewal, and withdraws
// any other that has its name.
func (p *Publisher) addIfChanged(b *batch, a *agent, held heldInstances) {
	last := held.like(a)
	if last == nil && a.audience != audience.Public {
		last = p.store.Record(record.SealedKey(p.ID(), a.label))
	}
	switch {
	case a.body.blob == nil: // Its key is on its way.
	case last != nil && p.mayBeNewerThanDisk(last, a):
	case last != nil && !last.IsSealed() && p.matches(last.GetInstance(), a) && !p.needsSigning(last):
	case a.body.seal != nil:
		seal := *a.body.seal
		seal.Label, b.blobs[a.body.hash] = a.label, a.body.blob
		p.addNumbered(b, a, record.NextPrivateInstance(p.instance(a), seal, last, b.now), last)
	default:
		b.blobs[a.body.hash] = a.body.blob
		p.addNumbered(b, a, record.NextInstance(p.instance(a), last, b.now), last)
	}
	for _, rec := range held[a.name] {
		if rec != last && rec.Published() {
			b.addInstance(p.withdrawal(rec, peerv1.Instance_STATE_WITHDRAWN), rec)
		}
	}
}

// withdrawOrphan adds to b the successor of a record that has no agent: a withdrawal or,
// while its source is pending, the same card as down.
func (p *Publisher) withdrawOrphan(b *batch, held *record.Verified) {
	was := held.GetInstance()
	pending := p.pending[was.GetSource()] && !p.holdsForbiddenSecret(held)
	switch {
	case !held.Published():
		// Revoking the old credential must not take the withdrawal with it.
		if !p.hasCurrentSigner(held) && b.now.Before(held.Expiry()) && p.canFollow(held) {
			b.addInstance(p.withdrawal(held, was.GetState()), held)
		}
	case p.left || pending && !p.hasCurrentSigner(held):
		b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_LEFT), held)
	case !pending:
		b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_WITHDRAWN), held)
	case was.GetState() != peerv1.Instance_STATE_DOWN || was.GetDraining() != p.drains.has(was.GetName()) || p.needsSigning(held):
		down := proto.CloneOf(was)
		down.State, down.Draining = peerv1.Instance_STATE_DOWN, p.drains.has(was.GetName())
		b.addInstance(down, held)
	}
}

// holdsForbiddenSecret reports whether held has a card from an earlier run that its
// source would now be refused for a secret.
func (p *Publisher) holdsForbiddenSecret(held *record.Verified) bool {
	isItsSource := func(source string) bool { return sourceID(source) == held.GetInstance().GetSource() }
	if !held.Published() || slices.ContainsFunc(p.cfg.AllowingSecrets, isItsSource) {
		return false
	}
	found, checked := p.secrets[held.BodyHash()]
	if !checked {
		whole := p.store.WithCard(held)
		found = whole == nil || secret.Check(whole.Card.Original) != nil || secret.Check(whole.Card.Served) != nil
		p.secrets[held.BodyHash()] = found
	}
	return found
}
