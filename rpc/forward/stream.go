package forward

import (
	"net/http"
	"slices"
	"strings"
	"sync"
)

var streamingMethods = []string{"SendStreamingMessage", "SubscribeToTask", "message/stream", "tasks/resubscribe"}

func (c *Call) asksForStream() bool {
	return slices.Contains(streamingMethods, c.subject.method) || strings.HasSuffix(c.path, ":stream") || strings.HasSuffix(c.path, ":subscribe")
}

// onOwnStack runs f in a goroutine of its own, and waits. Choosing an instance and writing headers would
// each double the stack of a stream's goroutine, which keeps that for as long as the stream lasts.
func onOwnStack(f func()) {
	var apart sync.WaitGroup
	apart.Go(f)
	apart.Wait()
}

// A streamWriter sends its headers at once, by [onOwnStack].
type streamWriter struct{ http.ResponseWriter }

func (w streamWriter) WriteHeader(status int) {
	onOwnStack(func() {
		w.ResponseWriter.WriteHeader(status)
		_ = http.NewResponseController(w).Flush() // The next write fails if this does.
	})
}

func (w streamWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
