package catalog

import (
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/replica"
)

// A topK keeps the best matches that follow a rank.
type topK struct {
	after rank // zero on the first page
	size  int
	best  []ranked // in order
}

// A ranked is a match. Its slot is zero if that has yet to be looked for.
type ranked struct {
	rank
	number replica.AgentID
	slot   replica.Slot
}

// excludes reports whether the list is full of matches that come before a rank.
func (t *topK) excludes(r rank) bool {
	return len(t.best) == t.size && r.compare(t.best[t.size-1].rank) > 0
}

// minScore is the least score that could be among the best.
func (t *topK) minScore() float32 {
	if len(t.best) < t.size {
		return 0
	}
	return t.best[t.size-1].score
}

func (t *topK) offer(match ranked) {
	if t.excludes(match.rank) || t.after.agent != "" && match.compare(t.after) <= 0 {
		return
	}
	t.best = t.best[:min(len(t.best), t.size-1)]
	at, _ := slices.BinarySearchFunc(t.best, match.rank, func(kept ranked, r rank) int { return kept.compare(r) })
	t.best = slices.Insert(t.best, at, match)
}
