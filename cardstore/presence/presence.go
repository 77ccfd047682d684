// Package presence is who is in contact with this node, and what is remembered of
// who was. It reads no clock and takes no lock.
package presence

import (
	"cmp"
	"maps"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A State is one node's. Times are in Unix milliseconds.
type State struct {
	self        string
	contact     map[string]string // node id to region
	regions     map[string]uint32 // nodes in contact
	lastContact map[string]int64  // of nodes out of contact
	peaks       map[string]*peerv1.Peak
	// passedOver is when an instance was passed over. That holds until its node returns:
	// otherwise the dead pods of a release that was rolled back would be served again
	// whenever the live ones stop.
	passedOver map[record.Key]int64

	// See imported.go.
	imported, linked map[string]bool
	retracted        map[record.ID]bool

	// See forget.go.
	forgotten                            map[string]bool
	forgettings                          uint64
	startedAt, reviewedAt, majoritySince int64

	// fresh is when each fresh instance arrived, by node; see fresh.go.
	fresh      map[string]map[record.ID]int64
	freshCount int

	// changed is set if the state differs from what is stored, and urgent if that cannot wait.
	changed, urgent bool
	savedAt         time.Time
}

// Restore returns the state that was stored, with nobody in contact.
func Restore(stored *peerv1.Presence) *State {
	p := &State{
		lastContact: make(map[string]int64), peaks: make(map[string]*peerv1.Peak), passedOver: make(map[record.Key]int64),
		forgotten: make(map[string]bool), fresh: make(map[string]map[record.ID]int64),
	}
	for _, node := range stored.GetForgotten() {
		p.forgotten[node] = true
	}
	maps.Copy(p.lastContact, stored.GetLastContact())
	maps.Copy(p.peaks, stored.GetPeaks())
	for _, instance := range stored.GetPassedOver() {
		p.passedOver[record.InstanceKey(instance.GetNode(), instance.GetName())] = instance.GetAt()
	}
	return p
}

// Snapshot returns what [Restore] takes.
func (p *State) Snapshot(now time.Time) *peerv1.Presence {
	stored := &peerv1.Presence{LastContact: maps.Clone(p.lastContact), Peaks: maps.Clone(p.peaks), Forgotten: slices.Collect(maps.Keys(p.forgotten))}
	for node := range p.contact {
		stored.LastContact[node] = now.UnixMilli()
	}
	for node := range p.imported {
		stored.LastContact[node] = now.UnixMilli()
	}
	for key, at := range p.passedOver {
		stored.PassedOver = append(stored.PassedOver, &peerv1.PassedOver{Node: key.Node, Name: key.Name, At: at})
	}
	return stored
}

// SaveDue reports whether the state should be stored now.
func (p *State) SaveDue(now time.Time) bool {
	waited, entries := now.Sub(p.savedAt).Abs(), len(p.contact)+len(p.lastContact)+len(p.passedOver)+len(p.forgotten)
	return p.urgent || waited >= saveInterval || p.changed && (entries <= smallState || waited >= time.Duration(entries)*saveDelay)
}

// MarkUnsaved has the state stored at the next write.
func (p *State) MarkUnsaved() { p.urgent = true }

// MarkSaved notes that a snapshot is being stored.
func (p *State) MarkSaved(now time.Time) { p.changed, p.urgent, p.savedAt = false, false, now }

// Clone returns a copy that changes apart from p.
func (p *State) Clone() *State {
	clone := *p
	clone.lastContact, clone.peaks, clone.passedOver = maps.Clone(p.lastContact), maps.Clone(p.peaks), maps.Clone(p.passedOver)
	clone.forgotten, clone.fresh = maps.Clone(p.forgotten), p.cloneFresh()
	return &clone
}

// Self is this node's id, or "" before the first [State.SetContact].
func (p *State) Self() string { return p.self }

// InContact reports whether a chain of links leads to a node.
func (p *State) InContact(node string) bool {
	_, ok := p.contact[node]
	return ok || p.imported[node]
}

// LastContact is when a node that is out of contact was last in it, or zero.
func (p *State) LastContact(node string) int64 { return p.lastContact[node] }

// MostlyInContact reports whether over half of the most nodes seen in contact in
// a region are in contact now. If so, one that is missing is dead and not cut off.
func (p *State) MostlyInContact(region string) bool {
	return 2*p.regions[region] > p.peaks[region].GetNodes()
}

// HasMovedOn reports whether a node's record, whose lease ended overdue ago, would have been
// renewed here by now if anyone still stood behind it.
func (p *State) HasMovedOn(node, region string, overdue time.Duration) bool {
	if partner := record.PartnerOf(node); partner != "" {
		return p.linked[partner] || overdue >= Retention
	}
	return p.InContact(node) || p.forgotten[node] || p.MostlyInContact(region) || overdue >= Retention
}

// Has reports whether this is the contact that was last set.
func (p *State) Has(self string, contact map[string]string) bool {
	return p.self == self && maps.Equal(p.contact, contact)
}

// SetContact takes the nodes in contact, this one included, with their regions. It
// keeps the map, and returns the nodes that have come or gone.
func (p *State) SetContact(self string, contact map[string]string, now time.Time) (changed map[string]bool) {
	changed = make(map[string]bool)
	for node := range p.contact {
		if _, still := contact[node]; !still {
			p.lastContact[node], changed[node] = now.UnixMilli(), true
		}
	}
	regions := make(map[string]uint32)
	for node, region := range contact {
		regions[region]++
		if !p.InContact(node) {
			delete(p.lastContact, node)
			delete(p.forgotten, node)
			p.DropFreshOf(node)
			changed[node] = true
		}
	}
	p.startedAt = cmp.Or(p.startedAt, now.UnixMilli())
	p.self, p.contact, p.regions, p.changed = self, contact, regions, true
	p.notePeaks(now)
	return changed
}

func (p *State) notePeaks(now time.Time) {
	for region, nodes := range p.regions {
		peak := p.peaks[region]
		if nodes >= peak.GetNodes() || now.Sub(time.UnixMilli(peak.GetAt())) >= Retention {
			p.peaks[region] = &peerv1.Peak{Nodes: nodes, At: now.UnixMilli()}
		} else if nodes > sizeOf(peak) {
			p.resize(region, nodes)
		}
	}
}

// PassOver notes that an instance was passed over at a time, unless a later one is noted.
func (p *State) PassOver(key record.Key, at int64) {
	p.passedOver[key], p.changed = max(p.passedOver[key], at), true
}

// PassedOverAt is when an instance was passed over, or zero.
func (p *State) PassedOverAt(key record.Key) int64 { return p.passedOver[key] }

// CountPassedOver counts the instances that are remembered as passed over.
func (p *State) CountPassedOver() int { return len(p.passedOver) }

// ForgetPassedOver forgets the instances of nodes that are in contact, and those that
// are gone. One that a withdrawal named has a lease in which to arrive.
func (p *State) ForgetPassedOver(now time.Time, published func(record.Key) bool) {
	maps.DeleteFunc(p.passedOver, func(key record.Key, at int64) bool {
		return p.InContact(key.Node) || now.Sub(time.UnixMilli(at)) > record.Lease && !published(key)
	})
}

// Prune forgets old peaks, and the nodes of which no record is held.
func (p *State) Prune(now time.Time, held map[string]bool) {
	p.notePeaks(now)
	p.passedOver = maps.Collect(maps.All(p.passedOver)) // A map keeps the memory of its peak.
	maps.DeleteFunc(p.lastContact, func(node string, _ int64) bool { return !held[node] })
	maps.DeleteFunc(p.forgotten, func(node string, _ bool) bool { return !held[node] })
	maps.DeleteFunc(p.peaks, func(_ string, peak *peerv1.Peak) bool {
		return now.Sub(time.UnixMilli(peak.GetAt())) >= Retention
	})
}
