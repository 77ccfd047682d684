package cardstore

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Goal is where a rollout ends: the agent is up, and every instance that lookups
// return has the right card.
type Goal struct {
	// Digest and Version, a range, may be empty.
	Agent, Digest, Version string
	// SkipRegions may be out of contact, so their stale instances do not count.
	SkipRegions []string

	version *semver.Constraints
}

// ParseGoal reads a goal as a user writes it.
func ParseGoal(agent, digest, version string, skipRegions ...string) (Goal, error) {
	if len(agent)+len(version) > maxGoalSize {
		return Goal{}, Errorf(ErrInvalid, "the agent and the version range take over %d bytes: shorten the range", maxGoalSize)
	}
	for _, region := range skipRegions {
		if err := CheckRegion(region); err != nil {
			return Goal{}, Errorf(ErrInvalid, "%w", err)
		}
	}
	namespace, name, err := ParseAgent(agent)
	if err != nil {
		return Goal{}, err
	}
	if digest != "" {
		parsed, err := agentcard.ParseDigest(digest)
		if err != nil {
			return Goal{}, Errorf(ErrInvalid, "%w\n  `a2a-node check FILE` prints a card's digest", err)
		}
		digest = parsed.String()
	}
	f, err := compile(Query{Version: version})
	if err != nil {
		return Goal{}, err
	}
	return Goal{Agent: namespace + "/" + name, Digest: digest, Version: version, SkipRegions: skipRegions, version: f.version}, nil
}

func (g Goal) admits(card *Card) bool {
	return (g.Digest == "" || g.Digest == card.Digest.String()) &&
		(g.version == nil || card.version != nil && g.version.Check(card.version))
}

// Progress reports whether lookups here meet the goal. If they do not, it lists
// the first few cards that they consider, beginning with those in the way.
func (s *Store) Progress(goal Goal) (met bool, serves []*peerv1.Served) {
	a, err := s.agent(goal.Agent)
	if err != nil {
		return false, nil
	}
	var inTheWay []*Instance
	for _, instance := range a.eligible {
		returned := instance.Status == Up || instance.Status == Stale && !slices.Contains(goal.SkipRegions, instance.Region)
		if returned && !goal.admits(instance.Card) {
			inTheWay = append(inTheWay, instance)
		}
	}
	if len(inTheWay) == 0 && a.eligible[0].Status == Up {
		return true, nil
	}
	return false, distinctCards(append(inTheWay, a.eligible...))
}

func distinctCards(instances []*Instance) (cards []*peerv1.Served) {
	for _, instance := range instances {
		card := &peerv1.Served{Digest: instance.Card.Digest.String(), Version: shortVersion(instance.Card), Status: instance.Status.String()}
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

func shortVersion(card *Card) string {
	version := card.Facts.Version
	return strings.ToValidUTF8(version[:min(len(version), maxServedVersion)], "")
}
