package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A line of progress names maxInProgress nodes, and the last report maxInReport.
const (
	maxInProgress = 3
	maxInReport   = 50
)

func describeProgress(r *a2anodev1.Rollout, err error) string {
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return cause
	}
	progress := countReady(r)
	if len(r.GetLagging()) > 0 {
		progress += "; lagging: " + listRolloutNodes(r.GetLagging(), maxInProgress)
	}
	if len(r.GetMissingRegions()) > 0 {
		progress += "; regions out of contact: " + strings.Join(r.GetMissingRegions(), ", ")
	}
	if r.GetCutOff() {
		progress += "; most nodes are out of contact"
	}
	return progress
}

func describeDone(r *a2anodev1.Rollout, everywhere bool) string {
	if !everywhere {
		return printable(r.GetAgent()) + " is ready on this node."
	}
	done := fmt.Sprintf("%s is ready on every node in contact (%d).", r.GetAgent(), r.GetNodes())
	if members := r.GetVisibleTo(); len(members) > 0 {
		done = fmt.Sprintf("%s is ready on every node of %s in contact (%d). It is private, so no others were asked.", r.GetAgent(), strings.Join(members, ", "), r.GetNodes())
	}
	if away := r.GetOutOfContact(); len(away) > 0 {
		done += " Out of contact, and not asked: " + listRolloutNodes(away, maxInReport) + "."
	}
	return printable(done)
}

func describeShortfall(r *a2anodev1.Rollout) string {
	lines := []string{countReady(r)}
	lagging := r.GetLagging()
	for _, node := range lagging[:min(len(lagging), maxInReport)] {
		lines = append(lines, nameRolloutNode(node)+" "+describeServing(node))
	}
	if len(lagging) > maxInReport {
		lines = append(lines, fmt.Sprintf("%d more lag; --json lists them all", len(lagging)-maxInReport))
	}
	for _, region := range r.GetMissingRegions() {
		lines = append(lines, fmt.Sprintf("region %s is out of contact; to go on without it, add --skip-region %[1]s", region))
	}
	if r.GetCutOff() {
		lines = append(lines, "most of the nodes recently in contact are not, so this one may be cut off; if they are gone for good, add --skip-region for their region")
	}
	if slices.ContainsFunc(lagging, servesStale) {
		lines = append(lines, fmt.Sprintf(`lookups return a stale card too; if its node is dead, run "a2a-node withdraw %s --node NAME"`, r.GetAgent()))
	}
	if away := r.GetOutOfContact(); len(away) > 0 {
		lines = append(lines, "out of contact: "+listRolloutNodes(away, maxInReport))
	}
	if len(lagging) > 0 {
		lines = append(lines, fmt.Sprintf(`on a node that lags, "a2a-node why %s" and "a2a-node status" give the cause`, r.GetAgent()))
	}
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

func servesStale(node *a2anodev1.RolloutNode) bool {
	return slices.ContainsFunc(node.GetServes(), func(card *peerv1.Served) bool { return card.GetStatus() == "stale" })
}

func countReady(r *a2anodev1.Rollout) string {
	if r.GetUnasked() {
		return "this node has yet to see that card, and asks no other until it has, since the card may be private"
	}
	return fmt.Sprintf("%d of %d nodes ready", int(r.GetNodes())-len(r.GetLagging()), r.GetNodes())
}

func describeServing(node *a2anodev1.RolloutNode) string {
	if !node.GetAnswered() {
		return "did not answer"
	}
	if len(node.GetServes()) == 0 {
		return "does not serve the agent"
	}
	cards := make([]string, len(node.GetServes()))
	for i, card := range node.GetServes() {
		cards[i] = fmt.Sprintf("%s (%s, %s)", cmp.Or(card.GetVersion(), "no version"), card.GetStatus(), card.GetDigest())
	}
	return "serves " + strings.Join(cards, " and ")
}

func nameRolloutNode(node *a2anodev1.RolloutNode) string {
	if node.GetName() == "" {
		return cmp.Or(node.GetId(), "a node unknown here")
	}
	return node.GetName() + " in " + node.GetRegion()
}

func listRolloutNodes(nodes []*a2anodev1.RolloutNode, limit int) string {
	var names []string
	for _, node := range nodes[:min(len(nodes), limit)] {
		names = append(names, nameRolloutNode(node))
	}
	if len(nodes) > limit {
		names = append(names, fmt.Sprintf("and %d more", len(nodes)-limit))
	}
	return strings.Join(names, ", ")
}
