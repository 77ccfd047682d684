package fullsim

import (
	"context"
	"fmt"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// policies is what the trial knows of the fleet's policy.
type policies struct {
	// proposed gives the agents that each set of rules blocks.
	proposed map[record.ID][]string
	// chosen gives the rules of each version that a node has held or acknowledged.
	chosen map[uint64]record.ID
	latest uint64
}

// choose fails if other rules have had that version.
func (p *policies) choose(rules *record.Unverified) error {
	version := rules.GetSequence()
	if _, ok := p.proposed[rules.ID]; !ok {
		return fmt.Errorf("has a policy %d that nobody applied", version)
	}
	if id, ok := p.chosen[version]; ok && id != rules.ID {
		return fmt.Errorf("has a second policy of version %d", version)
	}
	p.chosen[version], p.latest = rules.ID, max(p.latest, version)
	return nil
}

// blocks reports whether the policy of a version hides an agent.
func (p *policies) blocks(version uint64, agent string) bool {
	return slices.Contains(p.proposed[p.chosen[version]], agent)
}

// rules returns those of the policy in force on m, or nil.
func (m *machine) rules() *record.Unverified {
	if policy := m.Store().Policy(); policy != nil {
		return policy.Rules
	}
	return nil
}

func (m *machine) policyVersion() uint64 {
	if rules := m.rules(); rules != nil {
		return rules.GetSequence()
	}
	return 0
}

// foundLedger founds it on the first machine. The other voters join by themselves,
// while the schedule runs.
func (tr *trial) foundLedger() {
	founder := tr.machines[0]
	tr.note("%s founds the ledger", founder)
	draft, err := founder.DraftCharter(tr.T.Context(), &a2anodev1.DraftCharterRequest{Action: a2anodev1.DraftCharterRequest_ACTION_INIT})
	tr.must(err)
	charter, err := record.SignAsRoot(tr.Authority, draft.GetDraft())
	tr.must(err)
	tr.must(founder.EnactCharter(tr.T.Context(), charter.Signed))
}

// applyPolicy may fail, or be given up while the voters are still at it.
func (tr *trial) applyPolicy(m *machine) {
	var blocked []string
	for range tr.random.IntN(3) {
		blocked = append(blocked, oneOf(tr, tr.machines).namespace+"/"+oneOf(tr, agentNames()))
	}
	patience := oneOf(tr, []time.Duration{30 * time.Millisecond, time.Second, 3 * time.Second})
	tr.note("%s is given %s to apply a policy that blocks %v", m, patience, blocked)
	if err := tr.apply(m, blocked, patience); err != nil {
		tr.note("  which fails: %.100s", err)
	}
}

// apply submits a successor to the policy that m has, which may be out of date.
func (tr *trial) apply(m *machine, blocked []string, patience time.Duration) error {
	rules := &peerv1.Rules{Text: fmt.Sprint("# proposal ", len(tr.policies.proposed))}
	if current := m.rules(); current != nil {
		rules.Predecessor = current.ID[:]
	}
	for _, agent := range blocked {
		rules.Block = append(rules.Block, &peerv1.Block{Agent: agent})
	}
	claim, err := record.SignAsRoot(tr.Authority, &peerv1.Record{
		Sequence: m.policyVersion() + 1, SignedAt: tr.Now().UnixMilli(), Kind: &peerv1.Record_Rules{Rules: rules},
	})
	tr.must(err)
	tr.policies.proposed[claim.ID] = blocked

	ctx, cancel := context.WithTimeout(tr.T.Context(), patience)
	defer cancel()
	if err := m.ApplyPolicy(ctx, claim.Signed); err != nil {
		return err
	}
	if err := tr.policies.choose(claim); err != nil {
		tr.T.Fatalf("%s acknowledges an apply, and so %v", m, err)
	}
	return nil
}

// inspectPolicy checks that:
//
//  8. No two policies ever have one version, and while m keeps its disk, its
//     version never goes back.
//  9. It serves no agent that its policy blocks.
func (tr *trial) inspectPolicy(m *machine, instances served) error {
	if rules := m.rules(); rules != nil {
		if err := tr.policies.choose(rules); err != nil {
			return err
		}
	}
	version := m.policyVersion()
	if err := m.witness.seesPolicy(version); err != nil {
		return err
	}
	for _, instance := range instances {
		if tr.policies.blocks(version, instance.Agent) {
			return fmt.Errorf("serves a blocked agent: %s, under policy %d", instance.Agent, version)
		}
	}
	return nil
}

// liftPolicy checks, in a fleet that has healed, that:
//
//  10. The ledger commits a policy again, here one that hides nothing.
func (tr *trial) liftPolicy() {
	m := oneOf(tr, tr.machines)
	tr.note("%s applies a policy that blocks nothing", m)
	for deadline := time.Now().Add(ledgerHealingTime); ; tr.watch(inspectInterval) {
		err := tr.apply(m, nil, ledgerHealingTime)
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			tr.T.Fatalf("no policy can be applied %s after healing: %v", ledgerHealingTime, err)
		}
	}
}
