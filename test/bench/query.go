package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/url"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/test/e2e"
)

// A lookup is a query that exactly one agent matches.
type lookup struct {
	want                      agent
	tags                      []string
	skill, namespace, version string
}

// lookupsAmong returns a lookup for each of the first agents, in four forms, shuffled.
func lookupsAmong(agents int) []lookup {
	random := rand.New(rand.NewPCG(1, 1))
	lookups := make([]lookup, agents)
	for i, number := range random.Perm(agents) {
		a := agent(number)
		lookups[i] = []lookup{
			{want: a, tags: []string{a.rareTag()}},
			{want: a, skill: a.rareSkill()},
			{want: a, skill: a.rareSkill(), namespace: a.namespace()},
			{want: a, tags: []string{a.sharedTag(), a.rareTag()}, version: fmt.Sprintf(">=%d.0.0", a.major())},
		}[i%4]
	}
	return lookups
}

func (q lookup) path() string {
	values := url.Values{"tag": q.tags}
	for name, value := range map[string]string{"skill": q.skill, "namespace": q.namespace, "version": q.version} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return "/v1/agents?" + values.Encode()
}

func (q lookup) request() *a2anodev1.FindRequest {
	query := &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: q.tags, Id: q.skill}, Version: q.version}
	if q.namespace != "" {
		query.Namespaces = []string{q.namespace}
	}
	return &a2anodev1.FindRequest{Query: query}
}

// check returns an error unless found is the one right agent, with its whole card.
func (q lookup) check(found []e2e.Agent) error {
	if len(found) != 1 || found[0].ID != q.want.id() {
		return fmt.Errorf("%s gives %d agents, and not %s alone", q.path(), len(found), q.want.id())
	}
	if card := found[0].Card; len(card) < cardSize || !bytes.Contains(card, []byte(q.want.rareTag())) {
		return fmt.Errorf("%s gives %s without its card", q.path(), q.want.id())
	}
	return nil
}
