package publisher

import (
	"bytes"
	"math"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// sinceStart dates a withdrawal by this process, which is later than any word
// that it has forgotten, whatever the clock says.
const sinceStart = math.MaxInt64

// restorePosted brings back what was said through the API before the start.
func (p *Publisher) restorePosted() {
	held := p.heldInstances()
	for name, posted := range p.store.Posted() {
		a := postedAgent(name, posted)
		a.healthy = held[name] == nil || held[name].GetInstance().GetState() != peerv1.Instance_STATE_DOWN
		p.agents[name] = a
	}
	for name, record := range held {
		if p.agents[name] == nil && record.GetInstance().GetState() == peerv1.Instance_STATE_WITHDRAWN {
			p.deleted[name] = record.GetSignedAt()
		}
	}
}

func postedAgent(name string, posted *peerv1.Posted) *agent {
	a := &agent{name: name, original: posted.GetOriginal(), digest: agentcard.Digest(posted.GetDigest()), healthy: true, posted: posted}
	if ttl := posted.GetTtlMs(); ttl > 0 {
		a.deadline = time.Now().Add(time.Duration(ttl) * time.Millisecond)
	}
	return a
}

// adoptLaterWords mends a data folder that is behind the fleet, as after a
// restore. A --card source says for itself what is current; for a card from the
// API, the fleet's record is the only memory of the last word.
func (p *Publisher) adoptLaterWords(held map[string]*cardstore.Record) error {
	changes := p.newBatch()
	p.disownRevoked(changes)
	for name, record := range held {
		if !p.isLaterWord(record) {
			continue
		}
		changes.posted[name] = nil
		if record.Published() {
			original, err := record.Card.Original()
			if err != nil {
				return err
			}
			changes.posted[name] = &peerv1.Posted{Original: original, Digest: record.Card.Digest[:], At: record.GetSignedAt(), AdoptedFrom: record.Signer.Chain()}
		}
	}

	// Memory follows even if the disk does not, or the old word would be restated.
	for name, posted := range changes.posted {
		p.cfg.Log.Warn("the fleet has a later word on an agent than this data folder; adopting it",
			"agent", name, "published", posted != nil)
		delete(p.agents, name)
		if posted != nil {
			p.agents[name] = postedAgent(name, posted)
			p.agents[name].healthy = held[name].GetInstance().GetState() == peerv1.Instance_STATE_UP
		}
	}
	return changes.commit()
}

// disownRevoked drops the cards adopted from a credential that has been revoked.
// Otherwise a thief could have this node sign a card that outlives the revocation.
func (p *Publisher) disownRevoked(changes *batch) {
	for name, a := range p.agents {
		if chain := a.posted.GetAdoptedFrom(); chain != nil {
			if a.adoptedFrom == nil {
				a.adoptedFrom, _ = p.store.Fleet().Identify(chain)
			}
			if a.adoptedFrom == nil || p.store.RevocationOf(a.adoptedFrom) != nil {
				changes.posted[name], p.deleted[name] = nil, sinceStart
			}
		}
	}
}

// isLaterWord reports whether held tells of a use of the API that this node has
// forgotten.
func (p *Publisher) isLaterWord(held *cardstore.Record) bool {
	said, a := held.GetInstance(), p.agents[held.Key.Name]
	switch {
	case said.GetSource() != 0 || held.GetSignedAt() < p.deleted[held.Key.Name]:
		return false
	case a == nil:
		return held.Published()
	case a.source != "" || a.fresh || held.GetSignedAt() < a.posted.GetAt():
		return false
	default:
		return said.GetState() == peerv1.Instance_STATE_WITHDRAWN || !bytes.Equal(said.GetDigest(), a.digest[:])
	}
}
