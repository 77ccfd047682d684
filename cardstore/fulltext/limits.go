package fulltext

// Queries.
const (
	maxQuerySize  = 4096
	maxQueryTerms = 256
)

// The widths of what an entry and a posting pack.
const (
	termBits    = 48
	sectionBits = 12
	countBits   = 4
	placeBits   = 16 - countBits

	// maxCount is where counting a term stops. By then BM25 has given it over
	// nine tenths of all that it can.
	maxCount = 1<<countBits - 1
	// maxSection is the last section that can be told from the others.
	maxSection = 1<<sectionBits - 1
	// segmentSize bounds the work of one change, and keeps a search's running
	// scores within the processor's first cache.
	segmentSize = 1 << placeBits
)

const (
	// entryWeight is about what one entry costs in a document and an index.
	entryWeight = 16
	// recentWords is how many words are remembered in weighing a document.
	recentWords = 256
	// maxStemmedSize spares the stemmer what is no English word.
	maxStemmedSize = 40
	stemCacheSize  = 1 << 13
)
