package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/gossip/survey"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/publisher"
	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

const (
	// drainTimeout is long enough for a silent node to go out of contact.
	drainTimeout = 15 * time.Second
	// Each survey crosses every link, so they come ever more rarely.
	firstDrainPause = 20 * time.Millisecond
	lastDrainPause  = time.Second
	maxLaggingShown = 5
)

// Drain begins or ends the drain of an agent, or of all if that is empty, and waits until the nodes in
// contact know. If wait is set, that is its limit, and none may have a call or a task under way there.
func (n *Node) Drain(ctx context.Context, agent string, undo bool, wait time.Duration) (*a2anodev1.DrainResponse, error) {
	names, err := n.publisher.Drain(agent, !undo)
	if err != nil {
		return nil, err
	}
	question, response := &peerv1.DrainQuestion{Node: n.ID(), Undone: undo}, new(a2anodev1.DrainResponse)
	for _, name := range names {
		response.Agents = append(response.Agents, record.NamespaceOf(n.ID())+"/"+name)
	}
	if agent != "" {
		question.Name = n.publisher.RecordName(names[0])
	}
	limit := cmp.Or(wait, drainTimeout)
	deadline := time.Now().Add(limit)
	if response.Nodes, err = n.awaitFleet(ctx, question, deadline); err != nil {
		return nil, fault.Errorf(fault.ErrUnavailable, "that has taken effect here, but these nodes have not said in %s that they know: %w", limit, err)
	}
	if question.Idle = wait > 0; question.GetIdle() {
		if _, err := n.awaitFleet(ctx, question, deadline); err != nil {
			return nil, fault.Errorf(fault.ErrUnavailable, "the drain has taken effect, but after %s calls or tasks are still under way from these nodes: %w", wait, err)
		}
	}
	return response, nil
}

// awaitFleet asks until every node in contact says yes, and counts those. It begins no survey after the
// deadline but the first, and then its error names the others.
func (n *Node) awaitFleet(ctx context.Context, question *peerv1.DrainQuestion, deadline time.Time) (nodes int32, _ error) {
	for pause := firstDrainPause; ; pause = min(2*pause, lastDrainPause) {
		findings, err := n.gossip.Survey(ctx, &peerv1.Survey{Drain: question})
		if err = cmp.Or(err, checkAllMet(findings)); err == nil {
			return int32(len(findings)), n.flushToOlder(ctx, findings)
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return 0, err
		}
		sleep.For(ctx, min(pause, time.Until(deadline)))
	}
}

func isOlder(f survey.Finding) bool { return f.Node.GetName() != "" && f.Node.GetProtocol() == 0 }

// checkAllMet takes silence for a yes beside a node of protocol 0, which neither answers nor passes
// the question on.
func checkAllMet(findings []survey.Finding) error {
	hasOlder := slices.ContainsFunc(findings, isOlder)
	var lagging []string
	for _, f := range findings {
		if !f.Answer.GetMet() && (f.Answer != nil || !hasOlder) {
			lagging = append(lagging, fmt.Sprintf("%.80q", cmp.Or(f.Node.GetName(), f.Node.GetId(), "one out of contact")))
		}
	}
	if more := len(lagging) - maxLaggingShown; more > 0 {
		lagging = append(lagging[:maxLaggingShown], fmt.Sprint("and ", more, " more"))
	}
	if len(lagging) > 0 {
		return errors.New(strings.Join(lagging, ", "))
	}
	return nil
}

// flushToOlder has a peer confirm the records, where some nodes could not be asked.
func (n *Node) flushToOlder(ctx context.Context, findings []survey.Finding) error {
	if !slices.ContainsFunc(findings, isOlder) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, survey.Timeout)
	defer cancel()
	return n.gossip.Flush(ctx)
}

// knowsOfDrain answers a node that drains.
func (n *Node) knowsOfDrain(question *peerv1.DrainQuestion) bool {
	draining, serving, agent := n.view().CountDraining(question.GetNode(), question.GetName())
	if question.GetUndone() {
		return draining == 0
	}
	isKnown := agent != "" || question.GetName() == ""
	return serving == 0 && (!question.GetIdle() || !isKnown || !n.server.IsBusy(question.GetNode(), agent))
}

func drainProblems(agents []publisher.Agent) []string {
	draining := slices.DeleteFunc(slices.Clone(agents), func(a publisher.Agent) bool { return !a.Draining })
	if len(draining) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of this node's %d agents, such as %s, are draining and get no new calls; `a2a-node drain --undo` ends that", len(draining), len(agents), draining[0].Name)}
}
