package fulltext

import (
	"iter"
	"sync"
)

// An ID is a document's place in an index. IDs are dense: they count from 0,
// and those of removed documents are used again.
type ID uint32

// An Index finds the documents that have a term. The zero value is empty. Any
// number of goroutines may read it while none changes it.
type Index struct {
	segments          []*segment
	free              []ID
	documents, length int
}

// Add indexes a document, at a cost that does not grow with the index.
func (x *Index) Add(d *Document) ID {
	id := ID(x.documents)
	if last := len(x.free) - 1; last >= 0 {
		id, x.free = x.free[last], x.free[:last]
	} else if id%segmentSize == 0 {
		x.segments = append(x.segments, newSegment())
	}
	x.segments[id/segmentSize].add(int(id%segmentSize), d)
	x.documents++
	x.length += d.length()
	return id
}

// Remove takes out the document to which [Index.Add] gave id.
func (x *Index) Remove(id ID, d *Document) {
	x.segments[id/segmentSize].remove(int(id%segmentSize), d)
	x.free = append(x.free, id)
	x.documents--
	x.length -= d.length()
}

var accumulators = sync.Pool{New: func() any { return new([segmentSize]float32) }}

// Scores yields what [Ranking.Score] gives each document, in runs of consecutive
// IDs with the first of them. It skips runs with no match, and a run is valid
// only until the next. A caller's loop over a run is several times faster than
// a call for each match.
func (x *Index) Scores(r *Ranking) iter.Seq2[ID, []float32] {
	return func(yield func(ID, []float32) bool) {
		scores := accumulators.Get().(*[segmentSize]float32)
		defer accumulators.Put(scores)
		for i, s := range x.segments {
			if !s.score(r, scores) {
				continue
			}
			run := scores[:s.used]
			more := yield(ID(i*segmentSize), run)
			if clear(run); !more {
				return
			}
		}
	}
}
