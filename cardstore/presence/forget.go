package presence

import (
	"maps"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// To forget a node is to hide it and its instances, on this node alone. No record whose
// lease runs is dropped for it, so a node that was only cut off is back with its next contact.

// A Lost is a node that is out of contact, and of which something is still held.
type Lost struct {
	ID string
	// Node is its record, or nil if only its instances are held.
	Node *peerv1.Node
	// SignedAt is that of its latest record, in Unix milliseconds.
	SignedAt int64
}

// OutOfContactFor is how long a node has been out of contact, at least.
func (p *State) OutOfContactFor(l Lost, now time.Time) time.Duration {
	last, seen := p.lastContact[l.ID]
	if !seen {
		// It was lost before this node started, and before its records were due for renewal.
		last = min(p.startedAt, l.SignedAt+record.RenewAfter.Milliseconds())
	}
	return now.Sub(time.UnixMilli(max(last, l.SignedAt)))
}

// ReviewDue reports whether it is time to look for nodes to forget.
func (p *State) ReviewDue(now time.Time) bool {
	return p.self != "" && now.Sub(time.UnixMilli(p.reviewedAt)).Abs() >= reviewInterval
}

// A Review is the outcome of one search for nodes to forget.
type Review struct {
	// Forget lists the nodes to forget.
	Forget []string

	at, majoritySince int64
	// sizes is how many nodes of each region may be running.
	sizes map[string]uint32
}

// PlanReview decides which of the lost nodes to forget, and changes nothing. needed is given
// the nodes that qualify otherwise, and returns those that have an agent with no live replica.
func (p *State) PlanReview(lost []Lost, now time.Time, needed func(map[string]bool) map[string]bool) Review {
	r := Review{at: now.UnixMilli(), sizes: p.remainingSizes(lost)}
	if len(p.contact) < 2 || len(p.contact) <= p.CountMissing(lost) {
		return r
	}
	if r.majoritySince = p.majoritySince; r.majoritySince == 0 || r.majoritySince > r.at {
		r.majoritySince = r.at
	}
	if r.at-r.majoritySince < MajorityFor.Milliseconds() {
		return r
	}
	dead := make(map[string]bool)
	for _, l := range lost {
		// A voter keeps its vote until the root removes it, which takes its name.
		if !p.forgotten[l.ID] && !l.Node.GetLeft() && !l.Node.GetVoter() && p.OutOfContactFor(l, now) >= ForgetAfter {
			dead[l.ID] = true
		}
	}
	kept := needed(dead)
	for _, l := range lost {
		if dead[l.ID] && !kept[l.ID] {
			r.Forget = append(r.Forget, l.ID)
		}
	}
	return r
}

func (p *State) remainingSizes(lost []Lost) map[string]uint32 {
	sizes := maps.Clone(p.regions)
	for _, l := range lost {
		if p.mayBeRunning(l) {
			sizes[l.Node.GetRegion()]++
		}
	}
	return sizes
}

// ApplyReview forgets nodes, and notes which regions have shrunk.
func (p *State) ApplyReview(r Review) {
	p.reviewedAt, p.majoritySince = r.at, r.majoritySince
	for _, node := range r.Forget {
		p.forgotten[node], p.changed = true, true
		p.forgettings++
	}
	for region, peak := range p.peaks {
		if size := r.sizes[region]; size < sizeOf(peak) {
			p.resize(region, size)
		}
	}
}

// sizeOf is a region's peak, less the nodes that have gone for good since.
func sizeOf(peak *peerv1.Peak) uint32 { return peak.GetNodes() - peak.GetShrunkBy() }

func (p *State) resize(region string, size uint32) {
	peak := p.peaks[region]
	p.peaks[region], p.changed = &peerv1.Peak{Nodes: peak.GetNodes(), At: peak.GetAt(), ShrunkBy: peak.GetNodes() - size}, true
}

// Forgotten reports whether a node is hidden as dead.
func (p *State) Forgotten(node string) bool { return p.forgotten[node] }

// Remember shows a node again, and reports whether it was forgotten. It is for one of which
// a new record has come, which may be of an agent with no other replica.
func (p *State) Remember(node string) bool {
	if !p.forgotten[node] {
		return false
	}
	delete(p.forgotten, node)
	p.forgettings++
	p.changed = true
	return true
}

// Forgettings counts how often a node was forgotten, or remembered without contact.
func (p *State) Forgettings() uint64 { return p.forgettings }
