package publisher

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// sinceStart dates a withdrawal by this process, which is later than any change that its
// disk has lost, whatever the clock says.
const sinceStart = math.MaxInt64

// adoptNewerChanges updates a data folder that is behind the fleet, as after a restore. A
// --card source declares its current cards itself; for a card from the API, only the
// fleet's record has the latest change.
func (p *Publisher) adoptNewerChanges(held heldInstances) {
	changes := make(map[string]*peerv1.Posted)
	p.dropRevokedAdoptions(changes)
	for name := range held {
		switch rec := held.of(name); {
		case rec.IsSealed() || !p.isNewerThanDisk(rec):
		case rec.Published():
			if whole := p.store.WithCard(rec); whole != nil {
				changes[name] = adopted(whole)
			}
		case rec.GetInstance().GetState() == peerv1.Instance_STATE_WITHDRAWN:
			changes[name] = nil
		default:
			p.noteLoss(rec)
		}
	}

	// The change is made in memory even if saving it fails, or the old card would be signed
	// again.
	for name, posted := range changes {
		p.cfg.Log.Warn("the fleet has a later word on an agent than this data folder; adopting it",
			"agent", name, "published", posted != nil)
		p.unsaved[name] = posted
		delete(p.agents, name)
		delete(p.lost, name)
		if posted != nil {
			p.agents[name] = p.postedAgent(name, posted)
		}
	}
}

// adopted is the post behind a record. How much of a ttl was left is not known, so
// such an agent is down until it is posted again.
func adopted(rec *record.Verified) *peerv1.Posted {
	posted := &peerv1.Posted{
		Original: rec.Card.Original, Digest: rec.Card.Digest[:], At: rec.GetSignedAt(), Sequence: rec.GetSequence(),
		AdoptedFrom: rec.Signer.Chain(), Weight: rec.GetInstance().Weight,
	}
	if rec.Seal != nil {
		posted.Audience, posted.Label = string(rec.Audience()), rec.Seal.Label
	}
	// Only a ttl or a drain takes a card from the API down, and not every release's record gives it.
	if stated := rec.GetInstance(); stated.GetTtlMs() > 0 || stated.GetState() == peerv1.Instance_STATE_DOWN && !stated.GetDraining() {
		posted.TtlMs, posted.ExpiresAt = max(stated.GetTtlMs(), 1), 1
	}
	return posted
}

// noteLoss handles the record with which a clean stop withdrew a card that this data
// folder lacks. No peer has kept that card, so an older one here stays.
func (p *Publisher) noteLoss(left *record.Verified) {
	name := left.Name()
	loss := Loss{Name: name}
	copy(loss.Digest[:], left.GetInstance().GetDigest())
	if a := p.agents[name]; a != nil {
		a.fresh, loss.OlderKept = true, true
	}
	p.lost[name] = loss
	p.cfg.Log.Warn("a card from the API is in neither this data folder nor the fleet; publish it again",
		"agent", name, "digest", loss.Digest.String(), "older_card_kept", loss.OlderKept)
}

// A Loss is a card from the API that this node had when it last stopped, and lacks now.
type Loss struct {
	Name   string
	Digest agentcard.Digest
	// OlderKept is set if an older card of the agent is published in its place.
	OlderKept bool
}

// Losses lists, by name, those that no publish or withdrawal has resolved.
func (p *Publisher) Losses() []Loss {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.lost), func(a, b Loss) int { return strings.Compare(a.Name, b.Name) })
}

// dropRevokedAdoptions drops the cards adopted from a credential that has been revoked.
// Otherwise a thief could have this node sign a card that outlives the revocation.
func (p *Publisher) dropRevokedAdoptions(changes map[string]*peerv1.Posted) {
	for name, a := range p.agents {
		if chain := a.posted.GetAdoptedFrom(); chain != nil {
			if a.adoptedFrom == nil {
				a.adoptedFrom, _ = p.store.Fleet().Identify(chain)
			}
			if a.adoptedFrom == nil || p.store.RevocationOf(a.adoptedFrom) != nil {
				changes[name], p.deleted[name] = nil, sinceStart
			}
		}
	}
}

// isNewerThanDisk reports whether held is a publish or withdrawal that the local disk
// lacks, as after a restore from a backup.
func (p *Publisher) isNewerThanDisk(held *record.Verified) bool {
	stated, a := held.GetInstance(), p.agents[held.Name()]
	switch {
	case stated.GetSource() != 0 || held.GetSignedAt() < p.deleted[held.Name()]:
		return false
	case a == nil && stated.GetState() == peerv1.Instance_STATE_LEFT:
		// One from this node's own disk was for a --card source that has been dropped.
		_, noted := p.lost[held.Name()]
		arrival := p.store.ArrivalOf(held.ID)
		return !noted && arrival != nil && arrival.Peer != ""
	case a == nil:
		return held.Published()
	case a.source != "" || a.fresh || held.GetSignedAt() < a.posted.GetAt():
		return false
	default:
		return stated.GetState() == peerv1.Instance_STATE_WITHDRAWN || !a.isStatedBy(held)
	}
}
