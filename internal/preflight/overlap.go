package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A rivalFinder looks for skills like those of one card, outside its namespace.
type rivalFinder struct {
	node      *client.Client
	namespace string
	// skills is by a card's digest, since the searches for one card's skills find many of the same.
	skills map[string][]outline
}

// find names the agents that have a skill like this one. The node proposes candidates, and [outline.overlaps] decides.
func (f rivalFinder) find(ctx context.Context, skill agentcard.Skill) ([]string, error) {
	rivals, ours := map[string]string{}, outlineOf(skill)
	for _, query := range queriesFor(skill) {
		page, err := f.node.Find(ctx, &a2anodev1.FindRequest{Query: query, Limit: maxCandidates})
		if query.GetText() != "" && status.Code(err) == codes.InvalidArgument {
			continue // The skill has no word that can be searched for.
		}
		if err != nil {
			return nil, err
		}
		for _, agent := range page.GetAgents() {
			if strings.HasPrefix(agent.GetId(), f.namespace+"/") {
				continue
			}
			theirs, err := f.skillsOf(agent)
			if err != nil {
				return nil, err
			}
			if i := slices.IndexFunc(theirs, ours.overlaps); i >= 0 {
				rivals[agent.GetId()] = fmt.Sprintf("%s (%.80q)", agent.GetId(), secret.Redact(theirs[i].skill))
			}
		}
	}
	return slices.Sorted(maps.Values(rivals)), nil
}

func (f rivalFinder) skillsOf(agent *a2anodev1.Agent) ([]outline, error) {
	skills, isRead := f.skills[agent.GetDigest()]
	if isRead {
		return skills, nil
	}
	facts, err := agentcard.DescribeAdmitted([]byte(agent.GetCard()))
	if err != nil {
		return nil, fmt.Errorf("cannot read the card of %s: %w", agent.GetId(), err)
	}
	for _, skill := range facts.Skills {
		skills = append(skills, outlineOf(skill))
	}
	if len(f.skills) < maxCandidatesKept {
		f.skills[agent.GetDigest()] = skills
	}
	return skills, nil
}

func queriesFor(skill agentcard.Skill) []*a2anodev1.Query {
	words := agentcard.Words(fmt.Sprintf("%.200s %.200s %.400s", skill.Name, strings.Join(skill.Tags, " "), skill.Description))
	queries := []*a2anodev1.Query{{Skills: &a2anodev1.SkillFilter{Id: fmt.Sprintf("%.200s", skill.ID)}}}
	if len(words) > 0 {
		queries = append(queries, &a2anodev1.Query{Text: strings.Join(words[:min(len(words), maxQueryWords)], " ")})
	}
	return queries
}

// An outline is the words of a skill.
type outline struct {
	skill       string // its id, as written
	id, name    []string
	tags, prose wordSet
	hasOneTag   bool
}

func outlineOf(s agentcard.Skill) outline {
	return outline{
		skill: s.ID, id: agentcard.Words(s.ID), name: agentcard.Words(s.Name),
		tags: setOf(s.Tags), prose: setOf(agentcard.Words(s.Name + " " + s.Description)), hasOneTag: len(s.Tags) == 1,
	}
}

// overlaps reports whether a caller could take one skill for the other: they have
// one id or name, or half of their tags or of their words in common.
func (a outline) overlaps(b outline) bool {
	// "skill-1" is the id of a skill that its author gave none.
	same := func(x, y []string) bool { return len(x) > 0 && x[0] != "skill" && slices.Equal(x, y) }
	leastTags := 2
	if a.hasOneTag && b.hasOneTag {
		leastTags = 1
	}
	return same(a.id, b.id) || same(a.name, b.name) || a.tags.sharesHalf(b.tags, leastTags) || a.prose.sharesHalf(b.prose, 4)
}

// A wordSet is in lower case and in order.
type wordSet []string

func setOf(words []string) wordSet {
	set := make(wordSet, len(words))
	for i, word := range words {
		set[i] = strings.ToLower(word)
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// sharesHalf reports whether two sets have at least the given number of words in
// common, and those are at least half of all that they have.
func (a wordSet) sharesHalf(b wordSet, least int) bool {
	common := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			common++
		}
	}
	return common >= least && 2*common >= len(a)+len(b)-common
}
