package rpc

import (
	"iter"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// latestEvents is the end of one agent's history, newest first.
type latestEvents struct {
	Events []*history.Event `json:"events"`
	// Total also counts the events that are left out.
	Total int `json:"total"`
}

// events answers with an agent's history as people read it.
func (f *httpFace) events(w http.ResponseWriter, r *http.Request) error {
	entries, err := f.governance.history(r.Context(), r.PathValue("namespace")+"/"+r.PathValue("name"))
	if err != nil {
		return err
	}
	latest, err := narrateLatest(history.NewNarrator(f.governance.store.Fleet()), entries)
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
func narrateLatest(narrator *history.Narrator, entries iter.Seq2[*peerv1.Entry, error]) (latest latestEvents, _ error) {
	for entry, err := range entries {
		if err != nil {
			return latestEvents{}, err
		}
		event, err := narrator.Narrate(entry)
		if err != nil {
			return latestEvents{}, err
		}
		latest.Events = slices.Insert(latest.Events[:min(len(latest.Events), maxEvents-1)], 0, event)
		latest.Total++
	}
	return latest, nil
}
