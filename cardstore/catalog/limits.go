package catalog

import (
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// Lookups.
const (
	// MaxLimit is the most agents on one page.
	MaxLimit = 1000
	// MaxTagSize is that of the longest tag that is listed, in bytes. A filter finds a longer one too.
	MaxTagSize = 256

	// maxRankedTags is how many of the commonest tags are kept in order. Each later page takes a pass over all.
	maxRankedTags = 10*MaxLimit + 1
	// A ranking is revised if the tags that have changed are at most minRevisedTags plus one in revisedShare of all.
	minRevisedTags  = 256
	revisedShare    = 16
	defaultTagLimit = 100
	defaultLimit    = 20
	maxFilterValues = 64
	// maxSimilar is how many agents with a similar name are considered, and
	// similarPostings about how many postings are read to choose them.
	maxSimilar      = 32
	similarPostings = 4096
)

// Caches of what filters name. Each part has its own but for the first two.
const (
	cachedRanges     = 64
	cachedRankings   = 4
	cachedValueTests = 16
	cachedRegionSets = 4
	maxCachedKeySize = 256
)

// A part weighs as much as its rows, or its text at textPerRow bytes a row.
const (
	// maxPartWeight bounds the time and the memory of one merge.
	maxPartWeight = 64 << 10
	textPerRow    = 128
	// smallPartWeight is the weight below which any two parts are merged.
	smallPartWeight = 64
)

// Agents that have left.
const (
	// An agent whose node stopped is expected back, and is reported for as long as the
	// record of a killed one lasts. One that somebody withdrew is probably retired.
	stoppedDepartureLife   = record.Lease
	withdrawnDepartureLife = time.Hour
	// maxDepartureWeight is for each namespace. An agent weighs its served card and
	// departureOverhead, so it holds the 10,000 usual cards that one node may publish.
	maxDepartureWeight = 32 << 20
	departureOverhead  = 1 << 10
)
