package publisher

import (
	"maps"
	"time"

	"github.com/a2a-node/a2a-node/audience"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// restorePosted loads the cards and withdrawals that came through the API before the
// start.
func (p *Publisher) restorePosted() error {
	cards, err := p.loadPosted()
	if err != nil {
		return err
	}
	for name, posted := range cards {
		a := p.postedAgent(name, posted)
		if !posted.GetScreened() {
			a.secret = secret.Check(a.original)
		}
		p.agents[name] = a
	}
	for name, records := range p.heldInstances() {
		if held := records[0]; p.agents[name] == nil && held.GetInstance().GetState() == peerv1.Instance_STATE_WITHDRAWN {
			p.deleted[name] = held.GetSignedAt()
		}
	}
	return nil
}

// postedAgent gives a ttl only the time that it had left, so that no restart
// revives an agent.
func (p *Publisher) postedAgent(name string, posted *peerv1.Posted) *agent {
	a := &agent{name: name, original: posted.GetOriginal(), digest: agentcard.Digest(posted.GetDigest()), healthy: true, posted: posted, weight: record.WeightOf(posted.Weight)}
	a.audience, a.label = audience.Audience(posted.GetAudience()), posted.GetLabel()
	if ttl := time.Duration(posted.GetTtlMs()) * time.Millisecond; ttl > 0 {
		a.deadline = time.Now().Add(min(ttl, storedExpiry(posted).Sub(p.cfg.Now())))
	}
	return a
}

func storedExpiry(posted *peerv1.Posted) time.Time {
	if at := posted.GetExpiresAt(); at != 0 {
		return time.UnixMilli(at)
	}
	return time.UnixMilli(posted.GetAt() + posted.GetTtlMs())
}

// noteExpiries has the end of each ttl saved, where the disk is over lag behind.
func (p *Publisher) noteExpiries(lag time.Duration) {
	for name, a := range p.agents {
		if a.deadline.IsZero() {
			continue
		}
		expiry := p.cfg.Now().Add(time.Until(a.deadline))
		if time.Now().Before(a.deadline) && expiry.Sub(storedExpiry(a.posted)) > lag {
			a.posted = proto.CloneOf(a.posted)
			a.posted.ExpiresAt = expiry.UnixMilli()
			p.unsaved[name] = a.posted
		}
	}
}

// addNumbered adds an agent's next record to b. A post keeps the number of its record, and goes on from there
// if the record is gone, as after a revocation or the loss of the cache. The disk may be a backup,
// and a number from the clock would overtake the changes that it has missed.
func (p *Publisher) addNumbered(b *batch, a *agent, next *peerv1.Record, held *record.Verified) {
	if kept := a.posted.GetSequence(); held == nil && kept != 0 {
		next.Sequence = min(kept, record.MaxFirstSequence)
	}
	b.add(next, held)
	if a.source != "" || next.GetSequence()/record.RevisionStep == a.posted.GetSequence()/record.RevisionStep {
		return
	}
	a.posted = proto.CloneOf(a.posted)
	a.posted.Sequence = next.GetSequence()
	if b.posted[a.name] != nil {
		b.posted[a.name] = a.posted
	} else {
		p.unsaved[a.name] = a.posted
	}
}

// savePosted writes the changes that did not wait for the disk.
func (p *Publisher) savePosted() error {
	b := p.newBatch()
	maps.Copy(b.posted, p.unsaved)
	return b.commit()
}
