package limit

import (
	"time"
)

const (
	// maxUnsentSize bounds what the kernel takes for a client that does not
	// read. Where that cannot be set, sendBufferSize bounds the bytes in flight too.
	maxUnsentSize, sendBufferSize = 16 << 10, 128 << 10
	// ampleFiles is the limit on open files below which the limits on connections and watches shrink.
	ampleFiles     = 4096
	maxConnections = 2048
	// maxProbeConnections bounds the connections of the port for probes.
	maxProbeConnections = 128
	// maxSpareConnections bounds those past a port's limit.
	maxSpareConnections = 256
	maxWatches          = 1024
	// maxCalls leaves connections for lookups. Each call also takes one to its agent.
	maxCalls = 1536
	// maxOtherStreams bounds gRPC's health watches, reflection and histories.
	maxOtherStreams = 1024
	// maxReports bounds the HTTP answers whose size is not known beforehand.
	maxReports      = 64
	maxPublishCalls = 32
	// maxUploads bounds the gRPC publishes whose message is being read.
	maxUploads = 2
	// MaxSmallSize is the largest request, answer or event that is not counted
	// toward the quotas of bytes.
	MaxSmallSize = 64 << 10
	// The quotas of bytes.
	maxArriving    = 64 << 20 // fits maxUploads of the largest messages
	maxHeldBodies  = 32 << 20
	maxHeldCalls   = 128 << 20
	maxHeldAnswers = 64 << 20
	maxHeldEvents  = 32 << 20
	maxHeldUnread  = 64 << 20
)

const (
	// GreetingTimeout is how long a client has for its first bytes, and again
	// for its HTTP headers or HTTP/2 settings.
	GreetingTimeout = 10 * time.Second
	// TransferTimeout is how long a client has to send a request, or to take
	// an answer or an event.
	TransferTimeout = 30 * time.Second
	// spareLife is how long a connection past the limit stays open.
	spareLife = time.Second
	// HeartbeatInterval is the longest that a watch stays silent, and the
	// shortest silence after which a gRPC client is pinged.
	HeartbeatInterval = 15 * time.Second
	// ShutdownGrace is how long calls in flight may delay a shutdown.
	ShutdownGrace = time.Second
)
