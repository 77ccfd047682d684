package segment_test

import (
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/a2a-node/a2a-node/cardstore/segment"
)

// TestMain seeds the property tests. The command line can still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

const vocabulary = 40

func term(n int) segment.Term { return segment.TermOf(1, fmt.Sprint(n)) }

// drawDocs draws documents of which some have more skills than a word has bits. Low terms
// are common, so both forms of list occur.
func drawDocs(t *rapid.T, side int) (docs []segment.Doc) {
	terms := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, vocabulary), term), 0, 3)
	for n := range rapid.IntRange(1, 80).Draw(t, "documents") {
		rows := rapid.SampledFrom([]int{1, 2, 3, 5, 70}).Draw(t, "rows")
		text := rapid.MapOfN(rapid.Map(rapid.IntRange(0, vocabulary), term), rapid.IntRange(1, 15), 0, 4).Draw(t, "text")
		docs = append(docs, segment.Doc{
			ID: fmt.Sprint("ns/", n*7%80, "-", side), Version: fmt.Sprint(n), Profile: uint64(n), Length: n,
			Rows: rapid.SliceOfN(terms, rows, rows).Draw(t, "terms"), Text: maps.All(text),
		})
	}
	return docs
}

func TestTwoTermsAreHeldToOneSkill(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		docs := drawDocs(t, 0)
		s, _ := segment.Build(docs)
		a, b := term(rapid.IntRange(0, vocabulary).Draw(t, "a")), term(rapid.IntRange(0, 3).Draw(t, "b"))
		var want, got []string
		for _, d := range docs {
			if slices.ContainsFunc(d.Rows[:len(d.Rows)-1], func(row []segment.Term) bool { return slices.Contains(row, a) && slices.Contains(row, b) }) {
				want = append(want, d.ID)
			}
		}
		if s.Find(a).Len() > 0 {
			var rows segment.RowSet
			rows.Load(s, s.Find(a))
			rows.And(s.Find(b))
			rows.ToDocs()
			for row := range rows.Among(nil, 0) {
				got = append(got, s.ID(s.Doc(row)))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAMergeIsWhatBuildingFromItsDocumentsGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sources [2]segment.Source
		var kept []segment.Doc
		for side := range sources {
			docs := drawDocs(t, side)
			s, text := segment.Build(docs)
			sources[side] = segment.Source{Segment: s, Text: text, Moved: make([]uint32, len(docs))}
			for n, d := range docs {
				if n > 0 && rapid.Bool().Draw(t, "dropped") {
					sources[side].Moved[n] = segment.Dropped
				} else {
					kept = append(kept, d)
				}
			}
		}
		merged, text := segment.Merge(sources)
		built, builtText := segment.Build(kept)
		if !slices.Equal(merged.Encode(), built.Encode()) || !slices.Equal(text, builtText) {
			t.Fatal("the merged segment differs from the built one")
		}
		for _, source := range sources {
			for n, to := range source.Moved {
				if to != segment.Dropped && merged.ID(to) != source.Segment.ID(uint32(n)) {
					t.Fatalf("%s is said to have moved to %s", source.Segment.ID(uint32(n)), merged.ID(to))
				}
			}
		}
	})
}

func TestASegmentRulesOutMostAbsentTermsAndNoneThatItHas(t *testing.T) {
	const absent = 10_000
	for _, count := range []int{0, 1, 7, 5000} {
		var terms []segment.Term
		for n := range count {
			terms = append(terms, term(n))
		}
		built, _ := segment.Build([]segment.Doc{{ID: "ns/a", Rows: [][]segment.Term{terms}, Text: maps.All(map[segment.Term]int{})}})
		decoded, err := segment.Decode(built.Encode())
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range []*segment.Segment{built, decoded} {
			passed := 0
			for n := range absent {
				if s.MayHaveAll(append(terms[:min(1, count):min(1, count)], term(count+n))) {
					passed++
				}
			}
			if !s.MayHaveAll(terms) || passed > absent*3/100 {
				t.Errorf("with %d terms: all of them pass: %t, and so do %d of %d others", count, s.MayHaveAll(terms), passed, absent)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	value := segment.Value{Term: term(1), Text: "1"}
	s, _ := segment.Build([]segment.Doc{{
		ID: "ns/a", Version: "1", Rows: [][]segment.Term{{term(0)}, {value.Term}}, Values: []segment.Value{value}, Text: maps.All(map[segment.Term]int{}),
	}})
	f.Add(s.Encode())
	f.Add([]byte(strings.Repeat("\xff", 16)))
	f.Add(make([]byte, 16))
	f.Add([]byte("\x00\x00\x00\x00\x00\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00\x00" + "\x01\x00\x00\x00")) // a term with no entry
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := segment.Decode(data)
		if err != nil {
			return
		}
		for n := range uint32(s.Len()) {
			if _ = s.ID(n) + s.Version(n); s.Doc(s.Row(n)) != n {
				t.Errorf("document %d does not own its row", n)
			}
		}
		if again, err := segment.Decode(s.Encode()); err != nil || !reflect.DeepEqual(again.Encode(), s.Encode()) {
			t.Errorf("it is not read again as it was: %v", err)
		}
	})
}
