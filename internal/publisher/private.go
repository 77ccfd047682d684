package publisher

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Keys is where a publisher gets the keys of audiences; see package exchange.
type Keys interface {
	GrantKey() []byte
	CurrentKey(audience.Audience) *audience.Key
	SealingKey(audience.Audience) *audience.Key
	Expects(audience.Audience) bool
	AwaitAudience(context.Context, audience.Audience)
	AwaitReady(context.Context) bool
}

// sealAll seals the private cards that are new, unless their key is on its way. A card that is due for renewal
// moves to its audience's current key, so that few keys stay in use.
func (p *Publisher) sealAll(held heldInstances) {
	type choice struct{ forNew, forRenewed func() *audience.Key }
	choices := make(map[audience.Audience]choice)
	for _, a := range p.agents {
		if a.audience == audience.Public || a.body == nil {
			continue
		}
		c, known := choices[a.audience]
		if !known {
			c.forRenewed = sync.OnceValue(func() *audience.Key { return p.cfg.Keys.CurrentKey(a.audience) })
			c.forNew = sync.OnceValue(func() *audience.Key {
				if c.forRenewed() == nil && p.cfg.Keys.Expects(a.audience) {
					return nil
				}
				return p.cfg.Keys.SealingKey(a.audience)
			})
			choices[a.audience] = c
		}
		if rec := held.like(a); a.body.seal == nil {
			p.seal(a, c.forNew())
		} else if rec != nil && p.needsSigning(rec) {
			p.seal(a, c.forRenewed())
		}
	}
}

// seal gives a private agent's body its blob, unless key is nil or has sealed it already.
func (p *Publisher) seal(a *agent, key *audience.Key) {
	if key == nil || a.body.seal != nil && a.body.seal.Ref == key.Ref {
		return
	}
	sealed := *a.body
	sealed.blob, sealed.size = record.SealBlob(key, p.namespace(), sealed.packed, sealed.packedSize)
	sealed.hash, sealed.seal = sha256.Sum256(sealed.blob), record.NewSeal(key, p.namespace(), a.name, a.digest, sourceID(a.source))
	// A new seal would enter the history, though only the credential that signs the card has changed.
	held := p.heldFor(a.name).like(a)
	if held != nil && held.Published() && held.Seal.Ref == key.Ref && a.isStatedBy(held) && held.GetInstance().GetSource() == sourceID(a.source) {
		sealed.seal = held.Seal
	}
	a.body = &sealed
}

// checkStaysPrivate keeps a card that lacks its audience from showing a private agent to all. Only a --card
// source may make its own agent public.
func (p *Publisher) checkStaysPrivate(a *agent) error {
	if a.audience != audience.Public {
		return nil
	}
	var members audience.Audience
	switch old := p.agents[a.name]; {
	case old != nil && old.audience != audience.Public && (a.source == "" || old.source == ""):
		members = old.audience
	case a.source == "" && !p.isPublic(a.name, a.original):
		members = p.store.AudienceOf(p.namespace() + "/" + a.name)
	}
	if members == audience.Public {
		return nil
	}
	return fault.Errorf(fault.ErrConflict, "%s/%s is visible only to %s, and this would show it to the whole fleet\n"+
		"  give --visible-to (visibleTo in the API) again or, to make it public, first withdraw its private instances; if none is left, publish one and withdraw it",
		p.namespace(), a.name, members)
}

// isPublic reports whether this node shows a card to all already, so that posting it again shows nothing new.
func (p *Publisher) isPublic(name string, original []byte) bool {
	old := p.agents[name]
	return old != nil && old.audience == audience.Public && bytes.Equal(old.original, original)
}

// awaitKeys gives a node that has just started time to learn the audience's key or, for cards with no
// audience, which agents are private.
func (p *Publisher) awaitKeys(cards []*agentcard.Card, members audience.Audience) error {
	if members != audience.Public {
		p.cfg.Keys.AwaitAudience(context.Background(), members)
		return nil
	}
	p.mu.Lock()
	hasNews := slices.ContainsFunc(cards, func(card *agentcard.Card) bool { return !p.isPublic(card.Name(), card.Original()) })
	p.mu.Unlock()
	if hasNews && !p.cfg.Keys.AwaitReady(context.Background()) {
		return fault.Errorf(fault.ErrUnavailable, "this node has not finished its first sync, and cannot yet tell whether the agent is private elsewhere\n  post the card again")
	}
	return nil
}

// mayBeNewerThanDisk reports whether an agent's record is one that this node would adopt if it could read it,
// as after a restore. The agent then waits for the key, or the older card would undo a later change.
func (p *Publisher) mayBeNewerThanDisk(held *record.Verified, a *agent) bool {
	return held.IsSealed() && !a.fresh && held.GetInstance().GetState() != peerv1.Instance_STATE_LEFT && !held.Expired(p.cfg.Now())
}

// withdrawUnreadable adds to b the withdrawal of a record of this node's whose key it lacks. A card from the API is
// left for its lease, since the fleet's copy is the only one, and a holder of the key may return.
func (p *Publisher) withdrawUnreadable(b *batch, held *record.Verified) {
	switch {
	case !held.Published():
		p.withdrawOrphan(b, held)
	case held.Seal.Posted && !held.Expired(b.now):
	case p.left || !p.cfg.Keys.Expects(held.Audience()):
		b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_LEFT), held)
	}
}

// RecordName is how every node knows this one's record of an agent: by its label, unless it is public.
func (p *Publisher) RecordName(name string) string {
	if held := p.heldFor(name).of(name); held != nil {
		return held.Key.Name
	}
	return record.LabelMark // It has none yet, and may be private.
}
