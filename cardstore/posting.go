package cardstore

import (
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
)

// A posting is a set of slots. Most skills and tags belong to one agent, and
// are spared the five allocations of a bitmap.
type posting struct {
	many *roaring.Bitmap
	only uint32 // if many is nil
}

func (p posting) size() uint64 {
	if p.many == nil {
		return 1
	}
	return p.many.GetCardinality()
}

// postings holds the slots that have each value of a field.
type postings map[string]posting

func (ps postings) add(value string, slot uint32) {
	switch p, ok := ps[value]; {
	case !ok:
		ps[value] = posting{only: slot}
	case p.many != nil:
		p.many.Add(slot)
	case p.only != slot:
		// The value is part of one agent's card, which the key may now outlive.
		delete(ps, value)
		ps[strings.Clone(value)] = posting{many: roaring.BitmapOf(p.only, slot)}
	}
}

func (ps postings) remove(value string, slot uint32) {
	switch p, ok := ps[value]; {
	case p.many != nil:
		if p.many.Remove(slot); p.many.IsEmpty() {
			delete(ps, value)
		}
	case ok && p.only == slot:
		delete(ps, value)
	}
}

// size is an upper bound on the slots that have any of the values.
func (ps postings) size(values []string) (slots uint64) {
	for _, value := range values {
		if p, ok := ps[value]; ok {
			slots += p.size()
		}
	}
	return slots
}

// each visits the slots of the union, and makes no bitmap for a lone one.
func (ps postings) each(values []string, visit func(slot uint32) bool) {
	if p, ok := ps[values[0]]; ok && p.many == nil && len(values) == 1 {
		visit(p.only)
	} else {
		ps.union(values).Iterate(visit)
	}
}

// union returns the slots that have any of the values. The caller must not change
// the result.
func (ps postings) union(values []string) *roaring.Bitmap {
	if len(values) == 1 && ps[values[0]].many != nil {
		return ps[values[0]].many
	}
	union := roaring.New()
	for _, value := range values {
		if p, ok := ps[value]; p.many != nil {
			union.Or(p.many)
		} else if ok {
			union.Add(p.only)
		}
	}
	return union
}
