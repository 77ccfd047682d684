package replica

import (
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// The life of a record after its lease:
//
//   - It is no longer sent or accepted, so nothing withdrawn can spread again.
//   - If it is an instance or a node, it is lapsed: still held and served, as
//     stale, because this node may be the one that is cut off.
//   - Once a reconcile shows that the fleet has moved on, it is retired. An instance of
//     a node that has left needs no reconcile.
//   - A retired record and a withdrawal are kept for TombstoneTTL after the lease,
//     in case a clock steps back, and then dropped.
type leaseState uint8

const (
	running leaseState = iota
	lapsed
	retired
)

// TombstoneTTL is how long a key's last record is kept after its lease.
const TombstoneTTL = 24 * time.Hour

type leases struct {
	// Nothing changes while the clock stays between these, in Unix milliseconds.
	swept, due int64
	lapsed     int // how many records are
}

func (l *leases) wakeAt(at int64) { l.due = min(l.due, at) }

func (l *leases) setLease(state *leaseState, to leaseState) {
	if *state == lapsed {
		l.lapsed--
	}
	if *state = to; to == lapsed {
		l.lapsed++
	}
}

// Sweep plans what brings leases up to the clock. It reports whether it looked at the
// records, which it does only when one is due.
func (t *Table) Sweep(clock time.Time) (steps []Step, looked bool) {
	now, first := clock.UnixMilli(), t.swept == 0
	looked = now < t.swept || now >= t.due
	if t.swept = now; !looked {
		return nil, false
	}
	t.due = now + record.Lease.Milliseconds()

	// age returns the state that a record should be in, and whether it should go.
	age := func(present bool, state leaseState, expiry int64) (_ leaseState, drop bool) {
		switch end := expiry + TombstoneTTL.Milliseconds(); {
		case (!present || state == retired) && now >= end:
			return state, true
		case !present || state == retired:
			t.wakeAt(end)
			return state, false
		case now < expiry:
			t.wakeAt(expiry)
			return running, false
		}
		return lapsed, false
	}
	for i := range t.Instances {
		switch state, drop := age(record.IsPublished(i.State()), i.row().lease, i.row().expiresAt()); {
		case first && i.State() == peerv1.Instance_STATE_LEFT:
			// It outlasts the sweep at loading, however old: a node that starts numbers
			// its agents on from the records with which it stopped.
			t.wakeAt(now)
		case drop:
			steps = append(steps, func() { t.removeInstance(i) })
		case state == lapsed && t.saysLeft(i.Publisher().Node):
			steps = append(steps, func() { t.Retire(i.ID()) })
		case state != i.row().lease:
			steps = append(steps, func() {
				t.setLease(&i.row().lease, state)
				t.observer.AgentChanged(i.AgentID())
			})
		}
	}
	// These follow, so that the record of a node that left goes only after its instances.
	for _, r := range t.residentByID {
		switch state, drop := age(r.GetNode() != nil && !r.GetNode().GetLeft(), r.lease, r.Expiry().UnixMilli()); {
		case drop || r.Brief() && r.Expired(clock):
			steps = append(steps, func() { t.Remove(r.ID) })
		case r.Brief():
			t.wakeAt(r.Expiry().UnixMilli())
		case state != r.lease:
			steps = append(steps, func() { t.setLease(&r.lease, state) })
		}
	}
	return steps, true
}

// A Lapse is a record whose lease has ended, and that says that something is there.
type Lapse struct {
	ID           record.ID
	Node, Region string
	Expiry       time.Time
}

// Lapses yields the records that are lapsed.
func (t *Table) Lapses(yield func(Lapse) bool) {
	if t.lapsed == 0 {
		return
	}
	for _, r := range t.residents[peerv1.Kind_KIND_NODE] {
		if r.lease == lapsed && !yield(Lapse{r.ID, r.Key.Node, r.GetNode().GetRegion(), r.Expiry()}) {
			return
		}
	}
	for i := range t.Instances {
		if r := i.row(); r.lease == lapsed && !yield(Lapse{r.id, i.Publisher().Node, i.Publisher().Region, time.UnixMilli(r.expiresAt())}) {
			return
		}
	}
}

// Retire lets go of a lapsed record, and keeps only its place in the merge rule.
func (t *Table) Retire(id record.ID) {
	t.IDs.Remove(id)
	if r := t.residentByID[id]; r != nil {
		t.setLease(&r.lease, retired)
		t.noteRemoved(r)
		t.wakeAt(r.Expiry().Add(TombstoneTTL).UnixMilli())
	} else if i, ok := t.InstanceByID(id); ok {
		t.charge(i, -1)
		t.releaseCard(i)
		t.charge(i, 1)
		t.setLease(&i.row().lease, retired)
		t.StopAwaitingKey(i)
		t.wakeAt(i.row().expiresAt() + TombstoneTTL.Milliseconds())
		t.changed(i)
	}
	t.observer.RecordRemoved(id, t.residentByID[id] != nil)
}
