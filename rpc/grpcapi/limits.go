package grpcapi

import (
	"time"

	"github.com/a2a-node/a2a-node/rpc/limit"
)

const (
	// maxMessageSize leaves a margin around the largest publish request, so that
	// one just past the limit gets our refusal and not gRPC's.
	maxMessageSize = 17 << 20
	// maxHeaderListSize bounds the metadata of a gRPC call.
	maxHeaderListSize = 64 << 10
	// maxStreams bounds the concurrent calls on one gRPC connection.
	maxStreams = 1024
	// streamWindow bounds what a gRPC call can send before it is read. Left to
	// itself, gRPC would raise it to 16 MiB.
	streamWindow, connectionWindow = 64 << 10, 1 << 20
	// streamWorkers is how many gRPC calls at once are spared the growing of a
	// new goroutine's stack. One read of a connection can start dozens.
	streamWorkers = 32
	// maxStreamQueue bounds the messages that wait on one gRPC stream. It is half
	// of the queue at which gRPC's send would block.
	maxStreamQueue = 32 << 10
	// minHeldSize is the smallest buffer that gRPC hands back to its pool.
	minHeldSize = 1<<10 + 1
	// callOverhead is about what a gRPC call holds while it waits for its request.
	callOverhead = 4 << 10
	// unreadTimeout is how long a large gRPC message may wait for its client.
	// A stream's own refusal comes first.
	unreadTimeout = 2 * limit.TransferTimeout
	// unfinishedTimeout is how long a gRPC connection may keep a share of
	// maxArriving. A publish may wait its turn, and then take its time.
	unfinishedTimeout = 2 * limit.TransferTimeout
	// minPingInterval is how often a gRPC client may ping.
	minPingInterval = 5 * time.Second
	// healthInterval is how often a gRPC health watch looks at the node.
	healthInterval = 250 * time.Millisecond
)
