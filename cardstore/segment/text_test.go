package segment_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore/segment"
)

func TestAChangedByteNeverChangesWhatATextFinds(t *testing.T) {
	const words = 400
	word := func(n int) segment.Term { return segment.TermOf(0, fmt.Sprint(n)) }
	docs := make([]segment.Doc, 200)
	for i := range docs {
		docs[i] = segment.Doc{ID: fmt.Sprint(i), Rows: [][]segment.Term{nil}, Text: func(yield func(segment.Term, int) bool) {
			for n := 1; n < words; n++ {
				if (i+1)%n == 0 && !yield(word(n), 1+i%15) {
					return
				}
			}
		}}
	}
	_, sound := segment.Build(docs)
	text := segment.Text{Stored: slices.Clone(sound), Sums: sound.Sums()}
	find := func(term segment.Term) (postings []segment.Posting, refused bool) {
		defer func() { refused = recover() != nil }()
		if got, want := text.Len(term), sound.Find(term).Len(); got != want {
			t.Errorf("a list of %d postings is said to have %d", want, got)
		}
		return text.Find(term).AppendTo(nil), false
	}
	answered := 0
	for at := range sound {
		text.Stored[at] ^= 1 << (at % 8)
		for n := at % 7; n < words; n += 7 {
			got, refused := find(word(n))
			if refused {
				continue
			}
			answered++
			if want := sound.Find(word(n)).AppendTo(nil); !slices.Equal(got, want) {
				t.Fatalf("with byte %d changed, word %d has %v, want %v", at, n, got, want)
			}
		}
		text.Stored[at] = sound[at]
	}
	if answered == 0 {
		t.Error("every read was refused, though most touch no changed block")
	}
}
