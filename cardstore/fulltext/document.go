package fulltext

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"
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

func newEntry(t Term, section, count int) entry {
	return entry(t)<<(sectionBits+countBits) | entry(section)<<countBits | entry(count)
}

func (e entry) term() Term   { return Term(e >> (sectionBits + countBits)) }
func (e entry) section() int { return int(e >> countBits & maxSection) }
func (e entry) count() int   { return int(e & maxCount) }

// A Document is analyzed text. It never changes.
type Document struct {
	entries []entry // sorted
	length  int
}

// NewDocument analyzes fields.
func NewDocument(fields iter.Seq[Field]) *Document {
	a := analyzers.Get().(*analyzer)
	defer analyzers.Put(a)
	d := new(Document)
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
	return d
}

// tally sorts the entries, and joins those of one term and section.
func (a *analyzer) tally() []entry {
	entries := a.entries
	slices.Sort(entries)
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

// Append appends the document to data, as [Query.Excerpt] reads it.
func (d *Document) Append(data []byte) []byte {
	data = binary.LittleEndian.AppendUint64(slices.Grow(data, 8+8*len(d.entries)), uint64(d.length))
	for _, e := range d.entries {
		data = binary.LittleEndian.AppendUint64(data, uint64(e))
	}
	return data
}

// Excerpt copies the query's terms, and no others, out of what [Document.Append] wrote. For
// this query the result matches and scores as the whole document does.
func (q *Query) Excerpt(data []byte) *Document {
	d := &Document{length: int(binary.LittleEndian.Uint64(data)), entries: make([]entry, 0, 4*len(q.entries))}
	count := len(data)/8 - 1
	at := func(i int) entry { return entry(binary.LittleEndian.Uint64(data[8+8*i:])) }
	for _, wanted := range q.entries {
		i := sort.Search(count, func(i int) bool { return at(i).term() >= wanted.term() })
		for ; i < count && at(i).term() == wanted.term(); i++ {
			d.entries = append(d.entries, at(i))
		}
	}
	return d
}

// Length counts the document's words, those of headings twice.
func (d *Document) Length() int { return d.length }

// Counts yields each term once, with its count over all sections, which stops at 15.
func (d *Document) Counts(yield func(Term, int) bool) {
	for rest := d.entries; len(rest) > 0; {
		entries := leading(rest, rest[0].term())
		if !yield(rest[0].term(), total(entries)) {
			return
		}
		rest = rest[len(entries):]
	}
}

// find returns the entries of a term.
func (d *Document) find(t Term) []entry {
	entries := d.entries
	at, _ := slices.BinarySearch(entries, newEntry(t, 0, 0))
	return leading(entries[at:], t)
}

func leading(entries []entry, t Term) []entry {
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
