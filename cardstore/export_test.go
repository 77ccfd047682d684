package cardstore

const (
	SweepInterval = sweepInterval
	FlushDelay    = flushDelay
	MaxRefusals   = maxRefusals
	RefusalLife   = refusalLife
	DriftBudget   = driftBudget

	MaxAwaitedPassedOver = maxAwaitedPassedOver
)

// Crash releases the file without writing what only memory holds.
func (s *Store) Crash() error { return s.contents.Load().db.Close() }

// Rebuild replaces the file.
func (s *Store) Rebuild() error {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	s.rebuild(s.contents.Load())
	return s.flush()
}
