package catalog

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore/relevance"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/internal/fault"
)

// A Tag is one as filters spell it, with the number of agents that have it.
type Tag struct {
	Name   string
	Agents int
}

// A TagPage is part of a list of tags, the commonest first and then by name.
type TagPage struct {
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

// A TagSelection is the rows that meet a filter, at one moment. It shares nothing with the catalog
// that changes, so counting needs no lock. It does need the storage that it was made from.
type TagSelection struct {
	parts            []*selectedPart
	limit, minAgents int
	after            Tag // zero on the first page
	// each yields the tags in order of name.
	each iter.Seq2[[]byte, int]
}

type selectedPart struct {
	*segment.Segment
	text segment.Text
	// A skill counts if skills has its row, and docs that of its document.
	skills, docs segment.Bitmap
	// mixed has the documents whose agents may have others. It is nil if there are none.
	mixed segment.Bitmap

	// label is the next to count, or nil at the end.
	label  []byte
	labels segment.Labels
}

// SelectTags does the part of listing tags that needs the catalog. similar is as for [Catalog.Find].
func (c *Catalog) SelectTags(f *Filter, options TagOptions, similar *Similarities, storage Storage) (s *TagSelection, err error) {
	if f.Limit < 0 || f.Limit > MaxLimit {
		return nil, fault.Errorf(fault.ErrInvalid, "the limit is %d, and must be from 1 to %d; pageToken gets the next page", f.Limit, MaxLimit)
	}
	s = &TagSelection{limit: cmp.Or(f.Limit, defaultTagLimit), minAgents: max(1, options.MinAgents)}
	if s.after, err = parseTagToken(f.PageToken); err != nil {
		return nil, err
	}
	if s.each = s.eachTag; options.Namespaces {
		s.each, options.OnlyBest = s.eachNamespace, true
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
			selected := &selectedPart{Segment: p.Segment, text: text, skills: skills, mixed: slices.Clone(p.mixed.bits)}
			selected.docs = m.admitDocs(p, text, ranking, similar)
			s.parts, byNumber[p.number] = append(s.parts, selected), selected
		}
	}
	for ref := range m.aside {
		among := m.aside
		if !options.OnlyBest {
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

// Count returns the page that the filter asks for.
func (s *TagSelection) Count() (page TagPage) {
	for name, agents := range s.each {
		page.Total, page.Uses = page.Total+1, page.Uses+agents
		if s.after.Agents > 0 && (agents > s.after.Agents || agents == s.after.Agents && string(name) <= s.after.Name) {
			continue
		}
		// Names come in order, so a tag goes behind its equals. One more than the page shows whether another follows.
		if at := sort.Search(len(page.Tags), func(i int) bool { return page.Tags[i].Agents < agents }); at <= s.limit {
			page.Tags = slices.Insert(page.Tags[:min(len(page.Tags), s.limit)], at, Tag{string(name), agents})
		}
	}
	if len(page.Tags) > s.limit {
		page.Tags = page.Tags[:s.limit]
		page.NextPageToken = page.Tags[s.limit-1].token()
	}
	return page
}

// eachTag merges the parts' labels, so it holds one tag at a time however many there are.
func (s *TagSelection) eachTag(yield func(name []byte, agents int) bool) {
	for _, p := range s.parts {
		p.label, p.labels = p.text.Labels().Cut()
	}
	var counter agentCounter
	for name := s.nextLabel(); name != nil; name = s.nextLabel() {
		counter.count, counter.mixed = 0, nil
		for _, p := range s.parts {
			if bytes.Equal(p.label, name) {
				counter.add(p, p.FindLabel(name))
				p.label, p.labels = p.labels.Cut()
			}
		}
		if agents := counter.count + len(counter.mixed); agents >= s.minAgents && !yield(name, agents) {
			return
		}
	}
}

func (s *TagSelection) nextLabel() (first []byte) {
	for _, p := range s.parts {
		if p.label != nil && (first == nil || bytes.Compare(p.label, first) < 0) {
			first = p.label
		}
	}
	return first
}

// An agentCounter counts the agents of one tag: those with one document, and by id those with several.
type agentCounter struct {
	count    int
	mixed    map[string]struct{}
	postings []segment.Posting
}

func (c *agentCounter) add(p *selectedPart, rows segment.List) {
	c.postings = rows.AppendTo(c.postings[:0])
	var next uint32 // the first row after the last document that was counted
	for _, posting := range c.postings {
		if posting.Position() < next || !p.skills.Has(posting.Position()) {
			continue
		}
		doc := p.Doc(posting.Position())
		row := p.Row(doc)
		switch next = row + 1; {
		case !p.docs.Has(row):
		case p.mixed == nil || !p.mixed.Has(row):
			c.count++
		case c.mixed == nil:
			c.mixed = map[string]struct{}{p.ID(doc): {}}
		default:
			c.mixed[p.ID(doc)] = struct{}{}
		}
	}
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
