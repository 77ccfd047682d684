package publisher

import (
	"bytes"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/audience"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Publish publishes cards from the API, all or none, and returns once they are on
// disk. With a ttl they go down unless they are posted again in time. The caller
// has refused any that holds a secret, or been told not to. Any visibleTo makes them private.
func (p *Publisher) Publish(cards []*agentcard.Card, ttl time.Duration, weight record.Weight, visibleTo ...string) ([]cardstore.Match, error) {
	members, err := audience.Of(p.namespace(), visibleTo...)
	if err != nil {
		return nil, err
	}
	if err := p.awaitKeys(cards, members); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.canChange(); err != nil {
		return nil, err
	}
	agents, err := p.prepare(Declaration{Cards: cards, AllowSecrets: true, Weight: weight, VisibleTo: visibleTo})
	if err != nil {
		return nil, err
	}

	b, key := p.newBatch(), sync.OnceValue(func() *audience.Key { return p.cfg.Keys.SealingKey(members) })
	for _, a := range agents {
		if a.body.blob == nil {
			p.seal(a, key())
		}
		p.post(b, a, ttl)
	}
	if err := b.commit(); err != nil {
		return nil, err
	}

	matches := make([]cardstore.Match, 0, len(agents))
	for _, a := range agents {
		p.agents[a.name] = a
		delete(p.deleted, a.name)
		delete(p.lost, a.name)
	}
	for _, a := range agents {
		match, found, err := p.store.View(cardstore.Caller{}).InstanceOf(record.InstanceKey(p.ID(), a.name))
		if err != nil {
			return nil, err
		} else if found {
			matches = append(matches, match)
		}
	}
	return matches, nil
}

// post adds an agent to b. One that is posted again unchanged adds nothing, so
// that keeping a ttl alive costs neither the disk nor the network.
func (p *Publisher) post(b *batch, a *agent, ttl time.Duration) {
	held := p.heldFor(a.name)
	a.fresh = true
	if last := held.like(a); last != nil && last.Seal != nil {
		a.label = last.Seal.Label
	} else if old := p.agents[a.name]; old != nil && old.audience != audience.Public {
		a.label = old.label
	}
	a.posted = &peerv1.Posted{Original: a.original, Digest: a.digest[:], At: b.now.UnixMilli(), Screened: true, Weight: a.weight.Field(), Audience: string(a.audience)}
	if a.audience != audience.Public {
		a.posted.Label = a.label
	}
	if ttl > 0 {
		a.deadline, a.posted.TtlMs = time.Now().Add(ttl), max(ttl.Milliseconds(), 1)
		a.posted.ExpiresAt = b.now.Add(ttl).UnixMilli()
	}
	for _, rec := range held[a.name] {
		a.posted.At = max(a.posted.At, rec.GetSignedAt())
	}
	if old := p.agents[a.name]; old != nil && bytes.Equal(old.original, a.original) && old.weight == a.weight && old.audience == a.audience && old.posted.GetScreened() && p.unsaved[a.name] == nil && old.posted.GetTtlMs() == a.posted.GetTtlMs() {
		a.posted = old.posted
	} else {
		b.posted[a.name] = a.posted
	}
	p.addIfChanged(b, a, held)
}

// Withdraw withdraws an agent that came through the API, and returns once that is
// on disk. If node is set, it withdraws the instance of that dead node instead.
func (p *Publisher) Withdraw(agent, node string) error {
	namespace, name, err := record.ParseAgent(agent)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.canChange(); err != nil {
		return err
	}
	if namespace != p.namespace() {
		return fault.Errorf(fault.ErrNotFound, "this node publishes in namespace %s, so it has no instance of %s/%s to withdraw: ask a node of %s",
			p.namespace(), namespace, name, namespace)
	}
	if node != "" {
		return p.withdrawFor(name, node)
	}
	if err := p.checkOwner(name, ""); err != nil {
		return err
	}
	if _, lost := p.lost[name]; p.agents[name] == nil && !lost {
		return fault.Errorf(fault.ErrNotFound, "this node does not publish %s/%s: ask the node that does, or name a dead one with --node", namespace, name)
	}

	b := p.newBatch()
	b.posted[name] = nil
	for i, held := range p.heldFor(name)[name] {
		if i == 0 || held.Published() {
			b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_WITHDRAWN), held)
		}
	}
	if err := b.commit(); err != nil {
		return err
	}
	delete(p.agents, name)
	delete(p.lost, name)
	delete(p.drains.byName, name)
	p.deleted[name] = sinceStart
	return nil
}

// withdrawFor withdraws the instances of the nodes with this name or id that are out of
// contact.
func (p *Publisher) withdrawFor(name, node string) error {
	agent := p.namespace() + "/" + name
	b, alive := p.newBatch(), false
	for _, instance := range p.store.View(cardstore.Caller{}).Instances(agent) {
		if instance.Node != node && instance.NodeName != node {
			continue
		}
		held := p.store.Unsealed(p.store.RecordByID(instance.Record))
		if instance.InContact {
			alive = true
		} else if held != nil {
			b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_WITHDRAWN), held)
		}
	}
	switch {
	case len(b.records) > 0:
		return b.commit()
	case alive:
		return fault.Errorf(fault.ErrConflict, "node %.80q is in contact, and would publish %s again: withdraw it on that node", node, agent)
	default:
		return fault.Errorf(fault.ErrNotFound, "no node named %.80q publishes %s: `a2a-node get %s` lists those that do", node, agent, agent)
	}
}

func (p *Publisher) canChange() error {
	if p.left {
		return errStopping
	}
	return p.canSign()
}

func (p *Publisher) namespace() string { return record.NamespaceOf(p.ID()) }
