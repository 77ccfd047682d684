// Package segment is an immutable inverted index over a set of documents, laid out
// in flat bytes, so that it is stored as it is and gives the collector nothing to walk.
//
// Documents are in order of id. Each has a run of rows: one for each of its skills,
// and then its own. A filter is evaluated on rows, so that two terms can be held to
// one skill, and text is indexed by document. A change makes a new, small segment,
// and [Merge] keeps their number low.
package segment

import (
	"cmp"
	"encoding/binary"
	"errors"
	"iter"
	"math/bits"
	"slices"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A Field says what a term is a value of. It is below 16.
type Field uint8

// A Term stands for a value of a field by 60 bits of its hash. Terms of two fields
// never collide, so no chosen tag can pass for a namespace.
type Term uint64

// TermOf returns the term of a value.
func TermOf(field Field, value string) Term { return Term(xxhash.Sum64String(value)&^15) | Term(field) }

// A Value is one whose text is kept, for a filter that tests it and does not name it.
type Value struct {
	Term Term
	Text string
}

// A Doc is a document to index.
type Doc struct {
	ID, Version string
	// Profile tells documents of one id apart.
	Profile uint64
	// Rows has the terms of each skill, and last those of the document itself.
	Rows   [][]Term
	Values []Value
	// Labels are those values of [LabelField] in its rows that are to be listed. None is empty.
	Labels []string
	// Text yields each term of the text once, with a count from 1 to 15.
	Text   iter.Seq2[Term, int]
	Length int
}

// A Segment is the documents and the index of their rows. The index of their text is
// several times larger, and is handed around apart, as [Postings].
type Segment struct {
	docs    []doc
	lengths []uint32 // by document, and apart, since a search reads most of them
	names   string   // each document's id, and then its version
	values  []Value
	rows    Postings

	// The rest is derived, and is not stored.
	bloom  bloomFilter
	ends   []uint64 // a bit at the last row of each document
	before []uint32 // for each word of ends, the documents that end before it
}

// A doc is a document as it is stored.
type doc struct {
	Profile                    uint64
	IDEnd, VersionEnd, LastRow uint32
}

const docSize = 24

// Build indexes documents. It returns the segment and the index of their text.
func Build(docs []Doc) (*Segment, Postings) {
	slices.SortFunc(docs, func(a, b Doc) int { return strings.Compare(a.ID, b.ID) })
	var b builder
	var labels []string
	words := 0
	for _, d := range docs {
		words += min(d.Length, 512) // A long text repeats its words.
	}
	rows, text := make([]pair, 0, 32*len(docs)), make([]pair, 0, words)
	for n, d := range docs {
		for i, terms := range d.Rows {
			for _, term := range terms {
				rows = append(rows, pair{term, NewPosting(b.rows+uint32(i), 0)})
			}
		}
		for term, count := range d.Text {
			text = append(text, pair{term, NewPosting(uint32(n), count)})
		}
		b.add(d.ID, d.Version, d.Profile, uint32(len(d.Rows)), uint32(d.Length))
		b.values, labels = append(b.values, d.Values...), append(labels, d.Labels...)
	}
	s, w := b.finish(encodePairs(rows, b.rowsWriter())), b.textWriter()
	w.addLabels(s, labels)
	return s, encodePairs(text, w)
}

type builder struct {
	docs    []doc
	lengths []uint32
	names   strings.Builder
	values  []Value
	rows    uint32
}

func (b *builder) add(id, version string, profile uint64, rows, length uint32) {
	b.names.WriteString(id)
	b.names.WriteString(version)
	b.rows += rows
	end := uint32(b.names.Len())
	b.docs = append(b.docs, doc{profile, end - uint32(len(version)), end, b.rows - 1})
	b.lengths = append(b.lengths, length)
}

func (b *builder) rowsWriter() postingsWriter {
	return postingsWriter{positions: b.rows, dense: asBitmap}
}

func (b *builder) textWriter() postingsWriter {
	return postingsWriter{positions: uint32(len(b.docs)), dense: asCounts}
}

func (b *builder) finish(rows Postings) *Segment {
	slices.SortFunc(b.values, func(a, b Value) int { return cmp.Or(cmp.Compare(a.Term&15, b.Term&15), cmp.Compare(a.Term, b.Term)) })
	values := slices.DeleteFunc(slices.Compact(b.values), func(v Value) bool { return rows.Find(v.Term).Len() == 0 })
	s := &Segment{docs: slices.Clone(b.docs), lengths: slices.Clone(b.lengths), names: strings.Clone(b.names.String()), values: slices.Clone(values), rows: slices.Clone(rows)}
	s.derive()
	return s
}

func (s *Segment) derive() {
	s.bloom = newBloomFilter(s.rows)
	words := (s.Rows() + 63) / 64
	s.ends, s.before = make([]uint64, words), make([]uint32, words)
	for _, d := range s.docs {
		s.ends[d.LastRow/64] |= 1 << (d.LastRow % 64)
	}
	for w := 1; w < words; w++ {
		s.before[w] = s.before[w-1] + uint32(bits.OnesCount64(s.ends[w-1]))
	}
}

// Len counts the documents.
func (s *Segment) Len() int { return len(s.docs) }

// Rows counts the rows.
func (s *Segment) Rows() int {
	if len(s.docs) == 0 {
		return 0
	}
	return int(s.docs[len(s.docs)-1].LastRow) + 1
}

// ID returns a document's id.
func (s *Segment) ID(n uint32) string {
	var start uint32
	if n > 0 {
		start = s.docs[n-1].VersionEnd
	}
	return s.names[start:s.docs[n].IDEnd]
}

// Version returns a document's version.
func (s *Segment) Version(n uint32) string { return s.names[s.docs[n].IDEnd:s.docs[n].VersionEnd] }

// Profile returns a document's profile.
func (s *Segment) Profile(n uint32) uint64 { return s.docs[n].Profile }

// Lengths returns the length of each document's text. The caller must not change them.
func (s *Segment) Lengths() []uint32 { return s.lengths }

// Row returns a document's own row, which is its last.
func (s *Segment) Row(n uint32) uint32 { return s.docs[n].LastRow }

// Doc returns the document that a row belongs to.
func (s *Segment) Doc(row uint32) uint32 {
	return s.before[row/64] + uint32(bits.OnesCount64(s.ends[row/64]&(1<<(row%64)-1)))
}

func (s *Segment) firstRow(n uint32) uint32 {
	if n == 0 {
		return 0
	}
	return s.docs[n-1].LastRow + 1
}

// Seek returns the first document whose id is at least id, or Len.
func (s *Segment) Seek(id string) uint32 {
	return uint32(sort.Search(len(s.docs), func(n int) bool { return s.ID(uint32(n)) >= id }))
}

// MayHaveAll is true if each term is in some row, and seldom otherwise. It is much quicker than [Segment.Find].
func (s *Segment) MayHaveAll(terms []Term) bool {
	for _, term := range terms {
		if !s.bloom.mayHave(term) {
			return false
		}
	}
	return true
}

// Find returns the rows that have a term.
func (s *Segment) Find(term Term) List { return s.rows.Find(term) }

// Values returns the values of a field that some row has. The caller must not change them.
func (s *Segment) Values(field Field) []Value {
	from := func(field Field) int {
		return sort.Search(len(s.values), func(i int) bool { return Field(s.values[i].Term&15) >= field })
	}
	return s.values[from(field):from(field+1)]
}

// Size is about the bytes that the segment takes.
func (s *Segment) Size() int { return docSize*len(s.docs) + len(s.names) + len(s.rows) }

// Encode returns the segment as [Decode] reads it.
func (s *Segment) Encode() []byte {
	data := make([]byte, 0, s.Size()+64*len(s.values)+16)
	for _, count := range []int{len(s.docs), len(s.names), len(s.rows), len(s.values)} {
		data = le.AppendUint32(data, uint32(count))
	}
	for i, d := range s.docs {
		data = le.AppendUint64(data, d.Profile)
		for _, n := range []uint32{d.IDEnd, d.VersionEnd, d.LastRow, s.lengths[i]} {
			data = le.AppendUint32(data, n)
		}
	}
	data = append(append(data, s.names...), s.rows...)
	for _, v := range s.values {
		data = append(le.AppendUint32(le.AppendUint64(data, uint64(v.Term)), uint32(len(v.Text))), v.Text...)
	}
	return data
}

var (
	le           = binary.LittleEndian
	errMalformed = errors.New("a segment of the index is malformed")
)

// Decode copies a segment out of data.
func Decode(data []byte) (*Segment, error) {
	if len(data) < 16 {
		return nil, errMalformed
	}
	count := func(at int) int64 { return int64(le.Uint32(data[at:])) }
	docs, names, rows, values := count(0), count(4), count(8), count(12)
	if data = data[16:]; int64(len(data)) < docSize*docs+names+rows+12*values {
		return nil, errMalformed
	}
	s := &Segment{docs: make([]doc, docs), lengths: make([]uint32, docs), values: make([]Value, values)}
	var last doc
	for n := range s.docs {
		d := doc{le.Uint64(data), le.Uint32(data[8:]), le.Uint32(data[12:]), le.Uint32(data[16:])}
		if d.IDEnd < last.VersionEnd || d.VersionEnd < d.IDEnd || int64(d.VersionEnd) > names || n > 0 && d.LastRow <= last.LastRow || d.LastRow >= maxPosition {
			return nil, errMalformed
		}
		s.docs[n], s.lengths[n], last, data = d, le.Uint32(data[20:]), d, data[docSize:]
	}
	s.names, s.rows, data = string(data[:names]), slices.Clone(data[names:][:rows]), data[names+rows:]
	for i := range s.values {
		if len(data) < 12 || int64(len(data))-12 < count(8) {
			return nil, errMalformed
		}
		end := 12 + int(le.Uint32(data[8:]))
		s.values[i], data = Value{Term(le.Uint64(data)), string(data[12:end])}, data[end:]
	}
	if !s.rows.holdsItsTable() {
		return nil, errMalformed
	}
	s.derive()
	return s, nil
}
