package cardstore

import "time"

// Time.
const (
	sweepInterval = time.Second
	// maxUnmerged is how many records may each add a part to the index before those are merged.
	maxUnmerged = 2
	// Changes wait flushDelay to be written together. After a write the disk rests for flushRest
	// times as long as that took, up to maxFlushRest.
	flushDelay   = 100 * time.Millisecond
	flushRest    = 50
	maxFlushRest = 10 * time.Second
	// rebuildInterval is the least time between two rebuilds of a damaged file.
	rebuildInterval = 10 * time.Second
	// refusalLife outlasts a few reconciles, each of which offers a record again.
	refusalLife = 15 * time.Minute
)

// Size.
const (
	// DefaultNamespaceQuota is what one namespace's cards may take in a node's cache.
	DefaultNamespaceQuota = 128 << 20

	// chunkSize is how many records are verified and indexed together, and chunkBytes
	// how many bytes of cards.
	chunkSize  = 256
	chunkBytes = 4 << 20
	// maxRowSize bounds what is derived from one card.
	maxRowSize = 16 << 20
	// maxPageBuffer bounds a buffer for the cards of a page. Each gets rowMargin bytes more
	// than is served, for the rest of its row and for its words.
	maxPageBuffer = 256 << 10
	rowMargin     = 2 << 10
	// maxTurn is about how many instances a writer lists while readers wait.
	maxTurn = 512

	// With flushSize bytes unwritten, new cards wait for the disk. If that fails, they are
	// held in memory up to maxUnflushed, and then only their records are taken.
	flushSize    = 4 << 20
	maxUnflushed = 32 << 20

	// maxPassedOver is how many dead nodes one withdrawal names.
	maxPassedOver = 256
	// With maxAwaitedPassedOver instances remembered as passed over, a withdrawal adds
	// only those that are held.
	maxAwaitedPassedOver = 16 << 10
	// maxMatches is how many different cards of one agent are listed.
	maxMatches = 16
	// watchPage is how many agents a new watch lists at a time.
	watchPage = 256

	// maxRefusals bounds the refusals that are remembered, and maxPurges the agents
	// that revocations took away.
	maxRefusals         = 1024
	maxPurges           = 16 << 10
	maxRememberedRecord = 2048

	// driftBudget is how many bytes of cards one call compares for drift.
	driftBudget  = 1 << 20
	cachedDrifts = 16 << 10
)
