package fulltext

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestScoreIsThatOfBM25(t *testing.T) {
	var x Index
	d := document("fraud fraud loan")
	for _, d := range []*Document{d, document("loan"), document("tax tax")} {
		x.Add(d)
	}
	damping := 1.2 * (0.25 + 0.75*3/2)
	want := math.Log(1+2.5/1.5)*2*2.2/(2+damping) + math.Log(1+1.5/2.5)*2.2/(1+damping)
	if got := x.Rank(query(t, "fraud loan")).Score(d); math.Abs(float64(got)-want) > 1e-5 {
		t.Errorf("the score is %v, want %v", got, want)
	}
}

func TestScoresDependOnlyOnWhatIsHeld(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	words := func() string {
		return fmt.Sprint(random.IntN(3), random.IntN(50), random.IntN(5000), strings.Repeat(" 1", random.IntN(20)))
	}
	var churned, fresh Index
	held := make(map[ID]*Document)
	for range 4 * segmentSize {
		d := document(words(), words())
		held[churned.Add(d)] = d
		if id := ID(random.IntN(2 * len(held))); held[id] != nil {
			churned.Remove(id, held[id])
			delete(held, id)
		}
	}
	for _, d := range held {
		fresh.Add(d)
	}
	for range 10 {
		q := query(t, words())
		got, want, ranking := make(map[ID]float32), make(map[ID]float32), fresh.Rank(q)
		for first, scores := range churned.Scores(churned.Rank(q)) {
			for i, score := range scores {
				if score > 0 {
					got[first+ID(i)] = score
				}
			}
		}
		for id, d := range held {
			if q.Matches(d) {
				want[id] = ranking.Score(d)
			}
		}
		if len(want) == 0 || !maps.Equal(got, want) {
			t.Fatalf("the index scored %d documents, and not as the %d that match are scored alone", len(got), len(want))
		}
	}

	for id, d := range held {
		churned.Remove(id, d)
	}
	for _, s := range churned.segments {
		if left := len(s.lone) + len(s.shared); left > 0 {
			t.Errorf("an emptied segment keeps %d terms", left)
		}
	}
}

func TestASectionPastTheLimitMatchesButIsNotNamed(t *testing.T) {
	d := NewDocument(slices.Values([]Field{{Text: "fraud", Section: maxSection}, {Text: "loan", Section: maxSection + 2}}))
	if !query(t, "loan").Matches(d) {
		t.Error("its text is lost")
	}
	if got := new(Index).Rank(query(t, "fraud loan")).Sections(d); !slices.Equal(got, []int{maxSection}) {
		t.Errorf("the sections are %v", got)
	}
}
