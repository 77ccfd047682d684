package httpapi

import (
	"time"
)

const (
	// maxEvents bounds the events in the answer about one agent's history.
	maxEvents = 20
	// maxHeaderSize bounds a request's line and headers. It fits a query
	// past its limit, so that it gets our refusal.
	maxHeaderSize = 128 << 10
	// streamBufferSize is how much of a long answer is written at once.
	streamBufferSize = 32 << 10
	// idleTimeout outlasts the 90 s for which common clients keep a
	// connection, so that they are the ones to close it.
	idleTimeout = 2 * time.Minute
)
