package publisher

import (
	"context"
	"crypto/sha256"
	"sync"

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

// checkStaysPrivate keeps a post that forgets the audience from publishing a private card to all.
func (p *Publisher) checkStaysPrivate(agents []*agent) error {
	for _, a := range agents {
		if old := p.agents[a.name]; old != nil && old.audience != audience.Public && a.audience == audience.Public {
			return fault.Errorf(fault.ErrConflict, "%s/%s is visible only to %s, and this would show it to the whole fleet\n"+
				"  give --visible-to (visibleTo in the API) again, or withdraw it first to make it public", p.namespace(), a.name, old.audience)
		}
	}
	return nil
}

// withdrawUnreadable adds to b the withdrawal of a record of this node's whose key has been lost.
func (p *Publisher) withdrawUnreadable(b *batch, held *record.Verified) {
	switch {
	case !held.Published() || p.left:
		p.withdrawOrphan(b, held)
	case !p.cfg.Keys.Expects(held.Audience()):
		p.cfg.Log.Warn("withdrawing a private card that this node has lost with its key; if it came through the API, publish it again", "visible_to", held.Audience())
		b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_WITHDRAWN), held)
	}
}

// RecordName is how every node knows this one's record of an agent: by its label, unless it is public.
func (p *Publisher) RecordName(name string) string {
	if held := p.heldFor(name).of(name); held != nil {
		return held.Key.Name
	}
	return record.LabelMark // It has none yet, and may be private.
}
