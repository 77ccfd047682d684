package cardstore

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
)

// proseCard is a card of 2.5 KB, with a tag of its own.
func proseCard(i int) []byte {
	facts := proseFacts(i)
	var skills []fields
	for _, skill := range facts.Skills {
		skills = append(skills, fields{"id": skill.ID, "name": skill.Name, "description": skill.Description, "tags": []string{skill.ID, "common"}})
	}
	skills[0]["tags"] = []string{fmt.Sprint("task-", i), "common"}
	return cardJSON(facts.Title, "1.0.0", fields{
		"description": facts.Description, "skills": skills, "capabilities": fields{"streaming": true},
		"defaultInputModes": []string{"text/plain"}, "defaultOutputModes": []string{"application/json"},
	})
}

// BenchmarkFill times the two ways in which a store fills, beside the signatures
// that both must verify.
func BenchmarkFill(b *testing.B) {
	const agents = 4000
	f := newForge()
	claims := make([]*Claim, agents)
	for i := range claims {
		claims[i] = f.publish(nodeA, 1, proseCard(i))
	}
	c := f.open(b)
	c.admit(b, claims...)
	perCard := func(b *testing.B) { b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*agents), "ns/card") }

	b.Run("signatures", func(b *testing.B) {
		for b.Loop() {
			for _, r := range c.table.byID {
				check(r.Signer.VerifyRecord(r.Signed.GetRecord(), r.Signed.GetSignature()))
				check(r.Signer.VerifyCard(r.Card.Served))
			}
		}
		perCard(b)
	})
	b.Run("sync", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			fresh := f.openIn(b.TempDir())
			for batch := range slices.Chunk(claims, 256) {
				fresh.admit(b, batch...)
			}
			check(fresh.Close())
		}
		perCard(b)
	})
	b.Run("restart", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			c.reopen()
		}
		perCard(b)
		b.ReportMetric(float64(c.table.used[NamespaceOf(nodeA)])/agents, "weight/card")
		check(c.Close())
		c.Store = nil
		before := liveHeap()
		c.Store = must(Open(c.cfg))
		b.ReportMetric((liveHeap()-before)/agents, "B/card")
		runtime.KeepAlive(claims)
	})
}
