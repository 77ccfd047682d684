package cardstore

import (
	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
)

// documentOf makes the searchable text of a card. Skill n is section n+1.
func documentOf(facts *agentcard.Facts) *fulltext.Document {
	return fulltext.NewDocument(func(yield func(fulltext.Field) bool) {
		more := true
		each := func(field fulltext.Field, texts ...string) {
			for _, field.Text = range texts {
				more = more && yield(field)
			}
		}
		each(fulltext.Field{Heading: true, Keywords: true}, facts.Title)
		each(fulltext.Field{}, facts.Description)
		for i, skill := range facts.Skills {
			each(fulltext.Field{Section: i + 1, Keywords: true}, skill.ID)
			each(fulltext.Field{Section: i + 1, Heading: true}, skill.Name)
			each(fulltext.Field{Section: i + 1, Heading: true, Keywords: true}, skill.Tags...)
			each(fulltext.Field{Section: i + 1}, skill.Description)
			each(fulltext.Field{Section: i + 1}, skill.Examples...)
		}
	})
}

// A textIndex has one document for each distinct text of each agent, so replicas
// do not make their words look common. Instances that lookups pass over are in
// it too: scores then follow from the records alone, and a change of status or
// policy moves no posting.
type textIndex struct {
	fulltext.Index
	// All are by document. A search reads every standing, every owner if it has a
	// filter, and few listings.
	standings []standing
	owners    []owner
	listings  []listing
}

// A listing ties a document to its agent.
type listing struct {
	text  *fulltext.Document
	agent string
	far   bool // of the agent's best instance
}

// A standing is what a search with no other filter needs to know of a document.
// If all the agent's eligible instances have this text, it is the [Status] of
// the best of them.
type standing uint8

const (
	// unlisted marks a text that no eligible instance has.
	unlisted = standing(Down) + 1 + iota
	// contested marks one of several texts that eligible instances have.
	contested
	// doubtful marks, in one search, the text of an agent that has to be tested.
	doubtful
)

// update brings the documents of an agent from those that it held to those of
// after, which may be nil, and returns them.
func (x *textIndex) update(held []fulltext.ID, slot uint32, after *agent) []fulltext.ID {
	texts := make(map[fulltext.Sum]textUse)
	var doubts doubts
	if after != nil {
		after.tallyTexts(texts)
		doubts = after.doubts()
	}
	kept := held[:0]
	keep := func(id fulltext.ID, use textUse) {
		x.listings[id] = listing{text: use.text, agent: after.id, far: after.instances[0].far}
		x.standings[id], x.owners[id] = after.standing(use), owner{slot, doubts}
		kept = append(kept, id)
	}
	for _, id := range held {
		text := x.listings[id].text
		if use, ok := texts[text.Sum()]; ok {
			keep(id, use)
			delete(texts, text.Sum())
		} else {
			x.Remove(id, text)
			x.listings[id], x.standings[id] = listing{}, unlisted
		}
	}
	for _, use := range texts {
		id := x.Add(use.text)
		if int(id) == len(x.listings) {
			x.listings, x.standings, x.owners = append(x.listings, listing{}), append(x.standings, unlisted), append(x.owners, owner{})
		}
		keep(id, use)
	}
	return kept
}

// A textUse is a text, and how many of an agent's eligible instances have it.
type textUse struct {
	text     *fulltext.Document
	eligible int
}

func (a *agent) tallyTexts(texts map[fulltext.Sum]textUse) {
	for i, instance := range a.instances {
		text := instance.Card.text
		use := texts[text.Sum()]
		if use.text = text; i < len(a.eligible) {
			use.eligible++
		}
		texts[text.Sum()] = use
	}
}

func (a *agent) standing(use textUse) standing {
	switch use.eligible {
	case 0:
		return unlisted
	case len(a.eligible):
		return standing(a.eligible[0].Status)
	}
	return contested
}

// scored explains a match by the index as it is now, if the filter has text.
func (s *Store) scored(f *filter, match Match) Match {
	if f.text != nil {
		s.mu.RLock()
		ranking := s.index.text.Rank(f.text)
		s.mu.RUnlock()
		match.explain(ranking)
	}
	return match
}

// explain gives a match its score and its matching skills.
func (m *Match) explain(ranking *fulltext.Ranking) {
	m.Score = ranking.Score(m.Card.text)
	if sections := ranking.Sections(m.Card.text); len(sections) > 0 {
		m.MatchingSkills = make([]string, len(sections))
		for i, section := range sections {
			m.MatchingSkills[i] = m.Card.Facts.Skills[section-1].ID
		}
	}
}
