// Package rollout says whether a node has reached the end of a rollout.
package rollout

import (
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A goal and a node's progress travel to and from every node.
const (
	maxGoalSize = 1024
	// A node that lags names at most maxServed cards, and cuts their versions short.
	maxServed        = 3
	maxServedVersion = 40
)

// A Goal is where a rollout ends: the agent is up, and every instance that lookups
// return has the right card.
type Goal struct {
	// Digest and Version, a range, may be empty.
	Agent, Digest, Version string
	// SkipRegions may be out of contact, so their stale instances do not count.
	SkipRegions []string

	filter *catalog.Filter
}

// ParseGoal reads a goal as a user writes it.
func ParseGoal(agent, digest, version string, skipRegions ...string) (Goal, error) {
	if len(agent)+len(version) > maxGoalSize {
		return Goal{}, fault.Errorf(fault.ErrInvalid, "the agent and the version range take over %d bytes: shorten the range", maxGoalSize)
	}
	for _, region := range skipRegions {
		if err := record.CheckRegion(region); err != nil {
			return Goal{}, fault.Errorf(fault.ErrInvalid, "%w", err)
		}
	}
	namespace, name, err := record.ParseAgent(agent)
	if err != nil {
		return Goal{}, err
	}
	if digest != "" {
		parsed, err := agentcard.ParseDigest(digest)
		if err != nil {
			return Goal{}, fault.Errorf(fault.ErrInvalid, "%w\n  `a2a-node check FILE` prints a card's digest", err)
		}
		digest = parsed.String()
	}
	f, err := catalog.Compile(catalog.Query{Version: version})
	if err != nil {
		return Goal{}, err
	}
	return Goal{Agent: namespace + "/" + name, Digest: digest, Version: version, SkipRegions: skipRegions, filter: f}, nil
}

func (g Goal) admits(i catalog.Instance) bool {
	return (g.Digest == "" || g.Digest == i.Digest.String()) && g.filter.AdmitsVersion(i.Version)
}

// Progress reports whether lookups among the agent's instances meet the goal. If they do not, it lists
// the first few cards that they consider, beginning with those in the way.
func (g Goal) Progress(instances []catalog.Instance) (met bool, serves []*peerv1.Served) {
	eligible := slices.DeleteFunc(slices.Clone(instances), func(i catalog.Instance) bool { return i.Exclusion != catalog.Eligible })
	var inTheWay []catalog.Instance
	for _, i := range eligible {
		returned := i.Status == catalog.Up || i.Status == catalog.Stale && !slices.Contains(g.SkipRegions, i.Region)
		if returned && !g.admits(i) {
			inTheWay = append(inTheWay, i)
		}
	}
	if len(inTheWay) == 0 && len(eligible) > 0 && eligible[0].Status == catalog.Up {
		return true, nil
	}
	return false, distinctCards(append(inTheWay, eligible...))
}

func distinctCards(instances []catalog.Instance) (cards []*peerv1.Served) {
	for _, i := range instances {
		card := &peerv1.Served{Digest: i.Digest.String(), Version: shortVersion(i.Version), Status: i.Status.String()}
		same := func(other *peerv1.Served) bool {
			return other.GetDigest() == card.GetDigest() && other.GetStatus() == card.GetStatus()
		}
		if !slices.ContainsFunc(cards, same) {
			cards = append(cards, card)
		}
		if len(cards) == maxServed {
			break
		}
	}
	return cards
}

func shortVersion(version string) string {
	return strings.ToValidUTF8(version[:min(len(version), maxServedVersion)], "")
}
