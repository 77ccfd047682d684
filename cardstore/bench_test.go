package cardstore_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	"github.com/a2a-node/a2a-node/record"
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

// proseCard has 2.5 KB and a tag of its own. A third of its words are stop words, and the
// rest follow Zipf's law, with the commonest in 9 cards of 10.
func proseCard(i int) []byte {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(uint64(i), 0)), 1.1, 16, 50_000)
	prose := func() string {
		var text strings.Builder
		for text.Len() < 480 {
			text.WriteString(word(ranks.Uint64()) + " " + word(ranks.Uint64()) + " the ")
		}
		return text.String()
	}
	var skills []fields
	for n, tag := range []string{fmt.Sprint("task-", i), word(ranks.Uint64()), word(ranks.Uint64())} {
		skills = append(skills, fields{"id": fmt.Sprint("skill-", n), "name": word(ranks.Uint64()), "description": prose(), "tags": []string{tag, "common"}})
	}
	return cardJSON(fmt.Sprint("Agent ", i), fmt.Sprint(1+i%3, ".0.0"), fields{
		"description": prose(), "skills": skills, "capabilities": fields{"streaming": true},
		"defaultInputModes": []string{"text/plain"}, "defaultOutputModes": []string{"application/json"},
	})
}

// fill admits agents, 10,000 to a namespace, and returns their nodes.
func (c *cache) fill(b *testing.B, agents int) (nodes []string) {
	for first := 0; first < agents; first += 500 {
		if first%10_000 == 0 {
			nodes = append(nodes, fmt.Sprintf("team-%d/%016x", len(nodes), first))
		}
		records := make([]*record.Unverified, 500)
		for i := range records {
			records[i] = c.forge.publish(nodes[len(nodes)-1], 1, proseCard(first+i))
		}
		c.admit(b, records...)
		clear(c.forge.blobs)
	}
	return nodes
}

// longestWait times lookups, one after another, for as long as work runs.
func (c *cache) longestWait(work func()) (longest time.Duration) {
	q := catalog.Query{Tags: []string{"task-77"}}
	must(c.Find(q))
	var done atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for !done.Load() {
			began := time.Now()
			must(c.Find(q))
			longest = max(longest, time.Since(began))
		}
	})
	work()
	done.Store(true)
	reader.Wait()
	return longest
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only empties pools.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkStore(b *testing.B) {
	mixed := word(10) + " " + word(100) + " " + word(1000)
	for _, agents := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("agents=", agents), func(b *testing.B) {
			before, c := liveHeap(), newForge().open(b)
			nodes := c.fill(b, agents)
			// Unlike one query repeated, these miss the processor's cache. After a restart they would verify each card.
			b.Run("each-rare", func(b *testing.B) {
				for i := 0; b.Loop(); i += 7919 {
					must(c.Find(catalog.Query{Tags: []string{fmt.Sprint("task-", i%agents)}})).Release()
				}
			})
			b.Run("restart", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					check(c.Close())
					b.StartTimer()
					c.start()
				}
				b.ReportMetric((liveHeap()-before)/float64(agents), "B/agent")
			})
			b.Run("partition", func(b *testing.B) {
				longest := c.longestWait(func() {
					for b.Loop() {
						c.hear()
						c.hear(nodes...)
					}
				})
				b.ReportMetric(longest.Seconds()*1000, "ms-longest-lookup")
			})
			for _, test := range []struct {
				name string
				q    catalog.Query
			}{
				{"rare", catalog.Query{Tags: []string{"task-77"}}},
				{"common", catalog.Query{Tags: []string{"common"}, Limit: 1}},
				{"broad", catalog.Query{Tags: []string{"common"}, Version: ">=2", Capabilities: []string{"streaming"}, Regions: []string{"eu"}, InputMode: "text/*", Limit: 1}},
				{"page", catalog.Query{}},
				{"text", catalog.Query{Text: mixed, Limit: 5}},
				{"commonest-text", catalog.Query{Text: word(0) + " " + word(1) + " " + word(2), Limit: 5}},
			} {
				b.Run(test.name, func(b *testing.B) {
					b.ReportAllocs()
					must(c.Find(test.q))
					for b.Loop() {
						must(c.Find(test.q))
					}
				})
			}
			b.Run("tags", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(c.Tags(catalog.Query{}, catalog.TagOptions{}))
				}
			})
			// An agent that has just changed is in a small part, and any other in a large one.
			sequence := 1
			for name, stride := range map[string]int{"tags-after-changes-of-one": 0, "tags-after-a-change-of-each": 1} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						sequence++
						skills := []fields{{"id": "s", "tags": []string{fmt.Sprint("revision-", sequence)}}}
						c.admit(b, c.forge.publish(nodes[0], uint64(sequence), cardJSON(fmt.Sprint("Agent ", stride*sequence%10_000), "1.0.0", fields{"skills": skills})))
						b.StartTimer()
						must(c.Tags(catalog.Query{}, catalog.TagOptions{}))
					}
				})
			}
			b.Run("why", func(b *testing.B) {
				for b.Loop() {
					must(explain.Why(c.View, "team-1/agnet-5001", catalog.Query{}))
				}
			})
		})
	}
}
