package publisher

import (
	"time"
)

const (
	// maxAgents is the most agents that one node publishes.
	maxAgents = 10_000

	reconcileInterval = time.Second

	// maxExpiryLag is how far the disk may be behind on the end of a ttl, so that most
	// posts which only keep one alive write nothing. A crash can end a ttl that early.
	maxExpiryLag = time.Minute

	// maxIDConflicts is how often another process may overrule this node's record
	// before the two are taken to share one id.
	maxIDConflicts = 3

	// revisionStep is what a publish or a withdrawal adds to a sequence number,
	// where a renewal or a change of health adds one. However often a node
	// restored from a backup restates an old card, it cannot overtake a later one.
	revisionStep = 1 << 32
	// maxFirstStep bounds firstSequence, leaving room for a billion revisionSteps, however
	// wrong the clock is.
	maxFirstStep = 3 << 30
)
