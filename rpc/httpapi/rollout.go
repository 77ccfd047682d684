package httpapi

import (
	"net/http"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
)

func (s *Server) rollout(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	request, err := parseRollout(r.URL.RawQuery)
	if err != nil {
		return err
	}
	request.Agent = agentOf(r)
	rollout, err := s.Service.GetRollout(r.Context(), c, request)
	if err != nil {
		return err
	}
	return writeMessage(w, rollout)
}

// parseRollout reads the query string of GET /v1/agents/NS/NAME/rollout.
func parseRollout(rawQuery string) (*a2anodev1.GetRolloutRequest, error) {
	request := new(a2anodev1.GetRolloutRequest)
	var everywhere string
	err := eachParameter(rawQuery, rpc.OpGetRollout.Parameters, func(name, value string) error {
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
		return unreadParameter(name)
	})
	if err != nil {
		return nil, err
	}
	if request.Everywhere, err = parseFlag("everywhere", everywhere); err != nil {
		return nil, err
	}
	return request, nil
}
