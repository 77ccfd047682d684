package client

import (
	"context"
	"fmt"
	"time"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A bestMatch is the agent that others must come close to. Passing the floor is not enough: while
// the right agent is down, one for a neighbouring task often does.
type bestMatch struct {
	id    string
	score float64
	// confidence is nil if the node is of the first release, which gives none.
	confidence *float64
	// floor is applied here, since such a node would refuse it.
	floor float64
	// whyUnused continues the sentence "…, which".
	whyUnused string
}

// bestByText returns the agent that best does what the query asks, whether or not it
// can be reached as the query asks. It is zero if there is no text or no match.
func (c *Client) bestByText(ctx context.Context, query *a2anodev1.Query) (bestMatch, error) {
	if query.GetText() == "" {
		return bestMatch{}, nil
	}
	floor := a2anodev1.DefaultMinConfidence
	if query.MinConfidence != nil {
		floor = query.GetMinConfidence()
	}
	page, err := c.Find(ctx, &a2anodev1.FindRequest{Limit: 1, Query: &a2anodev1.Query{
		Text: query.GetText(), Skills: query.GetSkills(), Namespaces: query.GetNamespaces(), Fleets: query.GetFleets(),
		InputMode: query.GetInputMode(), OutputMode: query.GetOutputMode(), Statuses: []string{"up", "stale", "down"},
	}})
	if left := page.GetDeparted(); left != nil {
		return bestMatch{left.GetId(), left.GetScore(), &left.Confidence, floor, fmt.Sprintf(
			"has left; if that is for good, ask by tag or skill, or wait until %s", left.GetUntil().AsTime().Format(time.RFC3339))}, nil
	}
	if len(page.GetAgents()) == 0 {
		return bestMatch{}, err
	}
	best := page.GetAgents()[0]
	return bestMatch{best.GetId(), best.GetScore(), best.Confidence, floor, fmt.Sprintf("is %s and cannot be used with this query", best.GetStatus())}, nil
}

// mayGiveWayTo reports whether a match is good enough to be called. It goes by both measures, since
// scores by meaning lie close together, and so do confidences near 1.
func (b bestMatch) mayGiveWayTo(agent *a2anodev1.Agent) bool {
	share := minRelevance
	if agent.GetId() == b.id {
		share = 0
	}
	return agent.GetScore() >= share*b.score && (b.confidence == nil || agent.GetConfidence() >= max(b.floor, share**b.confidence))
}
