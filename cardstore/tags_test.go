package cardstore_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
)

// allTags follows the pages of a list of tags.
func (c *cache) allTags(t tester, q catalog.Query, options catalog.TagOptions) (tags []catalog.Tag) {
	for {
		page := must(c.Tags(q, options))
		tags = append(tags, page.Tags...)
		if q.PageToken = page.NextPageToken; q.PageToken == "" {
			equal(t, "the total", page.Total, len(tags))
			return tags
		}
	}
}

// commonestFirst takes tags in order of name.
func commonestFirst(tags []catalog.Tag) []catalog.Tag {
	tags = slices.DeleteFunc(tags, func(tag catalog.Tag) bool { return tag.Agents == 0 })
	slices.SortStableFunc(tags, func(a, b catalog.Tag) int { return cmp.Compare(b.Agents, a.Agents) })
	return append([]catalog.Tag(nil), tags...)
}

func TestEachTagsCountIsTheTotalOfTheLookupWithThatTag(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA, nodeS)
	sequence := uint64(0)
	rapid.Check(t, func(t *rapid.T) {
		// Names repeat across nodes, so some agents have several cards, and some instances are passed over.
		for range 12 {
			sequence++
			p := drawProfile(t, fmt.Sprint("agent-", one(t, 1, 2, 3, 4, 5, 6)))
			if one(t, false, false, false, true) {
				c.admit(t, f.withdraw(p.node, sequence, p.name))
			} else {
				c.admit(t, p.claim(f, sequence))
			}
		}
		for range 20 {
			q := one(t, catalog.Query{}, drawQuery(t))
			if q.Text = one(t, "", "", "fraud", "score tax"); q.Text != "" {
				q.MinConfidence = one(t, 0, 0.5, 0.9)
			}
			var ofAny, ofBest []catalog.Tag
			for _, name := range []string{"fraud", "risk", "tax"} {
				narrowed, best := q, 0
				narrowed.Tags = append(slices.Clone(q.Tags), name)
				for _, m := range must(c.Find(q)).Matches {
					for _, skill := range m.Card.Facts().Skills {
						if skill.Has(q.Skill, narrowed.Tags) {
							best++
							break
						}
					}
				}
				ofAny = append(ofAny, catalog.Tag{Name: name, Agents: must(c.Find(narrowed)).Total})
				ofBest = append(ofBest, catalog.Tag{Name: name, Agents: best})
			}
			namespaces := []catalog.Tag{{Name: "pay"}, {Name: "support"}}
			for _, m := range must(c.Find(q)).Matches {
				namespaces[slices.IndexFunc(namespaces, func(n catalog.Tag) bool { return strings.HasPrefix(m.Agent, n.Name+"/") })].Agents++
			}
			q.Limit = one(t, 0, 1, 2)
			equal(t, fmt.Sprintf("namespaces of %+v", q), c.allTags(t, q, catalog.TagOptions{Namespaces: true}), commonestFirst(namespaces))
			equal(t, fmt.Sprintf("tags of %+v", q), c.allTags(t, q, catalog.TagOptions{}), commonestFirst(ofAny))
			equal(t, fmt.Sprintf("tags of the best of %+v", q), c.allTags(t, q, catalog.TagOptions{OnlyBest: true}), commonestFirst(ofBest))
		}
	})
}

// A tagModel has the tags of each instance's only skill.
type tagModel map[struct{ node, name string }][]string

// list gives the tags, in order, that least agents have beside all of filter, and the sum of their counts.
func (m tagModel) list(filter []string, least int) (tags []catalog.Tag, uses int) {
	agents := make(map[string][]string)
	for instance, held := range m {
		if len(filter) > 0 && !slices.Contains(held, filter[0]) {
			continue
		}
		for _, tag := range held {
			if !slices.Contains(agents[tag], instance.name) {
				agents[tag] = append(agents[tag], instance.name)
			}
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(agents)) {
		if count := len(agents[tag]); count >= least {
			tags, uses = append(tags, catalog.Tag{Name: tag, Agents: count}), uses+count
		}
	}
	return commonestFirst(tags), uses
}

func TestListsOfTagsFollowEveryChange(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA, nodeB)
	model, random := make(tagModel), rand.New(rand.NewPCG(1, 1))
	pick := func(values ...int) int { return values[random.IntN(len(values))] }
	for sequence := uint64(1); sequence < 400 && !t.Failed(); sequence++ {
		// An agent on both nodes has two cards. One with hundreds of tags changes too many for a revision.
		node, name := []string{nodeA, nodeB}[pick(0, 1)], fmt.Sprint("agent-", random.IntN(25))
		tags := make([]string, random.IntN(8))
		if random.IntN(20) == 0 {
			tags = make([]string, 390)
		}
		for i := range tags {
			tags[i] = fmt.Sprint("t", random.IntN(max(30, 5*len(tags))))
		}
		if model[struct{ node, name string }{node, name}] = tags; len(tags) == 0 {
			c.admit(t, f.withdraw(node, sequence, name))
		} else {
			c.admit(t, f.publish(node, sequence, cardJSON(name, "1.0.0", fields{"skills": []fields{{"id": "s", "tags": tags}}})))
		}
		var readers sync.WaitGroup
		for range 3 {
			q, least, pages := catalog.Query{Limit: pick(1, 2, 5, 300)}, pick(1, 2), pick(1, 1, 1, 1, 3)
			if random.IntN(3) == 0 {
				q.Tags = []string{fmt.Sprint("t", random.IntN(3))}
			}
			readers.Go(func() { c.checkTagPages(t, model, q, least, pages) })
		}
		readers.Wait()
	}
}

func (c *cache) checkTagPages(t *testing.T, model tagModel, q catalog.Query, least, pages int) {
	rest, uses := model.list(q.Tags, least)
	for total := len(rest); pages > 0; pages-- {
		got, want := must(c.Tags(q, catalog.TagOptions{MinAgents: least})), rest[:min(q.Limit, len(rest))]
		if rest = rest[len(want):]; !slices.Equal(got.Tags, want) || got.Total != total || got.Uses != uses || (got.NextPageToken == "") != (len(rest) == 0) {
			t.Errorf("Tags(%+v) of at least %d = %+v, want %v of %d, with %d uses", q, least, got, want, total, uses)
		}
		if q.PageToken = got.NextPageToken; q.PageToken == "" {
			return
		}
	}
}

func TestTagsAreListedAsFiltersSpellThemAndOutlastARestart(t *testing.T) {
	f := newForge()
	c := f.open(t)
	tagged := func(tags ...string) fields { return fields{"skills": []fields{{"id": "s", "tags": tags}}} }
	c.admit(t, f.publish(nodeA, 1, cardJSON("a", "1", tagged("Fraud", "cafe\u0301", " ", strings.Repeat("x", catalog.MaxTagSize+1)))))
	c.admit(t, f.publish(nodeA, 1, cardJSON("b", "1", tagged(" fraud ", "FRAUD", "CAFÉ", "J\u030c"))))
	want := []catalog.Tag{{Name: "café", Agents: 2}, {Name: "fraud", Agents: 2}, {Name: "\u01f0", Agents: 1}}
	equal(t, "tags", c.allTags(t, catalog.Query{}, catalog.TagOptions{}), want)
	c.reopen()
	equal(t, "tags after a restart", c.allTags(t, catalog.Query{}, catalog.TagOptions{}), want)
	for _, tag := range want {
		equal(t, tag.Name, must(c.Find(catalog.Query{Tags: []string{tag.Name}})).Total, tag.Agents)
	}
}

func TestTagCountsHoldAuthAndModesToTheTagsOwnSkill(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("a", "1", fields{"defaultInputModes": []string{"text/plain"}, "skills": []fields{
		{"id": "read", "tags": []string{"ocr"}, "inputModes": []string{"image/png"}}, {"id": "sum", "tags": []string{"summary"}},
	}})))
	for mode, want := range map[string]string{"image/png": "ocr", "text/plain": "summary"} {
		equal(t, mode, c.allTags(t, catalog.Query{InputMode: mode}, catalog.TagOptions{}), []catalog.Tag{{Name: want, Agents: 1}})
	}
}

func TestTagsFollowASearchByMeaning(t *testing.T) {
	f := newForge()
	c := f.open(t)
	for _, tag := range []string{"weather", "fraud", "loan"} {
		c.admit(t, f.publish(nodeA, 1, cardJSON(tag, "1", fields{"skills": []fields{{"id": tag, "tags": []string{tag}}}})))
	}
	c.use(t, new(thesaurus))
	equal(t, "tags", c.allTags(t, catalog.Query{Text: "umbrella", MinConfidence: 0.25}, catalog.TagOptions{}), []catalog.Tag{{Name: "weather", Agents: 1}})
}

func TestTagsOfHiddenAgentsAreNotListed(t *testing.T) {
	f := newForge()
	c := f.open(t)
	tagged := func(tags ...string) fields { return fields{"skills": []fields{{"id": "s", "tags": tags}}} }
	c.admit(t, f.publish(nodeA, 1, cardJSON("Scorer", "1", tagged("fraud", "risk"))), f.publish(nodeA, 1, cardJSON("Desk", "1", tagged("fraud"))))
	c.admit(t, f.vouch(nodeV, f.rules(1, blockingScorer(nil))))
	equal(t, "tags", c.allTags(t, catalog.Query{}, catalog.TagOptions{}), []catalog.Tag{{Name: "fraud", Agents: 1}})
}

func TestBadListOfTagsIsRefused(t *testing.T) {
	c := newForge().open(t)
	for _, q := range []catalog.Query{{Limit: -1}, {Limit: catalog.MaxLimit + 1}, {PageToken: "?"}, {Version: "newest"}} {
		if _, err := c.Tags(q, catalog.TagOptions{}); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("Tags(%+v) = %v, want an invalid query", q, err)
		}
	}
}

func TestPagesOfTagsGoOnPastThoseThatAreKeptInOrder(t *testing.T) {
	f := newForge()
	c := f.open(t)
	var want []catalog.Tag
	for agent := range 30 {
		tags := make([]string, 400)
		for i := range tags {
			tags[i] = fmt.Sprintf("tag-%02d-%03d", agent, i)
			want = append(want, catalog.Tag{Name: tags[i], Agents: 1})
		}
		skills := []fields{{"id": "own", "tags": tags}, {"id": "shared", "tags": []string{"zebra"}}}
		c.admit(t, f.publish(nodeA, 1, cardJSON(fmt.Sprint("Agent ", agent), "1.0.0", fields{"skills": skills})))
	}
	want = commonestFirst(append(want, catalog.Tag{Name: "zebra", Agents: 30}))
	equal(t, "the tags", c.allTags(t, catalog.Query{Limit: 700}, catalog.TagOptions{}), want)
}
