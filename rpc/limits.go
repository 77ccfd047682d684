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
	// streamWindow bounds what a gRPC call can send before it is read. Left to
	// itself, gRPC would raise it to 16 MiB.
	streamWindow, connectionWindow = 64 << 10, 1 << 20
	// maxTokenFileSize bounds a token file.
	maxTokenFileSize = 4 << 10
	// maxEvents bounds the events in the answer about one agent's history.
	maxEvents = 20
	// maxPooledSize keeps one huge answer from pinning its buffer.
	maxPooledSize = 1 << 20
	// maxBufferedSize is the largest answer that fits, with its headers, in
	// net/http's buffer of 4 KiB.
	maxBufferedSize = 4<<10 - 192
	// streamWorkers is how many gRPC calls at once are spared the growing of a
	// new goroutine's stack. One read of a connection can start dozens.
	streamWorkers = 32
	// maxHeaderSize bounds a request's line and headers. It has room for a query
	// past its limit, so that it gets our refusal.
	maxHeaderSize = 2 * maxQuerySize
	// maxUnsentSize bounds what the kernel takes for a client that has no room for
	// it. Where that cannot be set, sendBufferSize bounds the bytes in flight too.
	maxUnsentSize, sendBufferSize = 16 << 10, 128 << 10
	// maxStreamQueue bounds the messages that wait on one gRPC stream. It is half
	// of the queue at which gRPC's send would block.
	maxStreamQueue = 32 << 10
	// minHeldSize is the smallest buffer that gRPC hands back to its pool.
	minHeldSize = 1<<10 + 1
	// maxRequestIDSize bounds a caller's X-Request-Id.
	maxRequestIDSize = 64
)

// What all callers together can make a node hold.
const (
	// ampleFiles is the limit on open files below which the next four shrink.
	ampleFiles     = 4096
	maxConnections = 2048
	// maxProbeConnections bounds the connections of the port for probes.
	maxProbeConnections = 128
	// maxSpareConnections bounds those past a port's limit.
	maxSpareConnections = 256
	maxWatches          = 1024
	// maxOtherStreams bounds gRPC's health watches, reflection and histories.
	maxOtherStreams = 1024
	// maxReports bounds the HTTP answers whose size is not known beforehand.
	maxReports      = 64
	maxPublishCalls = 32
	// maxUploads bounds the gRPC publishes whose message is being read.
	maxUploads = 2

	// maxSmallSize is the largest request, answer or event that is not counted
	// toward the five limits that follow.
	maxSmallSize   = 64 << 10
	maxArriving    = 64 << 20 // has room for maxUploads of the largest messages
	maxHeldBodies  = 32 << 20
	maxHeldAnswers = 64 << 20
	maxHeldEvents  = 32 << 20
	maxHeldUnread  = 64 << 20
	// callOverhead is about what a gRPC call holds while it waits for its request.
	callOverhead = 4 << 10
	// agentOverhead is about what a result adds to its card.
	agentOverhead = 512
)

// How fast calls may add lines to the log, above the level debug.
const (
	writeLinesPerSecond, writeLineBurst     = 20, 200
	refusalLinesPerSecond, refusalLineBurst = 1, 20
)

const (
	// greetingTimeout is how long a client has for its first bytes, and again
	// for its HTTP headers or HTTP/2 settings.
	greetingTimeout = 10 * time.Second
	// transferTimeout is how long a client has to send a request, or to take
	// an answer or an event.
	transferTimeout = 30 * time.Second
	// unreadTimeout is how long a large gRPC message may wait for its client.
	// A stream's own refusal comes first.
	unreadTimeout = 2 * transferTimeout
	// unfinishedTimeout is how long a gRPC connection may keep a share of
	// maxArriving. A publish may wait its turn, and then take its time.
	unfinishedTimeout = 2 * transferTimeout
	// spareLife is how long a connection past the limit stays open.
	spareLife = time.Second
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
