package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A row is one figure, with what it is compared to and what it should be.
type row struct {
	Measure string `json:"measure"`
	Name    string `json:"name"`
	Unit    string `json:"unit"`
	// Ours and Theirs have a value for each round.
	Ours   []float64 `json:"ours"`
	Peer   string    `json:"peer,omitempty"`
	Theirs []float64 `json:"theirs,omitempty"`
	// Faster turns the ratio over, to read "times faster than the peer".
	Faster bool `json:"faster,omitempty"`
	// Target bounds the ratio, or the figure if there is no peer.
	Target *target `json:"target,omitempty"`
}

// ofBaseline marks rows as those of --baseline, which has no targets to meet.
func ofBaseline(rows []row) []row {
	marked := make([]row, len(rows))
	for i, r := range rows {
		r.Name, r.Target = "Baseline: "+r.Name, nil
		marked[i] = r
	}
	return marked
}

type target struct {
	Relation string  `json:"relation"`
	Bound    float64 `json:"bound"`
}

func atLeast(bound float64) *target { return &target{">=", bound} }
func atMost(bound float64) *target  { return &target{"<=", bound} }
func under(bound float64) *target   { return &target{"<", bound} }

func (t *target) metBy(value float64) bool {
	switch t.Relation {
	case ">=":
		return value >= t.Bound
	case "<=":
		return value <= t.Bound
	}
	return value < t.Bound
}

// scores returns what the target bounds, for each round.
func (r row) scores() []float64 {
	scores := slices.Clone(r.Ours)
	for i, theirs := range r.Theirs {
		if scores[i] /= theirs; r.Faster {
			scores[i] = 1 / scores[i]
		}
	}
	return scores
}

func (r row) met() bool { return r.Target.metBy(median(r.scores())) }

const rowFormat = "%-12s %-46s %13s  %-29s %13s  %-8s %-6s %s"

func heading() string {
	return fmt.Sprintf(rowFormat, "MEASURE", "ROW", "FIGURE", "PEER", "RATIO", "TARGET", "MET", "ROUNDS")
}

func (r row) String() string {
	scores := r.scores()
	peer, ratio, goal, verdict, spread := "-", "-", "-", "-", "-"
	if r.Peer != "" {
		peer, ratio = fmt.Sprintf("%s %s %s", r.Peer, number(median(r.Theirs)), r.Unit), number(median(scores))
	}
	if r.Faster {
		ratio += "x faster"
	}
	if r.Target != nil {
		goal, verdict = fmt.Sprintf("%s %g", r.Target.Relation, r.Target.Bound), "NO"
		if r.met() {
			verdict = "yes"
		}
	}
	if len(scores) > 1 {
		spread = fmt.Sprintf("%s to %s in %d", number(slices.Min(scores)), number(slices.Max(scores)), len(scores))
	}
	figure := strings.TrimSpace(number(median(r.Ours)) + " " + r.Unit)
	return fmt.Sprintf(rowFormat, r.Measure, r.Name, figure, peer, ratio, goal, verdict, spread)
}

// number gives about three significant digits, and never an exponent.
func number(value float64) string {
	decimals := 3
	switch size := math.Abs(value); {
	case size >= 100 || size == math.Trunc(size):
		decimals = 0
	case size >= 10:
		decimals = 1
	case size >= 1:
		decimals = 2
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
