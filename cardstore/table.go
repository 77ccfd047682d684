package cardstore

import (
	"slices"

	"github.com/a2a-node/a2a-node/signing"
)

// A table holds the winning record of each key, the blobs that those records
// use, and what each namespace's share of it all weighs.
type table struct {
	byID    map[ID]*Record
	byNode  map[string]map[Key]*Record
	byAgent map[string][]*Record // published instances only
	blobs   map[Hash]*sharedBlob
	used    map[string]int64
}

// A sharedBlob is a chain or a card, kept while any record uses it.
type sharedBlob struct {
	signer    *signing.Identity
	card      *Card
	namespace string // which pays for it
	users     int
}

func (b *sharedBlob) bytes() []byte {
	if b.card != nil {
		return b.card.blob
	}
	return b.signer.Chain()
}

func (b *sharedBlob) weight() int64 {
	if b.card != nil {
		return b.card.weight
	}
	return int64(len(b.signer.Chain()))
}

func newTable() *table {
	return &table{
		byID:    make(map[ID]*Record),
		byNode:  make(map[string]map[Key]*Record),
		byAgent: make(map[string][]*Record),
		blobs:   make(map[Hash]*sharedBlob),
		used:    make(map[string]int64),
	}
}

func (t *table) get(key Key) *Record { return t.byNode[key.Node][key] }

func (t *table) signer(hash Hash) *signing.Identity {
	if blob := t.blobs[hash]; blob != nil {
		return blob.signer
	}
	return nil
}

func (t *table) card(hash Hash) *Card {
	if blob := t.blobs[hash]; blob != nil {
		return blob.card
	}
	return nil
}

// blobs yields the blobs that the record uses.
func (r *Record) blobs(yield func(Hash, sharedBlob) bool) {
	if r.Signer != nil && yield(r.chainHash(), sharedBlob{signer: r.Signer, namespace: r.Signer.Namespace}) && r.Card != nil {
		yield(r.bodyHash(), sharedBlob{card: r.Card, namespace: r.Namespace()})
	}
}

// add stores a record whose key is free. Where the table has its blobs already,
// the record is pointed at those, so nobody else may have seen it yet.
func (t *table) add(record *Record) {
	for hash, blob := range record.blobs {
		if t.blobs[hash] == nil {
			t.blobs[hash] = &blob
			t.used[blob.namespace] += blob.weight()
		}
		t.blobs[hash].users++
	}
	if record.Signer != nil {
		record.Signer = t.signer(record.chainHash())
	}
	if record.Card != nil {
		record.Card = t.card(record.bodyHash())
		agent := record.Agent()
		t.byAgent[agent] = append(t.byAgent[agent], record)
	}
	if t.byNode[record.Key.Node] == nil {
		t.byNode[record.Key.Node] = make(map[Key]*Record)
	}
	t.byNode[record.Key.Node][record.Key] = record
	t.byID[record.ID] = record
	t.used[record.Namespace()] += record.weight()
}

func (t *table) remove(record *Record) {
	for hash := range record.blobs {
		blob := t.blobs[hash]
		if blob.users--; blob.users == 0 {
			delete(t.blobs, hash)
			t.used[blob.namespace] -= blob.weight()
		}
	}
	if record.Card != nil {
		agent := record.Agent()
		t.byAgent[agent] = slices.DeleteFunc(t.byAgent[agent], func(r *Record) bool { return r == record })
		if len(t.byAgent[agent]) == 0 {
			delete(t.byAgent, agent)
		}
	}
	delete(t.byNode[record.Key.Node], record.Key)
	if len(t.byNode[record.Key.Node]) == 0 {
		delete(t.byNode, record.Key.Node)
	}
	delete(t.byID, record.ID)
	t.used[record.Namespace()] -= record.weight()
}

// growth is how much heavier record would make its namespace.
func (t *table) growth(record *Record) int64 {
	growth := record.weight() - t.freed(&record.Claim)
	for hash, blob := range record.blobs {
		if t.blobs[hash] == nil {
			growth += blob.weight()
		}
	}
	return growth
}

// leastGrowth is a lower bound on growth that needs no blob.
func (t *table) leastGrowth(claim *Claim) int64 {
	growth := claim.weight() - t.freed(claim)
	if claim.Published() && t.blobs[claim.bodyHash()] == nil {
		growth += int64(claim.GetInstance().GetBodySize())
	}
	return growth
}

// freed is the weight that goes when claim replaces the record of its key.
func (t *table) freed(claim *Claim) int64 {
	held := t.get(claim.Key)
	if held == nil {
		return 0
	}
	freed := held.weight()
	for hash, blob := range held.blobs {
		reused := hash == claim.chainHash() || claim.Published() && hash == claim.bodyHash()
		if t.blobs[hash].users == 1 && !reused {
			freed += blob.weight()
		}
	}
	return freed
}
