package rpc

import (
	"context"
	"errors"
	"net/http"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// watch streams server-sent events until the client leaves or stops reading.
// If the node ends the stream, its last event is an error that says why.
func (f *httpFace) watch(w http.ResponseWriter, r *http.Request) error {
	filters, err := parseFilters(r.URL.RawQuery)
	if err != nil {
		return err
	}
	if err := f.room.watches.take(1); err != nil {
		w.Header().Set("Connection", "close") // Idle connections of refused watchers would keep lookups out.
		return err
	}
	defer f.room.watches.give(1)
	events, err := f.service.watch(hostOf(r), filters)
	if err != nil {
		return err
	}
	defer events.close()
	setContentType(w, "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	disableProxyBuffering(w)
	for open := r.Method != http.MethodHead; open; {
		open = f.relay(r.Context(), w, events)
	}
	return nil
}

// disableProxyBuffering has nginx pass each event on as it comes.
func disableProxyBuffering(w http.ResponseWriter) { w.Header().Set("X-Accel-Buffering", "no") }

// relay sends the next event or a heartbeat, and reports whether to go on.
func (f *httpFace) relay(ctx context.Context, w http.ResponseWriter, events *watch) bool {
	patience, cancel := context.WithTimeout(ctx, heartbeatInterval)
	defer cancel()
	event, err := events.next(patience)
	quiet := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
	if err == nil {
		weight := weigh(event)
		if err = f.room.events.await(ctx, weight); err == nil {
			defer f.room.events.give(weight)
		}
	}

	e := borrowEncoder()
	defer e.release()
	switch {
	case err == nil:
		e.raw("event: " + eventName(event.Kind) + "\ndata: ")
		e.event(event)
	case quiet:
		e.raw(": heartbeat")
	default:
		e.raw("event: error\ndata: ")
		e.refusal(refusalOf(err))
	}
	e.raw("\n\n")
	return flush(w, e.buf) == nil && (err == nil || quiet)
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

func flush(w http.ResponseWriter, data []byte) error {
	if err := renewWriteDeadline(w); err != nil {
		return err
	}
	if _, err := w.Write(data); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
