package cardstore

import (
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// The life of a record after its lease:
//
//   - It is no longer sent or accepted, so nothing withdrawn can spread again.
//   - If it is an instance or a node, it is lapsed: still held and served, as
//     stale, because this node may be the one that is cut off.
//   - Once a reconcile shows that the fleet has moved on, it is retired.
//   - A retired record and a withdrawal are remembered for a day after the lease,
//     in case a clock steps back, and then dropped.
type leases struct {
	lapsed  map[*Record]struct{}
	retired map[*Record]struct{}
	// Nothing changes while the clock stays between these two.
	swept, due time.Time
}

func newLeases() leases {
	return leases{lapsed: make(map[*Record]struct{}), retired: make(map[*Record]struct{})}
}

func (l *leases) start(record *Record) { l.wakeAt(record.Expiry()) }

func (l *leases) wakeAt(t time.Time) {
	if t.Before(l.due) {
		l.due = t
	}
}

func (l *leases) forget(record *Record) {
	delete(l.lapsed, record)
	delete(l.retired, record)
}

func (l *leases) isRetired(record *Record) bool {
	_, retired := l.retired[record]
	return retired
}

// Sweep brings leases up to the clock. [Store.Run] calls it every second.
func (s *Store) Sweep() {
	now := s.now().Round(0) // Leases follow the wall clock, steps and all.
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Before(s.leases.swept) || !now.Before(s.leases.due) {
		s.leases.due = now.Add(Lease)
		for _, record := range s.table.byID {
			s.age(record, now)
		}
		s.presence.prune(s.table, now)
		s.refresh(now)
	}
	s.leases.swept = now
	if now.Sub(s.presence.saved).Abs() >= presenceInterval {
		s.dirty.presence = true
	}
	if !s.dirty.empty() {
		s.wakeWriter()
	}
}

func (s *Store) age(record *Record, now time.Time) {
	_, wasLapsed := s.leases.lapsed[record]
	end := record.Expiry().Add(remembrance)
	switch {
	case s.leases.swept.IsZero() && record.GetInstance().GetState() == peerv1.Instance_STATE_LEFT:
		// It outlasts the sweep at loading, however old: a node that starts numbers
		// its agents on from the records with which it stopped.
		s.leases.wakeAt(now)
	case !record.present() || s.leases.isRetired(record):
		if now.Before(end) {
			s.leases.wakeAt(end)
		} else {
			s.drop(record)
		}
	case !record.expired(now):
		s.leases.start(record)
		if wasLapsed {
			delete(s.leases.lapsed, record)
			s.touch(record)
		}
	case !wasLapsed:
		s.leases.lapsed[record] = struct{}{}
		s.touch(record)
	}
}

// Abandoned lists the lapsed records that would have been renewed by now if
// anyone still stood behind them. Pass them to [Store.Reconciled] after a
// reconcile that began later, so that a renewal on its way arrives first.
func (s *Store) Abandoned() []*Record {
	now := s.now()
	s.mu.RLock()
	defer s.mu.RUnlock()
	var abandoned []*Record
	for record := range s.leases.lapsed {
		if s.abandoned(record, now) {
			abandoned = append(abandoned, record)
		}
	}
	return abandoned
}

func (s *Store) abandoned(record *Record, now time.Time) bool {
	if record.Key.Node == s.presence.self {
		return false // This node is about to renew or withdraw it.
	}
	return record.expired(now) && (s.presence.inContact(record.Key.Node) ||
		s.presence.mostlyInContact(record.region()) ||
		now.Sub(record.Expiry()) >= retention)
}

// Reconciled notes that this node has fetched all that a peer holds. If the
// peer's clock, which was ahead by skew, agrees with ours, the abandoned records
// that the peer did not renew are retired.
func (s *Store) Reconciled(abandoned []*Record, skew time.Duration) {
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if skew.Abs() > MaxSkew {
		return
	}
	for _, record := range abandoned {
		if _, lapsed := s.leases.lapsed[record]; lapsed && s.abandoned(record, now) {
			delete(s.leases.lapsed, record)
			s.leases.retired[record] = struct{}{}
			s.changed(record)
			s.age(record, now)
		}
	}
	s.refresh(now)
}
