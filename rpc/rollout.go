package rpc

import (
	"context"
	"net/http"

	"github.com/a2a-node/a2a-node/internal/rollout"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Surveyor is what the Rollouts service needs of a node. Its errors are shown as
// those of [Node] are.
type Surveyor interface {
	// Rollout says whether the node meets the goal or, with everywhere, all
	// nodes in contact do. Only the regions that it skips may then be out of contact.
	Rollout(ctx context.Context, goal rollout.Goal, everywhere bool) (*a2anodev1.Rollout, error)
}

// rollouts is the Rollouts service.
type rollouts struct {
	a2anodev1.UnimplementedRolloutsServer
	surveyor Surveyor
}

func (r rollouts) GetRollout(ctx context.Context, request *a2anodev1.GetRolloutRequest) (*a2anodev1.Rollout, error) {
	switch {
	case r.surveyor == nil:
		return nil, refuse(notFound, "this server does not follow rollouts")
	case hasUnknownFields(request):
		return nil, refuse(invalid, "the request has a field that this node does not know: upgrade the node, or leave the field out")
	case len(request.GetSkipRegions()) > 0 && !request.GetEverywhere():
		return nil, refuse(invalid, "only a check of every node can skip a region: ask for everywhere too")
	}
	goal, err := rollout.ParseGoal(request.GetAgent(), request.GetDigest(), request.GetVersion(), request.GetSkipRegions()...)
	if err != nil {
		return nil, err
	}
	return r.surveyor.Rollout(ctx, goal, request.GetEverywhere())
}

func (f *httpFace) rollout(w http.ResponseWriter, r *http.Request) error {
	request, err := parseRollout(r.URL.RawQuery)
	if err != nil {
		return err
	}
	request.Agent = r.PathValue("namespace") + "/" + r.PathValue("name")
	rollout, err := f.service.rollouts.GetRollout(r.Context(), request)
	if err != nil {
		return err
	}
	return writeMessage(w, rollout)
}

// parseRollout reads the query string of GET /v1/agents/NS/NAME/rollout.
func parseRollout(rawQuery string) (*a2anodev1.GetRolloutRequest, error) {
	request := new(a2anodev1.GetRolloutRequest)
	var everywhere string
	err := eachParameter(rawQuery, func(name, value string) error {
		switch name {
		case "digest":
			return setOnce(&request.Digest, name, value)
		case "version":
			return setOnce(&request.Version, name, value)
		case "everywhere":
			return setOnce(&everywhere, name, value)
		case "skipRegion":
			return add(&request.SkipRegions, name, value)
		}
		return unknownParameter(name, "digest, version, everywhere, skipRegion")
	})
	if err != nil {
		return nil, err
	}
	if request.Everywhere, err = parseFlag("everywhere", everywhere); err != nil {
		return nil, err
	}
	return request, nil
}

func (e *encoder) rollout(r *a2anodev1.Rollout) {
	e.text(`{"agent":`, r.GetAgent())
	e.flag(`,"done":`, r.GetDone())
	e.number(`,"nodes":`, r.GetNodes())
	list(e, `,"lagging":`, r.GetLagging(), (*encoder).rolloutNode)
	list(e, `,"missingRegions":`, r.GetMissingRegions(), (*encoder).quote)
	list(e, `,"outOfContact":`, r.GetOutOfContact(), (*encoder).rolloutNode)
	e.flag(`,"cutOff":`, r.GetCutOff())
	e.raw(`}`)
}

func (e *encoder) rolloutNode(n *a2anodev1.RolloutNode) {
	e.text(`{"id":`, n.GetId())
	e.text(`,"name":`, n.GetName())
	e.text(`,"region":`, n.GetRegion())
	e.flag(`,"answered":`, n.GetAnswered())
	list(e, `,"serves":`, n.GetServes(), func(e *encoder, s *peerv1.Served) {
		e.text(`{"digest":`, s.GetDigest())
		e.text(`,"version":`, s.GetVersion())
		e.text(`,"status":`, s.GetStatus())
		e.raw(`}`)
	})
	e.raw(`}`)
}
