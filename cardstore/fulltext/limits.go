package fulltext

// Queries.
const (
	maxQuerySize  = 4096
	maxQueryTerms = 256
)

// The widths of what an entry packs.
const (
	termBits    = 48
	sectionBits = 12
	countBits   = 4

	// maxCount is where counting a term stops. By then BM25 has given it over
	// nine tenths of all that it can.
	maxCount = 1<<countBits - 1
	// maxSection is the last section that can be told from the others.
	maxSection = 1<<sectionBits - 1
)

const (
	// maxStemmedSize spares the stemmer what is no English word.
	maxStemmedSize = 40
	stemCacheSize  = 1 << 13
)
