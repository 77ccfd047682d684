package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"

	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func described(name, version, description string) []byte {
	return cardJSON(name, version, fields{"description": description})
}

func TestSearchOrdersByRelevanceThenStatusThenNearnessThenID(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA)
	c.admit(t,
		f.publish(nodeB, 1, described("b", "1", "fraud fraud fraud")),
		f.publish(nodeB, 1, described("d", "1", "fraud loan tax")),
		f.publish(nodeA, 1, described("c", "1", "fraud loan tax"), inRegion("us")),
		f.publish(nodeA, 1, described("f", "1", "fraud loan tax")),
		f.publish(nodeA, 1, described("e", "1", "fraud loan tax")),
		f.publish(nodeA, 1, described("g", "1", "fraud fraud tax"), inRegion("us")),
		f.publish(nodeA, 1, described("h", "1", "fraud fraud fraud"), down),
		f.publish(nodeA, 1, described("j", "1", "loan")))
	c.finds(t, catalog.Query{Text: "frauds"}, "pay/b 1 stale@b", "pay/g 1 up@a", "pay/e 1 up@a", "pay/f 1 up@a", "pay/c 1 up@a", "pay/d 1 stale@b")
}

func TestOnlyAnInstanceThatCouldBeReturnedMakesAnAgentMatch(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA, nodeB)
	newer := f.publish(nodeB, 1, described("Scorer", "2", "fraud refunds"))
	c.admit(t, f.publish(nodeA, 1, described("Scorer", "1", "fraud loans")), newer, f.publish(nodeC, 1, described("Scorer", "3", "taxes")))
	c.finds(t, catalog.Query{Text: "fraud"}, "pay/scorer 2 up@b")
	c.finds(t, catalog.Query{Text: "loans"}, "pay/scorer 1 up@a")
	c.finds(t, catalog.Query{Text: "loans", Version: "2"})
	c.finds(t, catalog.Query{Text: "taxes"}) // passed over
	score := func(text string) float32 { return must(c.Find(catalog.Query{Text: text})).Matches[0].Score }
	equal(t, "the score with a word of another instance", score("fraud loans"), score("fraud"))

	c.admit(t, f.vouch(nodeV, f.rules(1, blockingScorer(newer.GetInstance().GetDigest()))))
	c.finds(t, catalog.Query{Text: "refunds"})
	c.finds(t, catalog.Query{Text: "fraud"}, "pay/scorer 1 up@a")
}

func TestSearchNamesTheMatchingSkillsBestFirst(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("Teller", "1", fields{"skills": []fields{
		{"id": "by-example", "name": "One", "examples": []string{"Refund this"}},
		{"id": "other", "name": "Two", "description": "Opens accounts."},
		{"id": "by-name-and-tag", "name": "refundOrder", "tags": []string{"cards"}},
	}})))
	skills := func(text string) []string { return must(c.Find(catalog.Query{Text: text})).Matches[0].MatchingSkills }
	equal(t, "skills", skills("refunding a card"), []string{"by-name-and-tag", "by-example"})
	equal(t, "skills by description", skills("account"), []string{"other"})
	equal(t, "skills when only the agent's name matches", skills("teller"), nil)
}

func TestSearchPagesHoldTheirOrderWhileScoresMove(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, described("b", "1", "fraud")), f.publish(nodeA, 1, described("c", "1", "fraud tax")),
		f.publish(nodeA, 1, described("d", "1", "fraud tax loan")))
	token := must(c.Find(catalog.Query{Text: "fraud", Limit: 1})).NextPageToken
	for i := range 5 { // Fraud grows rarer, so every score passes the first page's.
		c.admit(t, f.publish(nodeA, 1, described(fmt.Sprint("other", i), "1", "weather")))
	}
	c.finds(t, catalog.Query{Text: "fraud", PageToken: token}, "pay/c 1 stale@a", "pay/d 1 stale@a")
	for _, text := range []string{"", "tax"} {
		if _, err := c.Find(catalog.Query{Text: text, PageToken: token}); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("the token of another search gave %v for %q, want an invalid query", err, text)
		}
	}
}

func TestWatchFollowsASearchAndIgnoresMovesOfScore(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, described("x", "1", "fraud")))
	w := must(c.Watch(catalog.Query{Text: "fraud"}))
	defer w.Close()
	equal(t, "the first event", must(w.Next(t.Context())).Match, must(c.Find(catalog.Query{Text: "fraud"})).Matches[0])

	equal(t, "events", drain(w), []string{"synced "})
	c.admit(t, f.publish(nodeA, 1, described("y", "1", "weather")))
	equal(t, "events", drain(w), nil)
	c.admit(t, f.publish(nodeA, 2, described("y", "2", "weather fraud")))
	c.admit(t, f.publish(nodeA, 2, described("x", "2", "loans")))
	equal(t, "events", drain(w), []string{"put pay/y 2 stale@a", "delete pay/x"})
}

func TestTextWithNothingToSearchForIsRefusedAndNeverWidened(t *testing.T) {
	c := newForge().open(t)
	for _, text := range []string{" ", "*", "the of", "。", strings.Repeat("fraud ", 1000)} {
		_, findErr := c.Find(catalog.Query{Text: text})
		_, watchErr := c.Watch(catalog.Query{Text: text})
		if !errors.Is(findErr, fault.ErrInvalid) || !errors.Is(watchErr, fault.ErrInvalid) {
			t.Errorf("%.20q gave %v and %v, want an invalid query", text, findErr, watchErr)
		}
	}
}

// searchByScan is the answer to a search, from each agent's own matches and without the
// index of the text.
func (c *cache) searchByScan(q catalog.Query) (matches []cardstore.Match) {
	every := catalog.Query{Statuses: []catalog.Status{catalog.Up, catalog.Stale, catalog.Down}, Limit: catalog.MaxLimit}
	for _, agent := range must(c.Find(every)).Matches {
		if own := must(c.Matches(agent.Agent, q)); len(own) > 0 {
			matches = append(matches, own[0])
		}
	}
	slices.SortFunc(matches, func(a, b cardstore.Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Status, b.Status), cmp.Compare(fmt.Sprint(a.Far), fmt.Sprint(b.Far)), cmp.Compare(a.Agent, b.Agent))
	})
	return matches
}

func TestSearchAgreesWithAScanUnderAnyFilterAndPageSize(t *testing.T) {
	f := newForge()
	c := f.open(t)
	nodes := []string{nodeA, nodeB, nodeC, nodeS}
	phrase := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"fraud", "loan", "tax", "天气"}), 1, 3).Draw(t, "words"), " ")
	})
	var sequence uint64
	rapid.Check(t, func(t *rapid.T) {
		for range 8 {
			sequence++
			p := drawProfile(t, fmt.Sprint("agent-", rapid.IntRange(0, 39).Draw(t, "agent")))
			card := described(p.name, one(t, "1.0.0", "2.0.0"), phrase.Draw(t, "description"))
			switch node := one(t, nodes...); rapid.IntRange(0, 5).Draw(t, "kind") {
			case 0:
				c.admit(t, p.claim(f, sequence))
			case 1:
				c.admit(t, f.publish(node, sequence, card, inRegion(one(t, "eu", "us")), down))
			case 2, 3:
				c.admit(t, f.publish(node, sequence, card, inRegion(one(t, "eu", "us"))))
			default:
				c.admit(t, f.withdraw(node, sequence, p.name))
			}
		}
		c.hear(rapid.SliceOf(rapid.SampledFrom(nodes)).Draw(t, "contact")...)
		for range 30 {
			q := one(t, catalog.Query{}, catalog.Query{Version: "1"}, catalog.Query{Regions: []string{"us"}}, catalog.Query{Statuses: []catalog.Status{catalog.Down, catalog.Stale}},
				catalog.Query{Statuses: []catalog.Status{catalog.Up}}, catalog.Query{Namespaces: []string{"pay", "pay"}}, drawQuery(t))
			q.Text, q.Limit = phrase.Draw(t, "text")+one(t, "", " agent"), one(t, 0, 1, 3)
			want := c.searchByScan(q)
			var got []cardstore.Match
			for more := true; more; more = q.PageToken != "" {
				page := must(c.Find(q))
				equal(t, fmt.Sprintf("total of %+v", q), page.Total, len(want))
				got, q.PageToken = append(got, page.Matches...), page.NextPageToken
			}
			equal(t, fmt.Sprintf("%+v", q), got, want)
		}
	})
}

func TestSearchCountsOnlyAgentsThatMeetAFilterAsAWhole(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA)
	scheme := func(name string) fields { return fields{"type": "http", "scheme": name} }
	skill := func(id string, tags ...string) fields { return fields{"id": id, "name": id, "tags": tags} }
	c.admit(t, f.publish(nodeA, 1, cardJSON("apart", "1", fields{
		"description":         "fraud",
		"skills":              []fields{skill("one", "risk"), skill("two", "tax")},
		"supportedInterfaces": []fields{endpoint("https://a.example/1", "JSONRPC", "1.0"), endpoint("https://a.example/2", "HTTP+JSON", "0.3")},
		"securitySchemes":     fields{"a": scheme("bearer"), "b": scheme("basic")},
		"security":            []fields{{"a": []string{}, "b": []string{}}},
	})))
	for want, queries := range [][]catalog.Query{
		{{Tags: []string{"risk", "tax"}}, {Tags: []string{"risk"}, Skill: "two"}, {Binding: "JSONRPC", ProtocolVersion: "0.3"}, {Auth: []string{"bearer"}}, {Version: "2"}},
		{{Tags: []string{"tax"}, Skill: "two"}, {Binding: "JSONRPC", ProtocolVersion: "1.0"}, {Auth: []string{"bearer", "basic"}}, {Version: "1"}},
	} {
		for _, q := range queries {
			q.Text = "fraud"
			equal(t, fmt.Sprintf("total of %+v", q), must(c.Find(q)).Total, want)
		}
	}
}
