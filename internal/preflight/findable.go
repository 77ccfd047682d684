package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

const (
	ruleTagSpelling agentcard.Rule = "fleet-tag-spelling"
	ruleExampleLost agentcard.Rule = "fleet-example-finds-other"
)

// adviseOnSearch warns of what would keep a fleet's callers from finding the cards. It is only
// advice, so a node that cannot answer fails no card.
func (r *Report) adviseOnSearch(ctx context.Context, node *client.Client, namespace string, awaitTags func() (vocabulary, error)) {
	tags, tagsErr := awaitTags()
	s := searcher{node, maxExamplesTried}
	for _, card := range r.Cards {
		if card.facts == nil {
			continue
		}
		if tagsErr == nil {
			card.compareTags(tags)
		}
		if err := card.tryExamples(ctx, &s, namespace+"/"+card.Name); err != nil {
			r.warn(ruleNotCompared, card.Path, "from here on, examples were not tried as searches: "+err.Error(), "check fewer cards at once")
			break
		}
	}
	if tagsErr != nil {
		r.warn(ruleNotCompared, "$", "tags were not compared with the fleet's: "+tagsErr.Error(), `see "a2a-node tags"`)
	}
}

// A vocabulary has a fleet's commonest tags, by what their spellings share.
type vocabulary map[string][]*a2anodev1.TagCount

func fleetTags(ctx context.Context, node *client.Client) (vocabulary, error) {
	tags, request := make(vocabulary), &a2anodev1.ListTagsRequest{Limit: tagsPerPage}
	for range maxTagPages {
		page, err := node.Tags(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, tag := range page.GetTags() {
			tags[tagStem(tag.GetTag())] = append(tags[tagStem(tag.GetTag())], tag)
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" || page.GetTags()[len(page.GetTags())-1].GetCount() == 1 {
			break
		}
	}
	return tags, nil
}

var withoutSeparators = strings.NewReplacer(" ", "", "-", "", "_", "")

// tagStem drops the separators and an English plural from a folded tag.
func tagStem(tag string) string {
	stem := withoutSeparators.Replace(tag)
	switch {
	case len(stem) < 4, strings.HasSuffix(stem, "ss"), stem == "news", stem == "https":
		return stem
	case strings.HasSuffix(stem, "ies"):
		return strings.TrimSuffix(stem, "ies") + "y"
	}
	return strings.TrimSuffix(stem, "s")
}

// compareTags warns once of each tag that more agents spell another way.
func (c *Card) compareTags(fleet vocabulary) {
	wasOwn, warned := make(map[string]bool), make(map[string]bool)
	for _, skill := range c.published {
		for _, tag := range skill.Tags {
			wasOwn[agentcard.FoldKey(tag)] = true
		}
	}
	for i, skill := range c.facts.Skills[:min(len(c.facts.Skills), maxSkillsCompared)] {
		has := make(map[string]bool)
		for _, tag := range skill.Tags {
			has[agentcard.FoldKey(tag)] = true
		}
		for _, written := range skill.Tags {
			tag, usual, most := agentcard.FoldKey(written), "", int32(0)
			for _, other := range fleet[tagStem(tag)] {
				count := other.GetCount()
				if wasOwn[other.GetTag()] && !has[other.GetTag()] {
					count-- // This card may be about to drop it.
				}
				if count > most || count == most && has[other.GetTag()] {
					usual, most = other.GetTag(), count
				}
			}
			if most > 0 && !has[usual] && !warned[tag] && len(warned) < maxTagWarnings {
				warned[tag] = true
				c.warn(ruleTagSpelling, fmt.Sprintf("%s.skills[%d].tags", c.Path, i),
					fmt.Sprintf("the tag %.80q is spelt %.80q by %d of the fleet's agents, and a filter on that misses this skill", written, usual, most),
					"use that spelling, or add it")
			}
		}
	}
	c.finished(ruleTagSpelling)
}

// A searcher makes a bounded number of searches.
type searcher struct {
	node *client.Client
	left int
}

// first returns nil if nothing matches, or the text cannot be searched for.
func (s *searcher) first(ctx context.Context, text string) (*a2anodev1.Agent, error) {
	if s.left--; s.left < 0 {
		return nil, fmt.Errorf("one run tries %d", maxExamplesTried)
	}
	page, err := s.node.Find(ctx, &a2anodev1.FindRequest{Query: &a2anodev1.Query{Text: text}, Limit: 1})
	if len(page.GetAgents()) > 0 {
		return page.GetAgents()[0], nil
	}
	if status.Code(err) == codes.InvalidArgument {
		return nil, nil
	}
	return nil, err
}

// tryExamples warns of the first example of each skill that leads a search to another agent. A node
// ranks only what is published, so a new example counts if another agent is all but sure to fit it.
func (c *Card) tryExamples(ctx context.Context, s *searcher, id string) error {
	for i, skill := range c.facts.Skills[:min(len(c.facts.Skills), maxSkillsCompared)] {
		path := fmt.Sprintf("%s.skills[%d]", c.Path, i)
		if slices.ContainsFunc(c.Findings, func(f agentcard.Finding) bool { return f.Rule == ruleOverlap && f.Path == path }) {
			continue // That says it already.
		}
		for n, example := range skill.Examples[:min(len(skill.Examples), maxExamplesOfSkill)] {
			if strings.TrimSpace(example) == "" {
				continue
			}
			first, err := s.first(ctx, example)
			if err != nil {
				return err
			}
			isRanked := slices.ContainsFunc(c.published, func(old agentcard.Skill) bool { return slices.Contains(old.Examples, example) })
			if first != nil && first.GetId() != id && (isRanked || first.GetConfidence() >= rivalConfidence) {
				c.warn(ruleExampleLost, fmt.Sprintf("%s.examples[%d]", path, n), fmt.Sprintf("a search for %.120q finds %s first", example, first.GetId()),
					"word it with what only this skill does, or leave that work to the other agent")
				break
			}
		}
	}
	c.finished(ruleExampleLost)
	return nil
}
