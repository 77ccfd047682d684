package cardstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func policyKey() Key { return Key{Kind: peerv1.Kind_KIND_POLICY} }

// Policy returns the fleet's policy, or nil. Its sequence is its version.
func (s *Store) Policy() *Record { return s.Record(policyKey()) }

func checkPolicy(claim *Claim, nested bool) (err error) {
	if nested {
		return errors.New("one policy holds another")
	}
	if claim.Rules, err = parse(claim.GetPolicy().GetRules(), true); err != nil {
		return err
	}
	if claim.Rules.GetRules() == nil || claim.Rules.GetSequence() != claim.GetSequence() {
		return errors.New("it does not hold the rules of its version")
	}
	return nil
}

func checkRules(rules *peerv1.Rules) error {
	for _, block := range rules.GetBlock() {
		if size := len(block.GetDigest()); size != 0 && size != len(agentcard.Digest{}) {
			return fmt.Errorf("the rule that blocks %.200q has a malformed digest", block.GetAgent())
		}
	}
	return nil
}

// A policy is rules made quick to apply. The zero value hides nothing.
type policy struct {
	blocked map[blockage]bool
	// tags and skills give the namespaces for which each is reserved.
	tags, skills map[string][]string
}

// A blockage with no digest is of every card of the agent.
type blockage struct{ agent, digest string }

func (b blockage) String() string {
	if b.digest == "" {
		return "block " + b.agent
	}
	return fmt.Sprintf("block %s at sha256:%x", b.agent, b.digest)
}

func newPolicy(rules *peerv1.Rules) policy {
	p := policy{blocked: make(map[blockage]bool), tags: make(map[string][]string), skills: make(map[string][]string)}
	for _, block := range rules.GetBlock() {
		p.blocked[blockage{block.GetAgent(), string(block.GetDigest())}] = true
	}
	for _, reserve := range rules.GetReserve() {
		if tag := fold(reserve.GetTag()); tag != "" {
			p.tags[tag] = append(p.tags[tag], reserve.GetNamespaces()...)
		}
		if skill := fold(reserve.GetSkill()); skill != "" {
			p.skills[skill] = append(p.skills[skill], reserve.GetNamespaces()...)
		}
	}
	return p
}

// hides returns the rule that hides a published instance, or "". Tags and skills
// are folded as filters fold them, so no spelling both evades a rule and matches.
func (p policy) hides(record *Record) string {
	if p.blocked == nil {
		return ""
	}
	agent, card := record.Agent(), record.Card
	for _, b := range []blockage{{agent, ""}, {agent, string(card.Digest[:])}} {
		if p.blocked[b] {
			return b.String()
		}
	}
	reserved := func(kind, name string, owners map[string][]string) string {
		if namespaces, ok := owners[name]; ok && !slices.Contains(namespaces, record.Namespace()) {
			return fmt.Sprintf("reserve %s %q for %s", kind, name, strings.Join(namespaces, ", "))
		}
		return ""
	}
	for _, skill := range card.skills {
		if rule := reserved("skill", skill.id, p.skills); rule != "" {
			return rule
		}
		for _, tag := range skill.tags {
			if rule := reserved("tag", tag, p.tags); rule != "" {
				return rule
			}
		}
	}
	return ""
}

// adoptPolicy hides records and drops none, so an unblock takes effect at once.
func (s *Store) adoptPolicy(record *Record) {
	old := s.policy
	s.policy = newPolicy(record.Rules.GetRules())
	for _, records := range s.table.byAgent {
		for _, record := range records {
			if old.hides(record) != s.policy.hides(record) {
				s.touch(record)
			}
		}
	}
}

// WouldHide lists the instances that rules would hide, by agent, each with its
// HiddenBy set.
func (s *Store) WouldHide(rules *peerv1.Rules) []*Instance {
	p := newPolicy(rules)
	instances := s.instancesWhere(func(i *Instance) bool { return p.hides(i.record) != "" })
	for n, instance := range instances {
		marked := *instance
		marked.HiddenBy = p.hides(instance.record)
		instances[n] = &marked
	}
	return instances
}

// Unmatched lists the rules that name what no instance has, as a mistyped one does.
func (s *Store) Unmatched(rules *peerv1.Rules) (unmatched []string) {
	cards, tags, skills := make(map[blockage]bool), make(map[string]bool), make(map[string]bool)
	for _, i := range s.instancesWhere(func(*Instance) bool { return true }) {
		cards[blockage{i.Agent, ""}], cards[blockage{i.Agent, string(i.Card.Digest[:])}] = true, true
		for _, skill := range i.Card.skills {
			skills[skill.id] = true
			for _, tag := range skill.tags {
				tags[tag] = true
			}
		}
	}
	for _, block := range rules.GetBlock() {
		if b := (blockage{block.GetAgent(), string(block.GetDigest())}); !cards[b] {
			unmatched = append(unmatched, b.String())
		}
	}
	for _, reserve := range rules.GetReserve() {
		if tag := reserve.GetTag(); tag != "" && !tags[fold(tag)] {
			unmatched = append(unmatched, fmt.Sprintf("reserve tag %q", tag))
		}
		if skill := reserve.GetSkill(); skill != "" && !skills[fold(skill)] {
			unmatched = append(unmatched, fmt.Sprintf("reserve skill %q", skill))
		}
	}
	return unmatched
}

// Hidden lists the instances of one node that the policy hides.
func (s *Store) Hidden(node string) (instances []*Instance) {
	if s.Policy() == nil {
		return nil
	}
	for _, record := range s.RecordsOf(node) {
		for _, instance := range s.Instances(record.Agent()) {
			if instance.record.Key == record.Key && instance.HiddenBy != "" {
				instances = append(instances, instance)
			}
		}
	}
	slices.SortFunc(instances, func(a, b *Instance) int { return strings.Compare(a.Agent, b.Agent) })
	return instances
}
