package cardstore

import (
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
)

// Time.
const (
	// Lease is how long an instance, a withdrawal or a node record is passed on
	// after it was signed.
	Lease = 24 * time.Hour
	// MaxSkew is how far ahead a record may be dated, and how far two clocks may
	// differ and still be said to agree.
	MaxSkew = time.Hour

	// remembrance is how long a key's last word is kept after its lease.
	remembrance = 24 * time.Hour
	// retention is how long an expired record is served when nothing shows
	// whether its node is dead or only cut off.
	retention = 30 * 24 * time.Hour

	// endOfTime is the expiry of a record with no lease, in Unix seconds.
	endOfTime = 1 << 40
	// checkpointSettling is how long a checkpoint can be replaced. After that not
	// even its voter can, so a history cannot be rewritten along with its heads.
	checkpointSettling = 48 * time.Hour

	sweepInterval    = time.Second
	flushDelay       = 100 * time.Millisecond
	presenceInterval = time.Minute
	// recentContact is how long a lost node counts toward this one being cut off.
	recentContact = 24 * time.Hour
	lockTimeout   = time.Second
)

// Size.
const (
	// DefaultNamespaceQuota is what one namespace may hold in a node's cache.
	DefaultNamespaceQuota = 128 << 20
	// MaxLinks is the most links that a node record may list.
	MaxLinks = 1024
	// MaxBlobSize bounds a body, which deflating can make a little larger.
	MaxBlobSize      = maxBodySize + maxDeflateGrowth
	maxDeflateGrowth = 4096

	maxRecordSize    = 256 << 10
	maxSignatureSize = 1024
	maxBodySize      = agentcard.MaxSize + agentcard.MaxServedSize + 16
	maxLabelSize     = 255
	maxAddressSize   = 300
	maxRegionSize    = 63
	nodeSuffixSize   = 16

	// The quota counts what a record and an index entry cost in memory, so that
	// many tiny things cannot outweigh few large. The floor also lets a record be
	// renewed, or gain a link, in a namespace that is full.
	minRecordWeight = 2048
	termOverhead    = 32

	// maxPassedOver is how many dead nodes one withdrawal names.
	maxPassedOver = 256

	// loadBatch is how many stored records are verified together.
	loadBatch = 512

	// minCompaction is the least free space for which the file is rewritten.
	minCompaction = 1 << 20
)

// Lookups.
const (
	// MaxLimit is the most agents on one page.
	MaxLimit = 1000

	// textBatch is how many agents join the text index while other lookups wait.
	textBatch = 128

	// maxMatches is how many different cards of one agent are listed.
	maxMatches = 16

	defaultLimit    = 20
	maxFilterValues = 64
	// minWatchBacklog is how many changes any watcher may lag by. In a large
	// fleet it may lag by two for each agent, since a partition changes them all.
	minWatchBacklog = 4096
)

// A rollout's goal and progress travel to and from every node.
const (
	maxGoalSize = 1024
	// A node that lags names at most maxServed cards, and cuts their versions short.
	maxServed        = 3
	maxServedVersion = 40
)

// Explanations.
const (
	// maxRefusals bounds the refusals that are remembered, and maxPurges the agents
	// that revocations took away.
	maxRefusals        = 1024
	maxPurges          = 16 << 10
	maxRememberedClaim = 2048
	// refusalLife outlasts a few reconciles, each of which offers a record again.
	refusalLife = 15 * time.Minute

	// maxExplained is how many instances are described after the deciding one.
	maxExplained = 4
	maxQuoted    = 12
	maxNearNames = 3
	maxTypos     = 2
	minNamePart  = 4

	// driftBudget is how many bytes of cards one call compares for drift.
	driftBudget = 1 << 20
)

// How many version ranges are kept parsed, and how long one may be.
const cachedRanges, maxCachedRangeSize = 64, 64
