package catalog

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore/relevance"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/recent"
)

// A Tag is one as filters spell it, with the number of agents that have it.
type Tag struct {
	Name   string
	Agents int
}

// A TagPage is part of a list of tags, the commonest first and then by name.
type TagPage struct {
	// Tags may be shared with other callers, and must not be changed.
	Tags []Tag
	// Total counts the tags on all pages, and Uses adds up their agents.
	Total, Uses int
	// NextPageToken is empty on the last page.
	NextPageToken string
}

// TagOptions change how tags are counted. With none, a tag's count is the total of the lookup with that tag added.
type TagOptions struct {
	// OnlyBest takes an agent's tags only from the instance that the lookup returns.
	OnlyBest bool
	// MinAgents leaves out the tags that fewer have.
	MinAgents int
	// Namespaces takes each agent's namespace for its only tag.
	Namespaces bool
}

// A TagSelection is the rows that meet a filter, at one moment. It shares only caches with the
// catalog, so counting needs no lock. It does need the storage that it was made from.
type TagSelection struct {
	parts            []*selectedPart
	limit, minAgents int
	after            Tag // zero on the first page
	namespaces       bool
	rankings         *recent.Map[uint64, *tagRanking]
}

type selectedPart struct {
	*segment.Segment
	text   segment.Text
	serial uint64
	// A skill counts if skills has its row, and docs that of its document.
	skills, docs segment.Bitmap
	// mixed has the documents whose agents may have others. It is nil if there are none.
	mixed segment.Bitmap
	// rows is its [selectedPart.sum], once counting has begun.
	rows uint64
}

// SelectTags does the part of listing tags that needs the catalog. similar is as for [Catalog.Find].
func (c *Catalog) SelectTags(f *Filter, options TagOptions, similar *Similarities, storage Storage) (s *TagSelection, err error) {
	if f.Limit < 0 || f.Limit > MaxLimit {
		return nil, fault.Errorf(fault.ErrInvalid, "the limit is %d, and must be from 1 to %d; pageToken gets the next page", f.Limit, MaxLimit)
	}
	s = &TagSelection{rankings: c.tagRankings}
	s.limit, s.minAgents, s.namespaces = cmp.Or(f.Limit, defaultTagLimit), max(1, options.MinAgents), options.Namespaces
	if s.after, err = parseTagToken(f.PageToken); err != nil {
		return nil, err
	}
	var ranking *relevance.Ranking
	if f.Words != nil {
		if ranking, err = c.Rank(f, similar, storage); err != nil {
			return nil, err
		}
	}
	m := c.newMatcher(f)
	defer m.release()
	m.aside, m.excluded = nil, m.excludedDocs()
	byNumber := make([]*selectedPart, len(c.parts))
	for p := range c.eachPart {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		var skills segment.Bitmap
		if !options.Namespaces {
			skills = m.matchSkills(p)
		}
		if skills != nil || options.Namespaces && m.matchPart(p) {
			selected := &selectedPart{Segment: p.Segment, text: text, serial: p.serial, skills: skills, mixed: slices.Clone(p.mixed.bits)}
			selected.docs = m.admitDocs(p, text, ranking, similar)
			s.parts, byNumber[p.number] = append(s.parts, selected), selected
		}
	}
	for ref := range m.aside {
		among := m.aside
		if !options.OnlyBest && !options.Namespaces {
			among = map[docRef]float32{ref: 0}
		}
		p := c.parts[ref.part]
		if slot := m.chooseAmong(p.agents[ref.doc], among); slot != 0 && m.listings[slot].doc == ref {
			byNumber[ref.part].docs.Set(p.Row(ref.doc), true)
		}
	}
	return s, nil
}

// matchSkills is [matcher.matchPart] for the filter with one more tag, which is left open. It
// returns the rows on which that tag would have to be, or nil if no document can match.
func (m *matcher) matchSkills(p *part) segment.Bitmap {
	skillTests, docTests := slices.Clone(m.filter.skillTests), []valueTest(nil)
	for _, test := range m.filter.docTests {
		if test.field == authField || test.field == inputField || test.field == outputField {
			skillTests = append(skillTests, test)
		} else {
			docTests = append(docTests, test)
		}
	}
	named := len(m.filter.skillTerms)
	if m.rows.Fill(p.Segment); !m.findLists(p) || !m.and(p, m.lists[:named], skillTests) {
		return nil
	}
	skills := m.rows.Bitmap()
	if m.rows.Fill(p.Segment); !m.and(p, m.lists[named:], docTests) || !m.keepOwn(p) {
		return nil
	}
	return skills
}

// admitDocs applies the text, statuses and regions to the matcher's rows, less those that it sets aside.
func (m *matcher) admitDocs(p *part, text segment.Text, ranking *relevance.Ranking, similar *Similarities) segment.Bitmap {
	var scores []float32
	if ranking != nil {
		m.scorePart(p, text, ranking, similar)
		scores = m.scores
	}
	m.setAside(p, scores)
	m.keepAdmitted(m.classesFor(p, m.filter))
	docs := m.rows.Bitmap()
	for doc, score := range scores {
		if score == 0 {
			docs.Set(p.Row(uint32(doc)), false)
		}
	}
	return docs
}

func (t Tag) token() string {
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.Itoa(t.Agents) + " " + t.Name))
}

func parseTagToken(token string) (after Tag, err error) {
	if token == "" {
		return Tag{}, nil
	}
	data, _ := base64.RawURLEncoding.DecodeString(token)
	count, name, _ := strings.Cut(string(data), " ")
	after.Name = name
	if after.Agents, err = strconv.Atoi(count); err != nil || after.Agents < 1 || after.token() != token {
		return Tag{}, fault.Errorf(fault.ErrInvalid, "the page token is not one of such a list: give the last page's nextPageToken, or start again without one")
	}
	return after, nil
}
