package httpapi

import (
	"context"
	"errors"
	"net/http"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/apijson"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// watch streams server-sent events until the client leaves or stops reading.
// If the node ends the stream, its last event is an error that says why.
func (s *Server) watch(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	filters, err := parseFilters(r.URL.RawQuery, rpc.OpWatch)
	if err != nil {
		return err
	}
	if err := s.Quotas.Watches.Take(1); err != nil {
		w.Header().Set("Connection", "close") // Idle connections of refused watchers would keep lookups out.
		return err
	}
	defer s.Quotas.Watches.Release(1)
	events, err := s.Service.Watch(c, filters)
	if err != nil {
		return err
	}
	defer events.Close()
	setContentType(w, eventStreamType)
	w.Header().Set("Cache-Control", "no-cache")
	disableProxyBuffering(w)
	for open := r.Method != http.MethodHead; open; {
		open = s.relay(r.Context(), w, events)
	}
	return nil
}

// disableProxyBuffering has nginx pass each event on as it comes.
func disableProxyBuffering(w http.ResponseWriter) { w.Header().Set("X-Accel-Buffering", "no") }

// relay sends the next event or a heartbeat, and reports whether to go on.
func (s *Server) relay(ctx context.Context, w http.ResponseWriter, events *rpc.Watch) bool {
	untilHeartbeat, cancel := context.WithTimeout(ctx, limit.HeartbeatInterval)
	defer cancel()
	event, err := events.Next(untilHeartbeat)
	quiet := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
	if err == nil {
		weight := rpc.Weigh(event)
		if err = s.Quotas.Events.Await(ctx, weight); err == nil {
			defer s.Quotas.Events.Release(weight)
		}
	}

	e := apijson.Borrow(0)
	defer e.Release()
	switch {
	case err == nil:
		e.Raw("event: " + eventName(event.Kind) + "\ndata: ")
		e.Event(event)
	case quiet:
		e.Raw(": heartbeat")
	default:
		e.Raw("event: error\ndata: ")
		e.Refusal(apierror.From(err))
	}
	e.Raw("\n\n")
	if _, err := (pacedWriter{w}).Write(e.Bytes()); err != nil {
		return false
	}
	// The first matches go out together, with the event that ends them.
	isListing := err == nil && !events.IsSynced()
	return isListing || http.NewResponseController(w).Flush() == nil && (err == nil || quiet)
}

func eventName(kind a2anodev1.WatchEvent_Kind) string {
	switch kind {
	case a2anodev1.WatchEvent_KIND_PUT:
		return "put"
	case a2anodev1.WatchEvent_KIND_DELETE:
		return "delete"
	default:
		return "synced"
	}
}
