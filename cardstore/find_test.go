package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"

	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A profile is what a test says of an agent. It makes the card, and judges a
// query without the store's help.
type profile struct {
	node, name, region, input, output, auth string
	major                                   int
	status                                  catalog.Status
	capabilities                            []string
	skills                                  [][]string // an id, then tags
	faces                                   [][2]string
}

func one[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "one") }

func some[T comparable](t *rapid.T, choices ...T) []T {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(choices), 0, 2, rapid.ID).Draw(t, "some")
}

func drawProfile(t *rapid.T, name string) profile {
	p := profile{
		node: one(t, nodeA, nodeS, nodeB), name: name, region: one(t, "eu", "us"), major: one(t, 1, 2, 3), status: one(t, catalog.Up, catalog.Down),
		input: one(t, "text/plain", "image/png"), output: one(t, "text/plain", "image/png"), auth: one(t, "none", "bearer", "basic"),
		capabilities: some(t, "streaming", "pushNotifications"),
	}
	if p.node == nodeB {
		p.status = catalog.Stale
	}
	for _, id := range some(t, "score", "refund") {
		p.skills = append(p.skills, append([]string{id}, some(t, "fraud", "risk", "tax")...))
	}
	for range one(t, 1, 2) {
		p.faces = append(p.faces, [2]string{one(t, "JSONRPC", "HTTP+JSON"), one(t, "1.0", "0.3")})
	}
	return p
}

func (p profile) claim(f *forge, sequence uint64) *record.Unverified {
	skills, faces, capabilities := []fields{}, []fields{}, fields{}
	for _, s := range p.skills {
		skills = append(skills, fields{"id": s[0], "name": s[0], "description": "A skill.", "tags": s[1:]})
	}
	for i, face := range p.faces {
		faces = append(faces, endpoint(fmt.Sprint("https://agent.example/", i), face[0], face[1]))
	}
	for _, capability := range p.capabilities {
		capabilities[capability] = true
	}
	card := fields{
		"skills": skills, "supportedInterfaces": faces, "capabilities": capabilities,
		"defaultInputModes": []string{p.input}, "defaultOutputModes": []string{p.output},
	}
	if p.auth != "none" {
		card["securitySchemes"] = fields{"s": fields{"type": "http", "scheme": p.auth}}
		card["security"] = []fields{{"s": []string{}}}
	}
	edits := []edit{inRegion(p.region)}
	if p.status == catalog.Down {
		edits = append(edits, down)
	}
	return f.publish(p.node, sequence, cardJSON(p.name, fmt.Sprint("v", p.major), card), edits...)
}

func (p profile) meets(q catalog.Query) bool {
	is := func(want, has string) bool { return want == "" || strings.EqualFold(want, has) }
	among := func(wants []string, has string) bool { return len(wants) == 0 || slices.Contains(wants, has) }
	all := func(wants, has []string) bool {
		return !slices.ContainsFunc(wants, func(want string) bool {
			return !slices.ContainsFunc(has, func(h string) bool { return is(want, h) })
		})
	}
	skill := slices.ContainsFunc(p.skills, func(s []string) bool { return is(q.Skill, s[0]) && all(q.Tags, s[1:]) })
	face := slices.ContainsFunc(p.faces, func(f [2]string) bool { return is(q.Binding, f[0]) && is(q.ProtocolVersion, f[1]) })
	version := map[string]bool{"": true, ">=2": p.major >= 2, "^1": p.major == 1, "9": false}[q.Version]
	status := slices.Contains(q.Statuses, p.status) || len(q.Statuses) == 0 && p.status != catalog.Down
	return (skill || q.Skill == "" && len(q.Tags) == 0) && face && version && status && !slices.Contains(q.Exclude, p.node) &&
		among(q.Namespaces, record.NamespaceOf(p.node)) && among(q.Regions, p.region) && among(q.Auth, p.auth) &&
		all(q.Capabilities, p.capabilities) && is(q.InputMode, p.input) && is(q.OutputMode, p.output)
}

func drawQuery(t *rapid.T) (q catalog.Query) {
	filters := []func(){
		func() { q.Tags = some(t, "FRAUD", "risk", "tax", "absent") },
		func() { q.Skill = one(t, "Score", "refund") },
		func() { q.Version = one(t, ">=2", "^1", "9") },
		func() { q.Namespaces = some(t, "pay", "support", "absent") },
		func() { q.Regions = some(t, "eu", "us", "absent") },
		func() { q.Capabilities = some(t, "streaming", "pushNotifications") },
		func() { q.Auth = some(t, "none", "bearer", "basic") },
		func() { q.Binding = one(t, "JSONRPC", "HTTP+JSON") },
		func() { q.ProtocolVersion = one(t, "1.0", "0.3") },
		func() { q.InputMode = one(t, "text/plain", "image/png") },
		func() { q.OutputMode = one(t, "text/plain", "image/png") },
		func() { q.Exclude = some(t, nodeA, nodeC, nodeS) },
		func() { q.Statuses = some(t, catalog.Up, catalog.Stale, catalog.Down) },
	}
	for range one(t, 1, 2, 3, 4) {
		one(t, filters...)()
	}
	return q
}

// scan gives the agents that meet q, by status, then nearness, then id.
func scan(profiles map[record.Key]profile, q catalog.Query) (agents []string) {
	for _, p := range profiles {
		if p.meets(q) {
			agents = append(agents, fmt.Sprintf("%d %s %s/%s", p.status, p.region, record.NamespaceOf(p.node), p.name))
		}
	}
	slices.Sort(agents)
	return agents
}

func TestEveryPageOfEveryFilterAgreesWithAScan(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA, nodeS)
	// One store goes through all the checks, so its index is reused and reshaped.
	profiles, sequence := map[record.Key]profile{}, uint64(0)
	rapid.Check(t, func(t *rapid.T) {
		for key := range profiles {
			sequence++
			c.admit(t, f.withdraw(key.Node, sequence, key.Name))
		}
		clear(profiles)
		for i := range 12 {
			sequence++
			p := drawProfile(t, fmt.Sprint("agent-", i))
			profiles[record.InstanceKey(p.node, p.name)] = p
			c.admit(t, p.claim(f, sequence))
		}
		for range 30 {
			q := drawQuery(t)
			q.Limit = one(t, 0, 1, 3)
			want := scan(profiles, q)
			var got []string
			for more := true; more; more = q.PageToken != "" {
				page := must(c.Find(q))
				equal(t, fmt.Sprintf("total of %+v", q), page.Total, len(want))
				for _, m := range page.Matches {
					got = append(got, fmt.Sprintf("%d %s %s", m.Status, m.Region, m.Agent))
				}
				q.PageToken = page.NextPageToken
			}
			equal(t, fmt.Sprintf("%+v", q), got, want)
		}
	})
}

func TestPagingNeitherSkipsNorRepeatsWhenOthersComeAndGo(t *testing.T) {
	f := newForge()
	c := f.open(t)
	for _, name := range []string{"b", "c", "d"} {
		c.admit(t, f.publish(nodeA, 1, cardJSON(name, "1")))
	}
	token := must(c.Find(catalog.Query{Limit: 2})).NextPageToken
	c.admit(t, f.withdraw(nodeA, 2, "b"), f.withdraw(nodeA, 2, "c"), f.publish(nodeA, 1, cardJSON("a", "1")))
	c.finds(t, catalog.Query{PageToken: token}, "pay/d 1 stale@a")
}

func TestBadQueryIsRefusedAndNeverWidened(t *testing.T) {
	c := newForge().open(t)
	for _, q := range []catalog.Query{
		{Limit: -1}, {Limit: catalog.MaxLimit + 1}, {PageToken: "?"}, {Version: "newest"}, {Version: " "},
		{Tags: []string{" "}}, {Tags: slices.Repeat([]string{"a"}, 65)}, {Skill: " "}, {Binding: " "}, {InputMode: " "},
		{Namespaces: []string{"Pay!"}}, {Regions: []string{"e u"}}, {Auth: []string{"magic"}}, {Capabilities: []string{"streamin"}},
	} {
		if _, err := c.Find(q); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("Find(%+v) = %v, want an invalid query", q, err)
		}
	}
}
