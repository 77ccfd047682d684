package publisher

import (
	"cmp"
	"slices"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/record"
)

// heldInstances is this node's records in the store, by agent, with the one that counts first. Public and private
// records have different keys, so an agent that has changed from one to the other has both. A record that this
// node cannot unseal is under its label.
type heldInstances map[string][]*record.Verified

func (p *Publisher) heldInstances() heldInstances { return byAgent(p.store.RecordsOf(p.ID())) }

// heldFor is [Publisher.heldInstances] for one agent.
func (p *Publisher) heldFor(name string) heldInstances {
	return byAgent(p.store.RecordsNamed(p.ID(), name))
}

func byAgent(records []*record.Verified) heldInstances {
	held := make(heldInstances, len(records))
	for _, rec := range records {
		if rec.GetInstance() != nil {
			held[rec.Name()] = append(held[rec.Name()], rec)
			slices.SortFunc(held[rec.Name()], publishedAndLatestFirst)
		}
	}
	return held
}

func publishedAndLatestFirst(a, b *record.Verified) int {
	switch {
	case a.Published() == b.Published():
		return cmp.Or(cmp.Compare(b.GetSignedAt(), a.GetSignedAt()), a.ID.Compare(b.ID))
	case a.Published():
		return -1
	}
	return 1
}

// of returns the record that counts for an agent, or nil.
func (h heldInstances) of(name string) *record.Verified {
	if len(h[name]) == 0 {
		return nil
	}
	return h[name][0]
}

// like returns the record that an agent's next one replaces, or nil.
func (h heldInstances) like(a *agent) *record.Verified {
	for _, rec := range h[a.name] {
		if (rec.Seal == nil) == (a.audience == audience.Public) {
			return rec
		}
	}
	return nil
}
