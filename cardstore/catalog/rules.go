package catalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/policy"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Rules are a policy as it applies to the documents of a catalog at one moment.
type Rules struct {
	catalog *Catalog
	set     *policy.Set
	// reserved is by part. It is nil for the rules in force, which the parts hold.
	reserved []reservations
}

func (c *Catalog) rules() Rules { return Rules{catalog: c, set: c.policy} }

// PlanRules applies a policy without putting it in force.
func (c *Catalog) PlanRules(set *policy.Set) Rules {
	r := Rules{c, set, make([]reservations, len(c.parts))}
	for p := range c.eachPart {
		r.reserved[p.number] = p.reservations(set)
	}
	return r
}

// SetRules puts in force what was just planned. It writes, and the caller then touches
// the agents that the old rules hid and that the new ones concern.
func (c *Catalog) SetRules(r Rules) {
	c.policy = r.set
	for p := range c.eachPart {
		p.reserved = r.reserved[p.number]
	}
}

func reserveTerm(kind, name string) segment.Term {
	if kind == "tag" {
		return segment.TermOf(tagField, name)
	}
	return segment.TermOf(skillField, name)
}

func (p *part) reservations(set *policy.Set) reservations {
	reserved := make(reservations)
	for i, rule := range slices.Backward(set.Reserves) {
		for _, posting := range p.Find(reserveTerm(rule.Kind, rule.Name)).AppendTo(nil) {
			if doc := p.Doc(posting.Position()); rule.Bars(p.ID(doc)) {
				reserved[doc] = &set.Reserves[i]
			}
		}
	}
	return reserved
}

// hiddenBy returns the rule that hides an instance, or "".
func (r Rules) hiddenBy(i replica.Instance, ref docRef) string {
	if block, blocked := r.set.Blocking(i.Agent(), i.Summary().Digest); blocked {
		return block.String()
	}
	reserved := r.catalog.parts[ref.part].reserved
	if r.reserved != nil {
		reserved = r.reserved[ref.part]
	}
	if rule := reserved[ref.doc]; rule != nil {
		return rule.String()
	}
	return ""
}

// IsHidden reports whether the policy hides a published instance. Without its card only a block can.
func (c *Catalog) IsHidden(i replica.Instance) bool {
	if i.Readable() {
		if doc, indexed := c.findDoc(i.Agent(), i.Summary().Profile, c.listings[i.Slot].doc); indexed {
			return c.rules().hiddenBy(i, doc) != ""
		}
	}
	_, blocked := c.rules().set.Blocking(i.Agent(), i.Summary().Digest)
	return blocked
}

// Concerned lists the agents of which planned rules may hide an instance, in order.
func (r Rules) Concerned() []string {
	ids := slices.Collect(r.set.Blocked())
	for i := range r.catalog.table.InstancesBy(func(p *replica.Publisher) bool { return r.set.BlocksNamespaceOf(p.Node) }) {
		ids = append(ids, i.Agent())
	}
	for p := range r.catalog.eachPart {
		for doc := range maps.Keys(r.reserved[p.number]) {
			ids = append(ids, p.ID(doc))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Hides lists the instances that planned rules hide, by agent, each with its HiddenBy set.
func (r Rules) Hides() (instances []Instance) {
	c := r.catalog
	for _, id := range r.Concerned() {
		for slot, l := range c.listed(c.entry(id)) {
			if rule := r.hiddenBy(c.table.Instance(slot), l.doc); rule != "" {
				instance := c.instance(slot)
				instance.HiddenBy = rule
				instances = append(instances, instance)
			}
		}
	}
	return instances
}

// Unmatched lists the rules that name what no instance has, as a mistyped one does.
func (c *Catalog) Unmatched(rules *peerv1.Rules) (unmatched []string) {
	for _, rule := range rules.GetBlock() {
		block := policy.Block{Agent: rule.GetAgent(), Digest: rule.GetDigest(), Namespace: rule.GetNamespace()}
		if !c.matches(block) {
			unmatched = append(unmatched, block.String())
		}
	}
	for _, rule := range rules.GetReserve() {
		for _, named := range [][2]string{{"tag", rule.GetTag()}, {"skill", rule.GetSkill()}} {
			if kind, name := named[0], named[1]; name != "" && !c.inUse(reserveTerm(kind, agentcard.FoldKey(name))) {
				unmatched = append(unmatched, fmt.Sprintf("reserve %s %q", kind, name))
			}
		}
	}
	return unmatched
}

func (c *Catalog) matches(block policy.Block) bool {
	if block.Namespace == "" {
		return slices.ContainsFunc(c.Instances(block.Agent), func(i Instance) bool { return block.Covers(i.Digest) })
	}
	for signer := range c.table.Signers {
		if signer.Namespace == block.Namespace {
			return true
		}
	}
	return false
}

func (c *Catalog) inUse(term segment.Term) bool {
	for p := range c.eachPart {
		for _, posting := range p.Find(term).AppendTo(nil) {
			if p.agents[p.Doc(posting.Position())] != 0 {
				return true
			}
		}
	}
	return false
}
