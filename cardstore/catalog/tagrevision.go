package catalog

import "slices"

// revise returns the selection's ranking as a kept one with the difference between their counts. That
// may have fewer tags than the kept one. It is nil if each differs so much that a pass over all tags is quicker.
func (s *TagSelection) revise(kept []*tagRanking, counts []*labelCounts) *tagRanking {
	for _, old := range slices.Backward(kept) {
		if old.counts == nil || old.minAgents != s.minAgents {
			continue
		}
		if changes, ok := changesBetween(old.counts, counts, minRevisedTags+old.total/revisedShare); ok {
			return s.apply(changes, old, counts)
		}
	}
	return nil
}

// changesBetween returns the agents that each tag has gained, unless more than limit tags have changed.
func changesBetween(before, after []*labelCounts, limit int) (changes map[string]int, ok bool) {
	var terms []*labelCounts
	for _, c := range after {
		if countsOfPart(before, c.part) == nil {
			terms = append(terms, c)
		}
	}
	for _, c := range before {
		if now := countsOfPart(after, c.part); now != c {
			terms = append(terms, c.subtractFrom(now))
		}
	}
	changes = make(map[string]int)
	for name, gain := range addUp(terms) {
		if changes[string(name)] = gain; len(changes) > limit {
			return nil, false
		}
	}
	return changes, true
}

// subtractFrom takes counts of the same part, or nil for none.
func (c *labelCounts) subtractFrom(other *labelCounts) *labelCounts {
	agents := make([]int32, len(c.agents))
	if other != nil {
		copy(agents, other.agents)
	}
	for i, count := range c.agents {
		agents[i] -= count
	}
	return &labelCounts{labels: c.labels, agents: agents}
}

// apply keeps the invariant of a ranking from the start: it has every tag that does not follow its last.
func (s *TagSelection) apply(changes map[string]int, old *tagRanking, counts []*labelCounts) *tagRanking {
	r := &tagRanking{tags: make([]Tag, 0, len(old.tags)), total: old.total, uses: old.uses, minAgents: s.minAgents, counts: counts}
	change := func(tag Tag, gain int) {
		r.tally(tag.Agents-gain, -1)
		r.tally(tag.Agents, 1)
		if tag.Agents >= s.minAgents && (old.isWhole() || compareTags(tag, old.tags[len(old.tags)-1]) <= 0) {
			r.tags = append(r.tags, tag)
		}
	}
	for _, tag := range old.tags {
		gain := changes[tag.Name]
		delete(changes, tag.Name)
		change(Tag{tag.Name, tag.Agents + gain}, gain)
	}
	var counter agentCounter
	for name, gain := range changes {
		counter.count([]byte(name), s.parts)
		change(Tag{name, counter.plain + len(counter.mixed)}, gain)
	}
	r.keepFirst(maxRankedTags)
	return r
}
