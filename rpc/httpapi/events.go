package httpapi

import (
	"iter"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/signing"
)

// latestEvents is the end of one agent's history, newest first.
type latestEvents struct {
	Events []*history.Event `json:"events"`
	// Total also counts the events that are left out.
	Total int `json:"total"`
}

// events answers with an agent's history as people read it.
func (s *Server) events(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	entries, err := s.Service.Governance.History(r.Context(), c, agentOf(r))
	if err != nil {
		return err
	}
	latest, err := narrateLatest(s.Service.Fleet(), entries)
	if err != nil {
		return err
	}
	body, err := json.Marshal(latest)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, append(body, '\n'))
	return nil
}

// narrateLatest reads every entry, since an event says how its card differs
// from those before.
func narrateLatest(fleet *signing.Fleet, entries iter.Seq2[*peerv1.Entry, error]) (latest latestEvents, _ error) {
	narrator := history.NewNarrator(fleet)
	for entry, err := range entries {
		if err != nil {
			return latestEvents{}, err
		}
		event, err := narrator.Narrate(history.Check(fleet, entry))
		if err != nil {
			return latestEvents{}, err
		}
		latest.Events = slices.Insert(latest.Events[:min(len(latest.Events), maxEvents-1)], 0, event)
		latest.Total++
	}
	return latest, nil
}
