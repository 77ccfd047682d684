package partner

import (
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// What a partner can make a gateway hold is, for each link, one frame, one batch of records and three
// queues of ids. What it can make the fleet hold is bounded by the store.
const (
	// maxAccepted is the most links that one partner may open to a gateway. One credential may have
	// half of them, so that its thief cannot shut the rest out.
	maxAccepted, maxAcceptedPerCredential = 16, 8
	// maxFrameSize has room for the largest record with its blobs.
	maxFrameSize = record.MaxBlobSize + 512<<10
	maxFrameIDs  = 4096
	// maxQueued bounds each queue. What is dropped comes with the next summary.
	maxQueued = 1 << 17
	// A batch of records ends at either of these.
	batchRecords, batchBytes = 256, 256 << 10
	// maxCallers is how many namespaces of callers a gateway remembers, in each direction.
	maxCallers = 64
)

const (
	// checkInterval is how often a link looks at credentials and contact, of which the store gives no news.
	checkInterval = 200 * time.Millisecond
	// An idle link carries a frame at each heartbeatInterval, and ends after silenceTimeout without a byte.
	heartbeatInterval, silenceTimeout = time.Second, 3 * time.Second
	// writeTimeout ends a link whose peer has stopped reading. It is for each writeSize bytes.
	writeTimeout, writeSize = 15 * time.Second, 64 << 10
	// closeTimeout is how long a link that ends has for its last records.
	closeTimeout = 500 * time.Millisecond

	// A summary is sent at each summaryInterval, and at most one is answered in each answerInterval.
	// Doubts go with it, and whenever the peer's contact changes, and are held to the same rate.
	summaryInterval, answerInterval = time.Minute, 500 * time.Millisecond

	// minRedial doubles at each failure, up to maxRedial.
	minRedial, maxRedial = 50 * time.Millisecond, 2 * time.Second
	// contactGrace is how long a link's word outlasts it, so that one which is dialled again with a
	// renewed credential makes no import stale.
	contactGrace = time.Second
	// The gateway's record goes to the whole fleet. After announceBurst changes, a partner can have it
	// signed only once in each announceInterval.
	announceBurst, announceInterval = 4, 500 * time.Millisecond
	// After ruleBurst records of a partner's roots or exports, one is taken in each ruleInterval.
	ruleBurst, ruleInterval = 16, 500 * time.Millisecond
	// minAnnounceInterval bounds how often it is worked out, which goes through all imports.
	minAnnounceInterval = 20 * time.Millisecond
)
