package node

import (
	"cmp"
	"context"
	"slices"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore/catalog"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/gossip/survey"
	"github.com/a2a-node/a2a-node/internal/rollout"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Rollout says whether a caller's view meets the goal or, with everywhere, all nodes
// in contact do. Only the regions that it skips may then be out of contact.
func (n *Node) Rollout(ctx context.Context, view cardstore.View, goal rollout.Goal, everywhere bool) (*a2anodev1.Rollout, error) {
	// A node that has yet to meet its fleet would take itself for all of it.
	if err := cmp.Or(n.Unsynced(), n.Ready()); err != nil {
		return nil, err
	}
	instances := view.Instances(goal.Agent)
	keys := keysOf(instances)
	if !everywhere || !mayAsk(goal, instances, keys) {
		met, serves := goal.Progress(instances)
		r := rolloutOf(goal, []survey.Finding{{Node: n.publisher.Node(), Answer: &peerv1.SurveyAnswer{Met: met, Serves: serves}}}, nil, false)
		r.Unasked, r.Done = everywhere, r.Done && !everywhere
		return r, nil
	}
	question := &peerv1.Survey{Agent: goal.Agent, Digest: goal.Digest, VersionRange: goal.Version, SkipRegions: goal.SkipRegions}
	var findings []survey.Finding
	for _, key := range keys {
		more, err := n.surveyAudience(ctx, question, key)
		if err != nil {
			return nil, err
		}
		findings = survey.Join(findings, more)
	}
	peers := slices.DeleteFunc(view.Peers(), func(peer record.Peer) bool {
		return !slices.ContainsFunc(keys, func(key audience.Ref) bool { return mayRead(peer.Node, key.Audience) })
	})
	r := rolloutOf(goal, findings, peers, n.store.CutOff(goal.SkipRegions))
	r.VisibleTo = namespacesOf(keys)
	return r, nil
}

// namespacesOf lists, in order, those that may read what any of some keys seal. It is empty if all may.
func namespacesOf(keys []audience.Ref) (namespaces []string) {
	for _, key := range keys {
		if key.Audience == audience.Public {
			return nil
		}
		namespaces = append(namespaces, key.Audience.Namespaces()...)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// mayAsk reports whether each audience knows the agent and the digest already. One that it does not may be private.
func mayAsk(goal rollout.Goal, instances []catalog.Instance, keys []audience.Ref) bool {
	for _, key := range keys {
		if !slices.ContainsFunc(instances, func(i catalog.Instance) bool {
			return i.Key.Audience == key.Audience && (goal.Digest == "" || goal.Digest == i.Digest.String())
		}) {
			return false
		}
	}
	return len(keys) > 0
}

// keysOf returns a key for each audience of an agent's best instance and of those that are up. A public one's is zero.
func keysOf(instances []catalog.Instance) (keys []audience.Ref) {
	for place, i := range instances {
		isNew := !slices.ContainsFunc(keys, func(key audience.Ref) bool { return key.Audience == i.Key.Audience })
		if isNew && (place == 0 || i.Exclusion == catalog.Eligible && i.Status == catalog.Up) {
			keys = append(keys, i.Key)
		}
	}
	return keys
}

// answerSurvey returns nil if a survey is malformed.
func (n *Node) answerSurvey(question *peerv1.Survey) *peerv1.SurveyAnswer {
	switch {
	case question.GetDrain() != nil:
		return &peerv1.SurveyAnswer{Met: n.knowsOfDrain(question.GetDrain())}
	case question.GetSealed() != nil:
		return n.answerSealed(question)
	}
	return n.answerGoal(question, audience.Public)
}

// answerGoal looks only at the instances of the audience that asks, or a question would confirm a guess at the others.
func (n *Node) answerGoal(question *peerv1.Survey, asker audience.Audience) *peerv1.SurveyAnswer {
	goal, err := rollout.ParseGoal(question.GetAgent(), question.GetDigest(), question.GetVersionRange(), question.GetSkipRegions()...)
	if err != nil {
		return nil
	}
	met, serves := goal.Progress(slices.DeleteFunc(n.view().Instances(goal.Agent), func(i catalog.Instance) bool { return i.Key.Audience != asker }))
	return &peerv1.SurveyAnswer{Met: met, Serves: serves}
}

// rolloutOf takes a peer with no finding to be out of contact, whatever has
// become of it since the survey.
func rolloutOf(goal rollout.Goal, findings []survey.Finding, peers []record.Peer, cutOff bool) *a2anodev1.Rollout {
	r := &a2anodev1.Rollout{Agent: goal.Agent, Nodes: int32(len(findings)), CutOff: cutOff}
	asked, reached := make(map[string]bool), make(map[string]bool)
	for _, f := range findings {
		asked[f.Node.GetId()], reached[f.Node.GetRegion()] = true, true
		if !f.Answer.GetMet() {
			r.Lagging = append(r.Lagging, rolloutNode(f))
		}
	}
	slices.SortFunc(r.Lagging, func(a, b *a2anodev1.RolloutNode) int {
		return cmp.Or(cmp.Compare(a.GetRegion(), b.GetRegion()), cmp.Compare(a.GetName(), b.GetName()), cmp.Compare(a.GetId(), b.GetId()))
	})
	for _, peer := range peers {
		if !asked[peer.ID] {
			r.OutOfContact = append(r.OutOfContact, rolloutNode(survey.Finding{Node: peer.Node}))
		}
		if !reached[peer.Region] && !slices.Contains(goal.SkipRegions, peer.Region) && !slices.Contains(r.MissingRegions, peer.Region) {
			r.MissingRegions = append(r.MissingRegions, peer.Region)
		}
	}
	r.Done = len(r.Lagging) == 0 && len(r.MissingRegions) == 0 && !cutOff
	return r
}

func rolloutNode(f survey.Finding) *a2anodev1.RolloutNode {
	return &a2anodev1.RolloutNode{
		Id: f.Node.GetId(), Name: f.Node.GetName(), Region: f.Node.GetRegion(), Answered: f.Answer != nil, Serves: f.Answer.GetServes(),
	}
}
