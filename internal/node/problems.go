package node

import (
	"errors"
	"fmt"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/publisher"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// maxNamed is how many agents one problem names.
const maxNamed = 5

// problems lists all that is wrong with the node, a line for each.
func (n *Node) problems(status *a2anodev1.Status, published []publisher.Agent, privacy catalog.Privacy) (lines []string) {
	for _, problem := range slices.Concat(
		n.credentialProblems(), n.storeProblems(), sourceProblems(status.GetSources()), n.olderNodeProblems(), n.policyProblems(),
		n.privacyProblems(privacy), loopbackProblems(published), secretProblems(published), drainProblems(published), n.lossProblems(),
		n.gossip.Problems(), n.gatewayProblems(status.GetPartners()), n.fleetProblems(), n.ledger.Problems(), n.model.problems(),
	) {
		lines = append(lines, explain.OneLine(problem))
	}
	return lines
}

func sourceProblems(sources []*a2anodev1.Source) (problems []string) {
	for _, source := range sources {
		if source.GetError() != "" {
			problems = append(problems, source.GetError())
		}
	}
	return problems
}

func (n *Node) storeProblems() (problems []string) {
	if err := n.store.DiskError(); err != nil {
		problems = append(problems, err.Error())
	}
	if aside := n.store.SetAside(); aside != "" {
		problems = append(problems, fmt.Sprintf("the cache was damaged and has been set aside as %s; it refills from peers, but cards published through the API may need publishing again", aside))
	}
	if n.folder.lostCache && !n.publisher.Restored() {
		problems = append(problems, "the cache was missing at the start; it refills from peers, but cards published through the API may need publishing again")
	}
	err := n.publisher.Err()
	// The publisher learns of its own revocation only when it next tries to sign.
	if identity := n.Credential().Identity(); n.store.RevocationOf(identity) != nil {
		err = fmt.Errorf("this node is revoked, and the fleet ignores it: %w", n.store.CheckIdentity(identity, n.cfg.Now()))
	}
	if err != nil && !errors.Is(err, fault.ErrStorage) {
		problems = append(problems, err.Error())
	}
	return problems
}

// fleetProblems are those that this node sees in what others publish.
func (n *Node) fleetProblems() (problems []string) {
	for _, outage := range n.view().Outages() {
		problems = append(problems, outage+"; its agents are served as stale; check that those nodes run, and that their peer ports can be reached from here")
	}
	if agents := n.view().OverQuota(); len(agents) > 0 {
		problems = append(problems, fmt.Sprintf("this node refuses cards of %s, whose namespace is over its quota; withdraw some of its agents, or raise --namespace-quota on every node", listFirst(agents)))
	}
	if namespaces := n.view().Overfull(); len(namespaces) > 0 {
		problems = append(problems, fmt.Sprintf("this node holds more of namespace %s than its quota; it keeps those cards and takes no more; raise --namespace-quota, or withdraw some", listFirst(namespaces)))
	}
	if clashes := n.view().NameClashes(); len(clashes) > 0 {
		problems = append(problems, fmt.Sprintf("cards with different names have one id, and are taken for replicas: %s; rename one of each pair", listFirst(clashes)))
	}
	if agents := n.view().Drifting(); len(agents) > 0 {
		problems = append(problems, fmt.Sprintf("drift in %s: instances that are up share a version, yet their cards differ; `a2a-node get` lists them; publish one card everywhere, or give each its own version", listFirst(agents)))
	}
	return problems
}

func (n *Node) policyProblems() (problems []string) {
	for _, instance := range n.view().Hidden(n.ID()) {
		problems = append(problems, fmt.Sprintf("the fleet's policy hides %s from lookups, by the rule: %s; change the card, or ask for a change to `a2a-node policy show`",
			instance.Agent, instance.HiddenBy))
	}
	return problems
}

func loopbackProblems(published []publisher.Agent) []string {
	var names []string
	for _, agent := range published {
		if agent.OnlyLoopback {
			names = append(names, agent.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("other machines will not return %s, whose endpoints are all on loopback; put an address that they reach in its card, or give its --card a --public-url", listFirst(names))}
}

func secretProblems(published []publisher.Agent) (problems []string) {
	for _, agent := range published {
		if agent.Secret != nil && len(problems) < maxNamed {
			problems = append(problems, fmt.Sprintf("%s is published, though %v; then publish it again", agent.Name, agent.Secret))
		}
	}
	return problems
}

func (n *Node) lossProblems() (problems []string) {
	var gone, older []string
	for _, loss := range n.publisher.Losses() {
		if card := fmt.Sprintf("%s (%s)", loss.Name, loss.Digest); loss.OlderKept {
			older = append(older, card)
		} else {
			gone = append(gone, card)
		}
	}
	const cause = "this data folder has lost cards that were published through the API before the node last stopped"
	if len(gone) > 0 {
		problems = append(problems, fmt.Sprintf("%s: %s; publish or withdraw each", cause, listFirst(gone)))
	}
	if len(older) > 0 {
		problems = append(problems, fmt.Sprintf("%s, and publishes older ones in their place: %s; publish or withdraw each", cause, listFirst(older)))
	}
	return problems
}

func listFirst(names []string) string { return explain.ListFirst(names, maxNamed) }
