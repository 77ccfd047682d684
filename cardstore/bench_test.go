package cardstore

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
)

// word spells the word of a rank in frequency.
func word(rank uint64) string {
	const consonants, vowels = "bcdfghklmnprstvz", "aiou"
	var spelling []byte
	for n := rank + 64; n > 0; n /= 64 {
		spelling = append(spelling, consonants[n%16], vowels[n/16%4])
	}
	return string(spelling) + "k"
}

// proseFacts is the text of a card of 2.5 KB. A third of its words are stop
// words, and the rest follow Zipf's law, with the commonest in 9 cards of 10.
func proseFacts(i int) *agentcard.Facts {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(uint64(i), 0)), 1.1, 16, 50_000)
	prose := func() string {
		var text strings.Builder
		for text.Len() < 500 {
			text.WriteString(word(ranks.Uint64()) + " " + word(ranks.Uint64()) + " the ")
		}
		return text.String()
	}
	facts := &agentcard.Facts{Title: fmt.Sprint("Agent ", i), Description: prose(), Interfaces: []agentcard.Interface{{Binding: "JSONRPC"}}}
	for n := range 3 {
		facts.Skills = append(facts.Skills, agentcard.Skill{ID: fmt.Sprint("skill-", n), Name: word(ranks.Uint64()), Description: prose()})
	}
	return facts
}

func proseAgent(i int, facts *agentcard.Facts) *agent {
	id := fmt.Sprintf("team-%d/agent-%d", i%10, i)
	instances := []*Instance{{Agent: id, Region: "eu", Card: &Card{Facts: facts, skills: []skillKeys{{tags: []string{"a", "b"}}}, text: documentOf(facts)}}}
	return &agent{id: id, instances: instances, eligible: instances}
}

// proseStore skips the gate, which would take most of a benchmark's time.
func proseStore(agents int) *Store {
	s := &Store{index: newIndex()}
	for i := range agents {
		a := proseAgent(i, proseFacts(i))
		s.index.replace(a.id, a)
	}
	s.firstSearch.Do(s.buildTextIndex)
	return s
}

func BenchmarkSearch(b *testing.B) {
	for _, agents := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("agents=", agents), func(b *testing.B) {
			s := proseStore(agents)
			mixed := word(10) + " " + word(100) + " " + word(1000)
			for _, test := range []struct {
				name string
				q    Query
			}{
				{"rare", Query{Text: word(5000) + " " + word(6000)}},
				{"mixed", Query{Text: mixed}},
				{"commonest", Query{Text: word(0) + " " + word(1) + " " + word(2)}},
				{"tied", Query{Text: "agent"}},
				{"namespace", Query{Text: mixed, Namespaces: []string{"team-3"}}},
				{"binding", Query{Text: mixed, Binding: "JSONRPC"}},
				{"doubtful", Query{Text: mixed, Tags: []string{"a", "b"}}},
			} {
				test.q.Limit = 5
				b.Run(test.name, func(b *testing.B) {
					b.ReportAllocs()
					var page Page
					for b.Loop() {
						page = must(s.Find(test.q))
					}
					b.ReportMetric(float64(page.Total), "matches")
				})
			}
			b.Run("change", func(b *testing.B) {
				cards := make([]*agent, 101)
				for i := range cards {
					cards[i] = proseAgent(0, proseFacts(i))
				}
				for i := 0; b.Loop(); i++ {
					s.index.replace(cards[0].id, cards[i%len(cards)])
				}
			})
			b.Run("status", func(b *testing.B) {
				for a := s.index.agents[1]; b.Loop(); {
					s.index.replace(a.id, a)
				}
			})
		})
	}
}

func BenchmarkIndexCard(b *testing.B) {
	facts := make([]*agentcard.Facts, 10_000)
	for i := range facts {
		facts[i] = proseFacts(i)
	}
	b.Run("analyze", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			documentOf(facts[i%len(facts)]).Prepare()
		}
	})
	b.Run("analyze-and-add", func(b *testing.B) {
		var index *fulltext.Index
		texts, before := make([]*fulltext.Document, len(facts)), liveHeap()
		for b.Loop() {
			index = new(fulltext.Index)
			for i := range facts {
				texts[i] = documentOf(facts[i])
				index.Add(texts[i])
			}
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(facts)), "ns/card")
		b.ReportMetric((liveHeap()-before)/float64(len(facts)), "B/card")
		runtime.KeepAlive([]any{index, texts, facts})
	})
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
