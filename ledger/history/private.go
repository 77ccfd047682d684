package history

import (
	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// Open reads a private entry with its key, and masks its secrets. It returns nil if the entry fails a check that
// a public one must pass, or if agent is set and is another.
func Open(fleet *signing.Fleet, entry *peerv1.Entry, key *audience.Key, agent string) *peerv1.Opened {
	// Most entries are about other agents, which shows without the cost of checking their signatures.
	if agent != "" && !claimsAgent(entry, key, agent) {
		return nil
	}
	sealed := Check(fleet, entry).record
	if sealed == nil || sealed.Seal == nil {
		return nil
	}
	rec, err := sealed.Unseal(key)
	if err != nil {
		return nil
	}
	opened := &peerv1.Opened{Name: rec.Name(), Digest: rec.GetInstance().GetDigest()}
	if !rec.Published() {
		return opened
	}
	if rec, err = rec.WithCard(entry.GetBody()); err != nil {
		return nil
	}
	if opened.Card, opened.Masked = maskCard(rec.Card.Original, rec.Card.Served); !opened.GetMasked() {
		opened.Version = rec.Card.Facts.Version
	}
	return opened
}

func claimsAgent(entry *peerv1.Entry, key *audience.Key, agent string) bool {
	sealed, err := record.Parse(entry.GetRecord())
	if err != nil || sealed.Seal == nil {
		return false
	}
	rec, err := (&record.Verified{Unverified: *sealed}).Unseal(key)
	return err == nil && rec.Agent() == agent
}

// notePrivate adds to instance what anyone can see of a private one, and what its node has opened, which may be nil.
func (n *Narrator) notePrivate(instance *Instance, rec *record.Verified, opened *peerv1.Opened, last lastWord) {
	instance.VisibleTo, instance.Sealed = rec.Audience().Namespaces(), opened == nil
	if last.audience != rec.Audience() {
		instance.WasVisibleTo = last.audience.Namespaces()
	}
	if opened == nil {
		return
	}
	instance.Agent, instance.Withheld = rec.Namespace()+"/"+opened.GetName(), opened.GetMasked()
	if last.audience == audience.Public {
		key := record.InstanceKey(instance.NodeID, opened.GetName())
		public, wasPublic := n.instances.get(key)
		if instance.WasPublic = wasPublic; public.published && rec.Published() {
			public.madePrivate = true
			n.instances.put(key, public, 1)
		}
	}
}

// privateAction says what a published private instance does to one that is published too.
func privateAction(last, next lastWord) Action {
	var unread agentcard.Digest
	if next.revision != last.revision || next.audience != last.audience || next.digest != last.digest && next.digest != unread && last.digest != unread {
		return Changed
	}
	return Resealed
}
