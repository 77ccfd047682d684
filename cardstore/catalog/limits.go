package catalog

// Lookups.
const (
	// MaxLimit is the most agents on one page.
	MaxLimit = 1000

	defaultLimit    = 20
	maxFilterValues = 64
	// maxSimilar is how many agents with a similar name are considered, and
	// similarPostings about how many postings are read to choose them.
	maxSimilar      = 32
	similarPostings = 4096
)

// Caches of what filters name. Each part has its own but for the first.
const (
	cachedRanges     = 64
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
