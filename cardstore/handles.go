package cardstore

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Every node reads the policy, so that names a private agent by a handle.

// readHandles returns rules, which may be nil, with an agent's id for each handle that this node can open.
func (c *contents) readHandles(rules *peerv1.Rules) *peerv1.Rules {
	if len(handleKeys(rules)) == 0 {
		return rules
	}
	rules = proto.CloneOf(rules)
	for _, block := range rules.GetBlock() {
		if agent, ok := c.keys.AgentOf(block.GetAgent()); ok {
			block.Agent = agent
		}
	}
	return rules
}

func handleKeys(rules *peerv1.Rules) (keys []audience.Ref) {
	for _, block := range rules.GetBlock() {
		if key, ok := audience.ParseHandle(block.GetAgent()); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// followKeys reads the policy's handles again if a key has come, and keeps the keys few. It needs writeMu.
func (c *contents) followKeys() {
	version := c.keys.Version()
	if version == c.keysVersion {
		return
	}
	c.keysVersion = version
	named := handleKeys(record.RulesIn(c.table.Resident(record.PolicyKey())))
	if len(named) > 0 {
		c.adoptPolicy()
	}
	c.keys.Trim(func(key audience.Ref) bool { return c.table.UsesKey(key) || slices.Contains(named, key) })
}

// CheckNamesNoPrivateAgent refuses rules that would show the fleet the name of an agent that is private, or may be.
// It passes a name that the policy in force shows already.
func (v View) CheckNamesNoPrivateAgent(rules *peerv1.Rules) (err error) {
	v.survey(func(c *contents) {
		current := record.RulesIn(c.table.Resident(record.PolicyKey())).GetBlock()
		for _, block := range rules.GetBlock() {
			agent := block.GetAgent()
			isShown := slices.ContainsFunc(current, func(b *peerv1.Block) bool { return b.GetAgent() == agent })
			switch isHandle := audience.LooksLikeHandle(agent); {
			case err != nil:
			case isHandle && len(block.GetDigest()) > 0:
				err = fault.Errorf(fault.ErrConflict, "a rule gives a digest for a private agent, with which any node could confirm a guess at its card\n"+
					"  leave the digest out, and block the whole agent")
			case agent != "" && !isShown && !isHandle:
				err = c.checkIsNotPrivate(agent)
			}
		}
	})
	return err
}

func (c *contents) checkIsNotPrivate(agent string) error {
	var lines string
	hasPublic, seen := false, make(map[audience.Audience]bool)
	for i := range c.table.InstancesOf(c.table.Agent(agent)) {
		if key := c.keys.Find(i.KeyRef()); key == nil {
			hasPublic = true
		} else if !seen[key.Audience] {
			lines, seen[key.Audience] = lines+"\n    - agent: "+key.HandleOf(agent), true
		}
	}
	if hasPublic {
		return nil
	}
	if lines != "" {
		return fault.Errorf(fault.ErrConflict, "%s is private, and every node reads the policy\n  write this in place of that rule, with no digest, and no comment that names the agent:%s", agent, lines)
	}
	namespace := record.NamespaceOf(agent)
	for i := range c.table.InstancesBy(func(p *replica.Publisher) bool { return p.Signer.Namespace == namespace }) {
		if i.Sealed() && i.Standing() {
			return fault.Errorf(fault.ErrConflict, "%s may be one of the private agents that this node cannot read, and every node reads the policy\n"+
				"  apply it through a node of namespace %s", agent, namespace)
		}
	}
	return nil
}
