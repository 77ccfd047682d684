package segment

import (
	"iter"
	"math/bits"
	"slices"
)

// A Bitmap has a bit for each row of a segment.
type Bitmap []uint64

// NewBitmap returns one with no bit set.
func (s *Segment) NewBitmap() Bitmap { return make(Bitmap, len(s.ends)) }

// Has reports whether a row's bit is set.
func (b Bitmap) Has(row uint32) bool { return b[row/64]>>(row%64)&1 == 1 }

// Set sets or clears a row's bit.
func (b Bitmap) Set(row uint32, on bool) {
	if on {
		b[row/64] |= 1 << (row % 64)
	} else {
		b[row/64] &^= 1 << (row % 64)
	}
}

// AppendTo appends the bitmap's length and its words.
func (b Bitmap) AppendTo(data []byte) []byte {
	data = le.AppendUint32(data, uint32(len(b)))
	for _, word := range b {
		data = le.AppendUint64(data, word)
	}
	return data
}

// Add sets the bits of a list's rows.
func (b Bitmap) Add(l List) {
	if l.form == asBitmap {
		for w := range b {
			b[w] |= le.Uint64(l.data[8*w:])
		}
		return
	}
	for _, p := range l.AppendTo(nil) {
		b.Set(p.Position(), true)
	}
}

// A RowSet is the rows that have met a filter so far. It works only on the words from
// its first row to its last, so a rare term costs the same in a segment of any size.
type RowSet struct {
	segment   *Segment
	words     Bitmap // meaningless outside the span
	low, high int    // the span
	postings  []Posting
}

// Fill makes the set every row of a segment.
func (r *RowSet) Fill(s *Segment) { r.fill(s, 0, len(s.ends)) }

// FillAround makes the set the rows of a document, and some of its neighbours'.
func (r *RowSet) FillAround(s *Segment, doc uint32) {
	r.fill(s, int(s.firstRow(doc)/64), int(s.Row(doc)/64)+1)
}

func (r *RowSet) fill(s *Segment, low, high int) {
	r.reset(s, low, high)
	for w := low; w < high; w++ {
		r.words[w] = ^uint64(0)
	}
}

// Load makes the set the rows of one of a segment's lists, which is not empty.
func (r *RowSet) Load(s *Segment, l List) {
	if l.form == asBitmap {
		r.Fill(s)
		r.And(l)
		return
	}
	r.postings = l.AppendTo(r.postings[:0])
	r.reset(s, int(r.postings[0].Position()/64), int(r.postings[len(r.postings)-1].Position()/64)+1)
	clear(r.words[r.low:r.high])
	for _, p := range r.postings {
		r.words.Set(p.Position(), true)
	}
}

func (r *RowSet) reset(s *Segment, low, high int) {
	r.segment, r.words, r.low, r.high = s, slices.Grow(r.words[:0], len(s.ends))[:len(s.ends)], low, high
}

// Empty reports whether the set has no row.
func (r *RowSet) Empty() bool {
	for r.low < r.high && r.words[r.low] == 0 {
		r.low++
	}
	for r.low < r.high && r.words[r.high-1] == 0 {
		r.high--
	}
	return r.low == r.high
}

// And keeps the rows that are in a list.
func (r *RowSet) And(l List) {
	words := r.words[r.low:r.high]
	if l.form == asBitmap {
		data := l.data[8*r.low : 8*r.high]
		for w := range words {
			words[w] &= le.Uint64(data[8*w:])
		}
		return
	}
	r.postings = l.AppendTo(r.postings[:0])
	rest := r.postings
	for len(rest) > 0 && int(rest[0].Position()/64) < r.low {
		rest = rest[1:]
	}
	for w := range words {
		var mask uint64
		for ; len(rest) > 0 && int(rest[0].Position()/64) == r.low+w; rest = rest[1:] {
			mask |= 1 << (rest[0].Position() % 64)
		}
		words[w] &= mask
	}
}

// AndAny keeps the rows that are in any of the bitmaps.
func (r *RowSet) AndAny(bitmaps ...Bitmap) {
	words := r.words[r.low:r.high]
	if len(bitmaps) == 1 {
		for w, mask := range bitmaps[0][r.low:r.high] {
			words[w] &= mask
		}
		return
	}
	for w, word := range words {
		if word == 0 {
			continue
		}
		var mask uint64
		for _, b := range bitmaps {
			mask |= b[r.low+w]
		}
		words[w] = word & mask
	}
}

// ToDocs replaces the rows of skills with the own rows of their documents.
//
// Adding a one to every skill's row makes any that is set carry, through the rest of
// its document's skills, into the document's own row.
func (r *RowSet) ToDocs() {
	var carry uint64
	w := r.low
	for ends := r.segment.ends; w < r.high || carry != 0; w++ {
		var skills, sum uint64
		if w < r.high {
			skills = r.words[w] &^ ends[w]
		}
		sum, carry = bits.Add64(skills, ^ends[w], carry)
		r.words[w] = sum & ends[w]
	}
	r.high = w
}

// Has reports whether the set has a row.
func (r *RowSet) Has(row uint32) bool {
	w := int(row / 64)
	return r.low <= w && w < r.high && r.words.Has(row)
}

// Remove takes out a row that the set has.
func (r *RowSet) Remove(row uint32) { r.words.Set(row, false) }

// Bitmap returns a copy of the set.
func (r *RowSet) Bitmap() Bitmap {
	b := r.segment.NewBitmap()
	copy(b[r.low:], r.words[r.low:r.high])
	return b
}

// Len counts the rows.
func (r *RowSet) Len() (count int) {
	for _, word := range r.words[r.low:r.high] {
		count += bits.OnesCount64(word)
	}
	return count
}

// Among yields, in order, the set's rows from one on that are in a bitmap, or all of
// them if that is nil.
func (r *RowSet) Among(b Bitmap, from uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for w := max(r.low, int(from/64)); w < r.high; w++ {
			word := r.words[w]
			if b != nil {
				word &= b[w]
			}
			for ; word != 0; word &= word - 1 {
				if row := uint32(64*w + bits.TrailingZeros64(word)); row >= from && !yield(row) {
					return
				}
			}
		}
	}
}
