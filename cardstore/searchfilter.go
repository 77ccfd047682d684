package cardstore

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// The index says that an agent has each value that a filter asks for, but not
// that one instance, skill or interface has them all. Doubts are the ways in
// which that can matter. An agent that shares no doubt with a filter meets it if
// the index says so, and a search need not look at it.
type doubts uint8

const (
	// Its instances differ, or have an interface that is out of reach.
	unlikeInstances doubts = 1 << iota
	severalSkills
	severalProtocolVersions
	// It has a way to authenticate that takes several credentials together.
	compoundAuth
	// It has a skill with modes or requirements of its own.
	skillTerms
	// unindexed is every agent's doubt, for a range that is not worth looking up.
	unindexed
)

// An owner is the agent of a document, in few enough bytes to read them all.
type owner struct {
	slot   uint32
	doubts doubts
}

func (a *agent) doubts() doubts {
	d := unindexed
	if len(a.eligible) == 0 {
		return d
	}
	if !a.hasLikeInstances() {
		d |= unlikeInstances
	}
	for _, instance := range a.eligible {
		d |= instance.Card.doubts()
	}
	return d
}

func (c *Card) doubts() (d doubts) {
	if len(c.Facts.Skills) > 1 {
		d |= severalSkills
	}
	if c.Facts.HasSkillTerms() {
		d |= skillTerms
	}
	for _, face := range c.Facts.Interfaces {
		if face.ProtocolVersion != c.Facts.Interfaces[0].ProtocolVersion {
			d |= severalProtocolVersions
		}
	}
	if slices.ContainsFunc(c.Facts.Auth, func(kinds []string) bool { return len(kinds) > 1 }) {
		d |= compoundAuth
	}
	return d
}

// hasLikeInstances reports whether filters can tell the eligible instances apart
// only by region.
func (a *agent) hasLikeInstances() bool {
	best := a.eligible[0]
	for _, instance := range a.eligible {
		if instance.Status != best.Status || !instance.reachesAll() || !sameTerms(instance.Card, best.Card) {
			return false
		}
	}
	return true
}

func (i *Instance) reachesAll() bool {
	for n := range i.Card.Facts.Interfaces {
		if !i.reaches(&i.Card.Facts.Interfaces[n]) {
			return false
		}
	}
	return true
}

func sameTerms(a, b *Card) bool {
	type term struct {
		field field
		value string
	}
	list := func(card *Card) (terms []term) {
		for field, value := range card.terms {
			terms = append(terms, term{field, value})
		}
		return terms
	}
	return a == b || slices.Equal(list(a), list(b))
}

func (f *filter) doubts() (d doubts) {
	if !f.settledByStanding() {
		d |= unlikeInstances
	}
	if len(f.Tags) > 1 || len(f.Tags) > 0 && f.Skill != "" {
		d |= severalSkills
	}
	if f.Binding != "" && f.ProtocolVersion != "" {
		d |= severalProtocolVersions
	}
	if len(f.Auth) > 0 {
		d |= compoundAuth | skillTerms
	}
	if f.namesSkill() && (f.InputMode != "" || f.OutputMode != "") {
		d |= skillTerms
	}
	return d
}

// settledByStanding reports whether an agent of the filter's namespaces meets it
// exactly when its best instance has a status that it admits.
func (f *filter) settledByStanding() bool {
	for status := Stale; status <= Down; status++ {
		if f.admitsStatus(status) && !f.admitsStatus(status-1) {
			return false // A lesser instance may be the match.
		}
	}
	return f.version == nil && !slices.ContainsFunc(f.clauses, func(c clause) bool { return c.field != byNamespace && c.field != byStatus })
}

// narrow returns the slots that meet all the filter's clauses but that of status,
// which a standing settles, and the doubts that remain. The caller must not
// change the result.
func (x *index) narrow(f *filter) (*roaring.Bitmap, doubts) {
	slots, left := x.all, f.doubts()
	meet := func(c clause) {
		if meeting := x.meeting(c); slots == x.all {
			slots = meeting
		} else {
			slots = roaring.And(slots, meeting)
		}
	}
	for _, c := range f.clauses {
		if c.field != byStatus {
			meet(c)
		}
	}
	switch versions := x.postings[byVersion]; {
	case f.version == nil:
	case uint64(len(versions)) < slots.GetCardinality():
		meet(f.versionsAmong(versions))
	default:
		left |= unindexed
	}
	return slots, left
}

// A sieve holds the standings of documents under one filter.
type sieve struct {
	slots     []uint64 // a bit for each
	standings []standing
}

// sift returns standings in which only these slots are listed, and those with
// one of the doubts are doubtful. They are valid until the next call.
func (s *sieve) sift(x *index, slots *roaring.Bitmap, d doubts) []standing {
	words := len(x.agents)/64 + 1
	s.slots = slices.Grow(s.slots[:0], words)[:words]
	clear(s.slots)
	slots.WriteDenseTo(s.slots)
	s.standings = append(s.standings[:0], x.text.standings...)

	members, standings := s.slots, s.standings[:len(x.text.owners)]
	for id, owner := range x.text.owners {
		standing := standings[id]
		if owner.doubts&d != 0 && standing < unlisted {
			standing = doubtful
		}
		if members[owner.slot/64]>>(owner.slot%64)&1 == 0 {
			standing = unlisted
		}
		standings[id] = standing
	}
	return standings
}
