package publisher

import (
	"time"
)

const (
	// maxAgents is the most agents that one node publishes.
	maxAgents = 10_000

	// A node reconciles at each reconcileInterval, or at one of them for every agentsPerTick that it publishes.
	reconcileInterval = time.Second
	agentsPerTick     = 1000

	// maxExpiryLag is how far the disk may be behind on the end of a ttl, so that most
	// posts which only keep one alive write nothing. A crash can end a ttl that early.
	maxExpiryLag = time.Minute

	// maxIDConflicts is how often another process may overrule this node's record
	// before the two are taken to share one id.
	maxIDConflicts = 3
)
