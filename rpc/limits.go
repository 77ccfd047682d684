package rpc

import "time"

const (
	// maxPublishSize bounds the cards of one publish request.
	maxPublishSize = 16 << 20
	// maxQuerySize bounds a query string, a query's JSON or its message.
	maxQuerySize = 64 << 10
	// maxSignedSize bounds a request with rules, or with a record that the root
	// has signed. It has room for the largest record in base64.
	maxSignedSize = 512 << 10
	// maxMessageSize leaves room around the largest publish request, so that
	// one just past the limit gets our refusal and not gRPC's.
	maxMessageSize = maxPublishSize + 1<<20
	// maxHeaderListSize bounds the metadata of a gRPC call.
	maxHeaderListSize = 64 << 10
	// maxStreams bounds the concurrent calls on one gRPC connection.
	maxStreams = 1024
	// maxTokenFileSize bounds a token file.
	maxTokenFileSize = 4 << 10
	// maxEvents bounds the events in the answer about one agent's history.
	maxEvents = 20
	// maxPooledSize keeps one huge answer from pinning its buffer.
	maxPooledSize = 1 << 20
)

const (
	// greetingTimeout is how long a client has for its first bytes, and again
	// for its HTTP headers or HTTP/2 settings.
	greetingTimeout = 10 * time.Second
	// transferTimeout is how long a client has to send a request, or to take
	// an answer or an event.
	transferTimeout = 30 * time.Second
	// idleTimeout outlasts the 90 s for which common clients keep a
	// connection, so that they are the ones to close it.
	idleTimeout = 2 * time.Minute
	// heartbeatInterval is the longest that a watch stays silent, and the
	// shortest silence after which a gRPC client is pinged.
	heartbeatInterval = 15 * time.Second
	// minPingInterval is how often a gRPC client may ping.
	minPingInterval = 5 * time.Second
	// healthInterval is how often a gRPC health watch looks at the node.
	healthInterval = 250 * time.Millisecond
	// acceptRetry is the pause after a failure to accept a connection.
	acceptRetry = 100 * time.Millisecond
	// shutdownGrace is how long calls in flight may delay a shutdown.
	shutdownGrace = time.Second
)
