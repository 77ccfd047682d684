package preflight

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/client"
)

const (
	ruleVersionReused agentcard.Rule = "fleet-version-reused"
	ruleOverlap       agentcard.Rule = "fleet-overlap"
	ruleNotCompared   agentcard.Rule = "fleet-skipped"
	ruleNoFleet       agentcard.Rule = "fleet-unreachable"
)

// Compare asks a node whether the fleet has each card's version under another
// digest, whether other teams offer its skills, and whether its callers would find them.
// The cards are taken to be of namespace, or if that is empty, of the node's own.
func (r *Report) Compare(ctx context.Context, node *client.Client, namespace string) error {
	defer r.settle()
	if namespace == "" {
		self, err := node.Status(ctx)
		if err != nil {
			return err
		}
		namespace = self.GetNamespace()
	}
	// A large fleet's tags take about as long to list as all the rest, so both go on at once.
	ctx, cancel := context.WithCancel(ctx)
	var listing sync.WaitGroup
	defer listing.Wait()
	defer cancel()
	tags := sync.OnceValues(func() (vocabulary, error) { return fleetTags(ctx, node) })
	listing.Go(func() { _, _ = tags() })

	for _, card := range r.Cards {
		if card.facts == nil {
			card.warn(ruleNotCompared, card.Path, "the card was not compared with the fleet, as a node refuses it", "correct its errors first")
			continue
		}
		if err := card.compareVersion(ctx, node, namespace); err != nil {
			return err
		}
		if err := card.compareSkills(ctx, node, namespace); err != nil {
			return err
		}
	}
	r.adviseOnSearch(ctx, node, namespace, tags)
	return nil
}

// FailCompare records why [Report.Compare] could not finish.
func (r *Report) FailCompare(err error) {
	message, fix, _ := strings.Cut(err.Error(), "\n")
	r.fail(ruleNoFleet, "$", message, cmp.Or(strings.TrimSpace(fix), `see "a2a-node status"`))
	r.settle()
}

func (c *Card) compareVersion(ctx context.Context, node *client.Client, namespace string) error {
	id := namespace + "/" + c.Name
	published, err := node.Get(ctx, id)
	if err != nil && status.Code(err) != codes.NotFound {
		return err
	}
	c.finished(ruleVersionReused)
	if facts, err := agentcard.Describe([]byte(published.GetAgent().GetCard())); err == nil && published.GetAgent().GetStatus() != "down" {
		c.published = facts.Skills
	}
	for _, other := range published.GetInstances() {
		if other.GetVersion() == c.Version && other.GetDigest() != c.Digest {
			c.fail(ruleVersionReused, c.Path+".version",
				fmt.Sprintf("node %.80q publishes %s at version %.80q with another digest, %s", other.GetNode(), id, c.Version, other.GetDigest()),
				"give the changed card a new version")
			break
		}
	}
	return nil
}

func (c *Card) compareSkills(ctx context.Context, node *client.Client, namespace string) error {
	finder := rivalFinder{node, namespace, make(map[string][]outline)}
	for i, skill := range c.facts.Skills {
		if i == maxSkillsCompared {
			c.warn(ruleNotCompared, c.Path+".skills", fmt.Sprintf("only the first %d skills were compared with the fleet", i), "split the agent")
			return nil
		}
		rivals, err := finder.find(ctx, skill)
		if err != nil {
			return err
		}
		if len(rivals) > maxOverlapsShown {
			rivals = append(rivals[:maxOverlapsShown], "others")
		}
		if len(rivals) > 0 {
			c.warn(ruleOverlap, fmt.Sprintf("%s.skills[%d]", c.Path, i), fmt.Sprintf("the skill %.80q overlaps with %s", skill.ID, strings.Join(rivals, ", ")),
				"call that agent instead, or say in the name and tags what sets yours apart")
		}
	}
	c.finished(ruleOverlap)
	return nil
}
