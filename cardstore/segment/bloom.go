package segment

import "math/bits"

// bloomBitsPerTerm lets about one absent term in fifty through.
const bloomBitsPerTerm = 10

// A bloomFilter rules out most terms that a segment lacks. A rare term is missing from nearly
// every segment, and searching each one's table for it would miss the processor's cache
// several times. The filter is a tenth of that table, and a term's bits share one word.
type bloomFilter []uint64

func newBloomFilter(p Postings) bloomFilter {
	entries := p.entries()
	f := make(bloomFilter, p.terms()*bloomBitsPerTerm/64+1)
	for i := range p.terms() {
		word, mask := f.place(termAt(entries, i))
		f[word] |= mask
	}
	return f
}

// place needs no hashing, since a term is a hash above its field's four bits.
func (f bloomFilter) place(term Term) (word, mask uint64) {
	word, _ = bits.Mul64(uint64(term), uint64(len(f)))
	return word, 1<<(term>>4%64) | 1<<(term>>10%64) | 1<<(term>>16%64) | 1<<(term>>22%64)
}

func (f bloomFilter) mayHave(term Term) bool {
	word, mask := f.place(term)
	return f[word]&mask == mask
}
