package segment

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A Posting packs a row or a document with a count from 0 to 15.
type Posting uint32

const maxPosition = 1 << 28

// NewPosting packs a posting.
func NewPosting(position uint32, count int) Posting { return Posting(position<<4) | Posting(count) }

// Position is the row or the document.
func (p Posting) Position() uint32 { return uint32(p >> 4) }

// Count is how often the document has the term.
func (p Posting) Count() int { return int(p & 15) }

// Postings holds a list for each term, and is searched where it lies:
//
//	the lists, end to end
//	for each term, in order: the term (8 bytes) and the start of its list (4)
//	the number of terms (4)
//
// A list starts with a varint: four times its length, plus its form.
type Postings []byte

const (
	entrySize = 12
	// A list of rows is a bitmap if it has one in bitmapShare of them, which bounds
	// both the bytes for each posting and the time to read any list.
	bitmapShare = 64
	// A list of documents is counts if it has one in countsShare of them.
	countsShare = 4
)

// A form is how a list is laid out.
type form uint8

const (
	asSteps  form = iota // a varint for each posting, with its position as the step from the last
	asBitmap             // a bit for each row
	asCounts             // a byte for each document
	asBytes              // no postings, but [Labels]
)

func (p Postings) terms() int { return int(le.Uint32(p[len(p)-4:])) }

func (p Postings) holdsItsTable() bool {
	return len(p) >= 4 && uint(p.terms()) <= uint(len(p)-4)/entrySize
}

// entries returns the table of terms, which starts where the lists end.
func (p Postings) entries() []byte { return p[len(p)-4-entrySize*p.terms() : len(p)-4] }

func termAt(entries []byte, i int) Term { return Term(le.Uint64(entries[i*entrySize:])) }

func listStart(entries []byte, i int) int { return int(le.Uint32(entries[i*entrySize+8:])) }

func (p Postings) listAt(entries []byte, i int) List { return p.listFrom(listStart(entries, i)) }

func (p Postings) listFrom(start int) List {
	data := p[start:]
	head, size := binary.Uvarint(data)
	return List{data: data[size:], length: int(head >> 2), form: form(head & 3)}
}

// Find returns the list of a term, which is empty if there is none.
func (p Postings) Find(term Term) List {
	entries := p.entries()
	if at, found := search(entries, term); found {
		return p.listAt(entries, at)
	}
	return List{}
}

// search returns the place of a term among entries, or where it would be.
func search(entries []byte, term Term) (_ int, found bool) {
	low, high := 0, len(entries)/entrySize
	// Terms are hashes, so a term's value says about where it is. Halving takes over
	// after a few guesses, in case they were chosen to crowd together.
	least, most := Term(0), ^Term(0)
	for guesses := 0; low < high; guesses++ {
		at := (low + high) / 2
		if guesses < 6 {
			at = low + int(float64(term-least)/(float64(most-least)+1)*float64(high-low))
			at = min(at, high-1)
		}
		switch found := termAt(entries, at); {
		case found < term:
			low, least = at+1, found
		case found > term:
			high, most = at, found
		default:
			return at, true
		}
	}
	return low, false
}

// A List is the postings of one term, in order. The zero value is empty.
type List struct {
	data   []byte
	length int
	form   form
}

// Len counts the postings.
func (l List) Len() int { return l.length }

// First returns the first few postings of a list of documents.
func (l List) First(count int) List {
	l.length = min(l.length, count)
	return l
}

// Counts returns the count of each of a segment's documents, if the list is laid out so.
func (l List) Counts(s *Segment) (counts []byte, ok bool) {
	if l.form != asCounts {
		return nil, false
	}
	return l.data[:s.Len()], true
}

// AppendTo decodes the postings.
func (l List) AppendTo(postings []Posting) []Posting {
	start := len(postings)
	postings = slices.Grow(postings, min(l.length, 8*len(l.data)))
	if l.form == asCounts {
		for doc := 0; len(postings)-start < l.length; doc++ {
			if count := l.data[doc]; count > 0 {
				postings = append(postings, NewPosting(uint32(doc), int(count)))
			}
		}
		return postings
	}
	if l.form == asBitmap {
		for w := 0; len(postings)-start < l.length; w++ {
			for word := le.Uint64(l.data[8*w:]); word != 0; word &= word - 1 {
				postings = append(postings, NewPosting(uint32(64*w+bits.TrailingZeros64(word)), 0))
			}
		}
		return postings
	}
	postings = postings[:start+l.length]
	var last Posting
	data, at := l.data, 0
	for i := start; i < len(postings); i++ {
		// Whether a step has a second byte is not branched on, since that cannot be
		// predicted. The table of terms follows, so there is always a byte to read.
		first, second := Posting(data[at]), Posting(data[at+1])
		long := first >> 7
		step := first&0x7f | second<<7&-long
		if step < 1<<14 {
			at += 1 + int(long)
		} else {
			whole, size := binary.Uvarint(data[at:])
			step, at = Posting(whole), at+size
		}
		last = last&^15 + step
		postings[i] = last
	}
	return postings
}

// A postingsWriter takes lists in order of term.
type postingsWriter struct {
	positions      uint32
	dense          form // that of a long list
	lists, entries []byte
}

func (w *postingsWriter) begin(term Term, length int, chosen form) {
	w.entries = le.AppendUint32(le.AppendUint64(w.entries, uint64(term)), uint32(len(w.lists)))
	w.lists = binary.AppendUvarint(w.lists, uint64(length)<<2|uint64(chosen))
}

func (w *postingsWriter) add(term Term, postings []Posting) {
	if len(postings) == 0 {
		return
	}
	chosen, size, share := w.dense, w.positions, countsShare
	if chosen == asBitmap {
		size, share = (w.positions+63)/64*8, bitmapShare
	}
	if len(postings) < 8 || len(postings)*share < int(w.positions) {
		chosen, size = asSteps, 0
	}
	w.begin(term, len(postings), chosen)
	w.lists = append(w.lists, make([]byte, size)...)
	dense := w.lists[len(w.lists)-int(size):]
	var last Posting
	for _, p := range postings {
		switch chosen {
		case asBitmap:
			dense[p.Position()/8] |= 1 << (p.Position() % 8)
		case asCounts:
			dense[p.Position()] = byte(p.Count())
		default:
			w.lists, last = binary.AppendUvarint(w.lists, uint64(p-last&^15)), p
		}
	}
}

func (w *postingsWriter) finish() Postings {
	return le.AppendUint32(append(w.lists, w.entries...), uint32(len(w.entries)/entrySize))
}

type pair struct {
	term    Term
	posting Posting
}

func encodePairs(pairs []pair, w postingsWriter) Postings {
	slices.SortFunc(pairs, func(a, b pair) int {
		if a.term != b.term {
			return cmp.Compare(a.term, b.term)
		}
		return cmp.Compare(a.posting, b.posting)
	})
	var list []Posting
	for i, p := range pairs {
		if len(list) == 0 || list[len(list)-1].Position() != p.posting.Position() {
			list = append(list, p.posting)
		}
		if i+1 == len(pairs) || pairs[i+1].term != p.term {
			w.add(p.term, list)
			list = list[:0]
		}
	}
	return w.finish()
}
