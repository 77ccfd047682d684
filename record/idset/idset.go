// Package idset is the ids of a node's records, as a tree of fingerprints.
//
// Two nodes find their difference by descending the tree, one hex digit at a time, into
// only those branches whose fingerprints differ. Ids are hashes, so the tree is balanced.
// The top of it is kept until a record changes or expires, so two nodes that do not
// differ find that out at a cost that does not grow.
package idset

import (
	"math"
	"slices"
	"sort"
	"sync"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// keptDigests is how many scopes a branch keeps its digest for. A reconcile uses two.
const keptDigests = 4

// A Set is empty at first. It is safe for concurrent use, and no call holds up another for
// longer than one branch takes.
type Set struct{ branches [Branches]branch }

// A branch is the ids with one first digit.
type branch struct {
	mu      sync.Mutex
	entries []entry
	// ordered is false until the branch is first searched, so that a start does not sort.
	ordered bool
	kept    []keptDigest
}

type entry struct {
	id record.ID
	// lease is the expiry in Unix milliseconds, and then the kind in one byte.
	lease int64
}

func (e entry) kind() peerv1.Kind { return peerv1.Kind(e.lease & 0xff) }
func (e entry) expiry() int64     { return e.lease >> 8 }

// A keptDigest holds for clocks from since to before until.
type keptDigest struct {
	Digest
	kinds        Kinds
	since, until int64
}

// Add adds an id that is not in the set. expiry is in Unix milliseconds.
func (s *Set) Add(id record.ID, kind peerv1.Kind, expiry int64) {
	b := &s.branches[id[0]>>4]
	b.mu.Lock()
	defer b.mu.Unlock()
	at := len(b.entries)
	if b.ordered {
		at, _ = b.search(id)
	}
	b.entries = slices.Insert(b.entries, at, entry{id, expiry<<8 | int64(kind)})
	b.forget(kind)
}

// Remove removes an id, if it is in the set.
func (s *Set) Remove(id record.ID) {
	b := &s.branches[id[0]>>4]
	b.mu.Lock()
	defer b.mu.Unlock()
	b.order()
	at, found := b.search(id)
	if !found {
		return
	}
	b.forget(b.entries[at].kind())
	b.entries = slices.Delete(b.entries, at, at+1)
	if 4*len(b.entries) < cap(b.entries) && cap(b.entries) > MaxListed {
		b.entries = slices.Clone(b.entries)
	}
}

// Children describes each child of a prefix of at most [MaxDigits] digits.
func (s *Set) Children(scope Scope, p Prefix) (children [Branches]Digest) {
	for digit := range children {
		child := p.Child(digit)
		if first := child.Value >> (4 * p.Digits); first < Branches {
			children[digit] = s.branches[first].digest(scope, child)
		}
	}
	return children
}

func (b *branch) digest(scope Scope, p Prefix) Digest {
	b.mu.Lock()
	defer b.mu.Unlock()
	isWhole := p.Digits == 1
	for _, kept := range b.kept {
		if isWhole && kept.kinds == scope.Kinds && kept.since <= scope.Now && scope.Now < kept.until {
			return kept.Digest
		}
	}

	b.order()
	from := sort.Search(len(b.entries), func(i int) bool { return p.Place(b.entries[i].id) >= 0 })
	to := sort.Search(len(b.entries), func(i int) bool { return p.Place(b.entries[i].id) > 0 })
	made := keptDigest{kinds: scope.Kinds, since: math.MinInt64, until: math.MaxInt64}
	ids := make([]byte, 0, MaxListed*len(record.ID{}))
	for _, e := range b.entries[from:to] {
		switch {
		case !scope.Kinds.Has(e.kind()):
		case e.expiry() <= scope.Now:
			made.since = max(made.since, e.expiry())
		default:
			made.until, ids = min(made.until, e.expiry()), append(ids, e.id[:]...)
		}
	}
	made.Digest = DigestOf(ids)
	if isWhole {
		b.kept = append(b.kept[max(0, len(b.kept)+1-keptDigests):], made)
	}
	return made.Digest
}

func (b *branch) order() {
	if !b.ordered {
		slices.SortFunc(b.entries, func(x, y entry) int { return x.id.Compare(y.id) })
		b.ordered = true
	}
}

func (b *branch) search(id record.ID) (at int, found bool) {
	return slices.BinarySearchFunc(b.entries, id, func(e entry, id record.ID) int { return e.id.Compare(id) })
}

// forget drops the digests that cover a kind.
func (b *branch) forget(kind peerv1.Kind) {
	b.kept = slices.DeleteFunc(b.kept, func(kept keptDigest) bool { return kept.kinds.Has(kind) })
}
