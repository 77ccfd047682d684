package presence

import (
	"maps"
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// A new node's card can overtake the node records that put it in contact. So an instance
// that was just signed is evidence of itself, and of no other, for [Freshness] or until its
// node's contact changes. None of this is stored.

// NoteArrival notes that a peer has brought a published instance.
func (p *State) NoteArrival(node string, id record.ID, signedAt, now time.Time) {
	lost, age, maxAge := time.UnixMilli(p.lastContact[node]), now.Sub(signedAt), Freshness
	if p.lastContact[node] == 0 {
		maxAge = maxNewNodeAge
	}
	switch {
	case p.InContact(node), age <= -Freshness, age >= maxAge, p.freshCount >= maxFresh, p.IsFresh(node, id):
		return
	case !lost.Before(signedAt), signedAt.After(now) && now.Sub(lost) < Freshness:
		return // It was signed before its node was lost, or may have been, by a clock that is ahead.
	}
	if p.fresh[node] == nil {
		p.fresh[node] = make(map[record.ID]int64)
	}
	p.fresh[node][id] = now.UnixMilli()
	p.freshCount++
}

// IsFresh reports whether an instance counts as in contact though its node is not.
func (p *State) IsFresh(node string, id record.ID) bool {
	_, ok := p.fresh[node][id]
	return ok
}

// ExpiredFresh lists the instances that are fresh no longer, for [State.DropFresh].
func (p *State) ExpiredFresh(now time.Time) (ended []FreshInstance) {
	for node, instances := range p.fresh {
		for id, since := range instances {
			if now.Sub(time.UnixMilli(since)).Abs() >= Freshness {
				ended = append(ended, FreshInstance{node, id})
			}
		}
	}
	return ended
}

// A FreshInstance names the record of an instance that was just signed.
type FreshInstance struct {
	Node string
	ID   record.ID
}

// DropFresh has an instance follow its node's contact again.
func (p *State) DropFresh(i FreshInstance) {
	if !p.IsFresh(i.Node, i.ID) {
		return
	}
	p.freshCount--
	if delete(p.fresh[i.Node], i.ID); len(p.fresh[i.Node]) == 0 {
		delete(p.fresh, i.Node)
	}
}

// DropFreshOf is [State.DropFresh] for all of a node's instances.
func (p *State) DropFreshOf(node string) {
	p.freshCount -= len(p.fresh[node])
	delete(p.fresh, node)
}

func (p *State) cloneFresh() map[string]map[record.ID]int64 {
	clone := make(map[string]map[record.ID]int64, len(p.fresh))
	for node, instances := range p.fresh {
		clone[node] = maps.Clone(instances)
	}
	return clone
}
