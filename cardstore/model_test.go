package cardstore_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"
)

// bestMatches gives what Find must, from profiles whose nodes are all in contact: for each
// agent its best instance that meets q. Of equally good ones, that is the first in the store's order.
func (c *cache) bestMatches(profiles map[record.Key]profile, q catalog.Query) (agents []string) {
	best := map[string]profile{}
	for _, p := range profiles {
		id := record.NamespaceOf(p.node) + "/" + p.name
		held, ok := best[id]
		place := func(p profile) int {
			return slices.IndexFunc(c.Instances(id), func(i catalog.Instance) bool { return i.Node == p.node })
		}
		better := ok && cmp.Or(cmp.Compare(p.status, held.status), cmp.Compare(p.region, held.region), place(p)-place(held)) < 0
		if p.meets(q) && (!ok || better) {
			best[id] = p
		}
	}
	for id, p := range best {
		agents = append(agents, fmt.Sprintf("%d %s %s %s", p.status, p.region, id, p.node))
	}
	slices.Sort(agents)
	return agents
}

// One store goes through every check, so its parts are merged, emptied and reloaded.
func TestReplicasAmongManyAgentsAgreeWithAScanThroughChangesAndRestarts(t *testing.T) {
	t.Parallel()
	f := newForge()
	c := f.open(t)
	profiles, sequence := map[record.Key]profile{}, uint64(0)
	rapid.Check(t, func(t *rapid.T) {
		var changes []*record.Unverified
		for range one(t, 1, 10, 100) {
			sequence++
			p := drawProfile(t, fmt.Sprint("agent-", rapid.IntRange(0, 300).Draw(t, "agent")))
			if twin, ok := profiles[record.InstanceKey(nodeA, p.name)]; ok && one(t, true, false) {
				twin.region = p.region
				p = twin // so that replicas share a document
			}
			p.node, p.status = one(t, nodeA, nodeC, nodeS), one(t, catalog.Up, catalog.Up, catalog.Down)
			profiles[record.InstanceKey(p.node, p.name)], changes = p, append(changes, p.claim(f, sequence))
		}
		keys := slices.SortedFunc(maps.Keys(profiles), func(a, b record.Key) int { return cmp.Compare(a.Name+a.Node, b.Name+b.Node) })
		for _, key := range keys[:len(keys)*one(t, 0, 0, 0, 1, 6)/10] {
			sequence++
			delete(profiles, key)
			changes = append(changes, f.withdraw(key.Node, sequence, key.Name))
		}
		c.hear(nodeA, nodeC, nodeS)
		switch one(t, "admit", "admit", "reopen", "crash") {
		case "admit":
			c.admit(t, changes...)
		case "reopen":
			c.admit(t, changes...)
			c.reopen()
		default:
			check(c.Flush())
			check(c.Commit(changes, f.blobs, nil))
			c.crash()
		}
		c.hear(nodeA, nodeC, nodeS)
		equal(t, "set aside", c.SetAside(), "")
		equal(t, "instances", c.Counts().Instances, len(profiles))

		for range 15 {
			q := drawQuery(t)
			q.Limit = one(t, 7, 64, catalog.MaxLimit)
			want := c.bestMatches(profiles, q)
			var got []string
			for more := true; more; more = q.PageToken != "" {
				page := must(c.Find(q))
				equal(t, fmt.Sprintf("total of %+v", q), page.Total, len(want))
				for _, m := range page.Matches {
					got = append(got, fmt.Sprintf("%d %s %s %s", m.Status, m.Region, m.Agent, m.Node))
				}
				q.PageToken = page.NextPageToken
			}
			equal(t, fmt.Sprintf("%+v", q), got, want)

			q.Limit = 0
			w := must(c.Watch(q))
			equal(t, fmt.Sprintf("first events of %+v", q), len(drain(w)), len(want)+1)
			w.Close()
		}
	})
}
