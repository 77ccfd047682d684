package core

import (
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// Limits are the bounds on what a node holds and does. A test may lower any of them.
type Limits struct {
	// A node dials until it has MinLinks in its region. Once it has FullLinks there, it refers
	// those who dial it to others. With over twice as many it is crowded, and those who can close theirs.
	MinLinks, FullLinks int
	// In a region of LargeRegion nodes or more, they take turns to serve first syncs.
	LargeRegion int
	// Bridges is how many links stay between two regions. A node with FullBridges of its own
	// seeks no more, and relies on reaching a region through a third.
	Bridges, FullBridges int
	// MaxLinks is for peers that can reach no other node. A team's pods share a credential,
	// but no one credential can fill a node.
	MaxLinks, MaxLinksPerCredential int
	// PoolSize is the most nodes in one pool.
	PoolSize int

	// Window is how many bytes of cards may be pushed to a peer before it confirms them.
	Window int
	// A reply carries MinBudget bytes on a slow path, and up to MaxBudget on a fast one.
	MinBudget, MaxBudget int
	// A peer that is over MaxOutbox records behind gets a reconcile, not a queue. So does this
	// node once MaxInbox bytes of a peer's changes wait here.
	MaxOutbox, MaxInbox int

	// AuditInterval is the mean time between reconciles that nothing has asked for.
	AuditInterval time.Duration
	// MaxOffences is how many credentials are remembered for a hostile record.
	MaxOffences int
}

// DefaultLimits returns those that a node runs with.
func DefaultLimits() *Limits {
	return &Limits{
		MinLinks: 4, FullLinks: 12, LargeRegion: 100, Bridges: 2, FullBridges: 16,
		MaxLinks: record.MaxLinks, MaxLinksPerCredential: record.MaxLinks / 8, PoolSize: 12,
		Window: 12 << 10, MinBudget: 8 << 10, MaxBudget: frameBudget, MaxOutbox: 1024, MaxInbox: 8 << 20,
		AuditInterval: 2 * time.Minute, MaxOffences: 4096,
	}
}

// The sizes that peers hold each other to.
const (
	// A frame is filled up to frameBudget, and its last item may be a whole blob.
	frameBudget = 1 << 20
	// MaxFrameSize is the most bytes that a frame may take.
	MaxFrameSize = frameBudget + record.MaxBlobSize + 64<<10
	// One request names at most maxBatch prefixes, records or blobs.
	maxBatch = 256
)

const (
	// tickInterval is the period of all that needs no exact time.
	tickInterval = time.Second
	// A node whose timers run over overloadLag late is short of CPU. No tick counts for more than maxLag.
	overloadLag = 40 * time.Millisecond
	maxLag      = 3 * time.Second
)
