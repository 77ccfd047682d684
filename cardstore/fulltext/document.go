package fulltext

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"slices"
	"sync"
)

// A Field is a piece of a document's text.
type Field struct {
	Text string
	// Section numbers the part of the document that [Ranking.Sections] reports
	// for it. Section 0 is never reported, nor is any past 4,095.
	Section int
	// Heading makes each word count twice, as BM25F does for a title.
	Heading bool
	// Keywords is for text that is often written in lower case, such as a tag. In it
	// a stop word may be an acronym, so that IT finds it-support.
	Keywords bool
}

// An entry packs a term, a section and how often the one occurs in the other.
// Entries sort in that order.
type entry uint64

func newEntry(t term, section, count int) entry {
	return entry(t)<<(sectionBits+countBits) | entry(section)<<countBits | entry(count)
}

func (e entry) term() term   { return term(e >> (sectionBits + countBits)) }
func (e entry) section() int { return int(e >> countBits & maxSection) }
func (e entry) count() int   { return int(e & maxCount) }

// A Document is text that is analyzed when it is first used. It is safe for
// concurrent use.
type Document struct {
	fields   iter.Seq[Field]
	once     sync.Once
	analysis *analysis
}

type analysis struct {
	entries []entry // sorted
	length  int
	sum     Sum
}

// A Sum is the same for documents that every query scores alike.
type Sum [16]byte

// NewDocument makes a document of fields, which must be the same each time that
// they are read.
func NewDocument(fields iter.Seq[Field]) *Document { return &Document{fields: fields} }

// Prepare analyzes the document now, for a caller that will use it under a lock.
func (d *Document) Prepare() { d.analyzed() }

func (d *Document) analyzed() *analysis {
	d.once.Do(func() { d.analysis = analyzeFields(d.fields) })
	return d.analysis
}

func analyzeFields(fields iter.Seq[Field]) *analysis {
	a := analyzers.Get().(*analyzer)
	defer analyzers.Put(a)
	d := new(analysis)
	a.entries = a.entries[:0]
	for field := range fields {
		section, count := field.Section, 1
		if section < 0 || section > maxSection {
			section = 0
		}
		if field.Heading {
			count = 2
		}
		how := asDocument
		if field.Keywords {
			how = asKeywords
		}
		terms, length := a.analyze(field.Text, how)
		for _, t := range terms {
			a.entries = append(a.entries, newEntry(t, section, count))
		}
		d.length += length * count
	}
	d.entries = slices.Clone(a.tally())
	a.encoded = binary.BigEndian.AppendUint64(a.encoded[:0], uint64(d.length))
	for _, e := range d.entries {
		a.encoded = binary.BigEndian.AppendUint64(a.encoded, uint64(e))
	}
	sum := sha256.Sum256(a.encoded)
	d.sum = Sum(sum[:])
	return d
}

// sort returns the entries in order. Terms are hashes, so dealing them out by
// their first byte leaves little to compare.
func (a *analyzer) sort() []entry {
	const piles, shift = 256, 56
	if len(a.entries) < piles/4 {
		slices.Sort(a.entries)
		return a.entries
	}
	var next [piles]int // where each pile's next entry goes
	for _, e := range a.entries {
		next[e>>shift]++
	}
	start := 0
	for pile, size := range next {
		next[pile], start = start, start+size
	}
	a.sorted = append(a.sorted[:0], a.entries...)
	for _, e := range a.entries {
		a.sorted[next[e>>shift]] = e
		next[e>>shift]++
	}
	start = 0
	for _, end := range next {
		if end-start > 1 {
			slices.Sort(a.sorted[start:end])
		}
		start = end
	}
	return a.sorted
}

// tally sorts the entries, and joins those of one term and section.
func (a *analyzer) tally() []entry {
	entries := a.sort()
	joined := entries[:0]
	for _, e := range entries {
		if last := len(joined) - 1; last >= 0 && joined[last]>>countBits == e>>countBits {
			joined[last] = newEntry(e.term(), e.section(), min(maxCount, joined[last].count()+e.count()))
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

// Sum identifies the document by its content.
func (d *Document) Sum() Sum { return d.analyzed().sum }

func (d *Document) length() int { return d.analyzed().length }

// counts yields each term once, with its count over all sections.
func (d *Document) counts(yield func(term, int) bool) {
	for rest := d.analyzed().entries; len(rest) > 0; {
		entries := leading(rest, rest[0].term())
		if !yield(rest[0].term(), total(entries)) {
			return
		}
		rest = rest[len(entries):]
	}
}

// find returns the entries of a term.
func (d *Document) find(t term) []entry {
	entries := d.analyzed().entries
	at, _ := slices.BinarySearch(entries, newEntry(t, 0, 0))
	return leading(entries[at:], t)
}

func leading(entries []entry, t term) []entry {
	end := 0
	for end < len(entries) && entries[end].term() == t {
		end++
	}
	return entries[:end]
}

func total(entries []entry) (count int) {
	for _, e := range entries {
		count += e.count()
	}
	return min(count, maxCount)
}
