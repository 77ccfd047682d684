package forward

import "time"

// Reaching an instance.
const (
	// dialTimeout lets one lost SYN be sent again. TLS has as long again.
	dialTimeout = 3 * time.Second
	// A call considers at most maxInstances, and begins no attempt after failoverTime.
	maxInstances = 32
	failoverTime = 15 * time.Second
	// finishTime is how long a node that stops lets its calls run on.
	finishTime = 10 * time.Second
	// idleTimeout is under the 5 s of uvicorn and Node.js. A call that met a connection just as the
	// agent closed it could not be told from one that the agent took.
	idleTimeout        = 4 * time.Second
	maxIdleConnections = 256
	maxAnswerHeaders   = 64 << 10
	maxCausesShown     = 3
)

// Instances that fail.
const (
	// One is avoided after failuresInARow, for firstAvoidance and then twice as long each time.
	failuresInARow = 3
	firstAvoidance = 5 * time.Second
	maxAvoidance   = time.Minute
	maxFailing     = 4096
	// A caller that gives up after minPatience counts as a failure, since the agent may be frozen.
	minPatience = 3 * time.Second
)

// Tasks and contexts.
const (
	// The last maxOwned of those under way are remembered, and as many of the rest.
	maxOwned = 32 << 10
	// One that no call has touched for taskIdleTime does not hold up a drain.
	taskIdleTime = 5 * time.Minute
	// They stay for lostOwnerTime with an instance whose node has died, though its region has others.
	lostOwnerTime = 30 * time.Second
	// maxValueSize bounds an id, or any other value that is read from a message.
	maxValueSize = 1024
)

const (
	// A stream waits long between short events, and holds its buffers meanwhile. What is larger bypasses a connection's.
	streamBufferSize     = 2 << 10
	connectionBufferSize = 1 << 10
	bodyBufferSize       = 128 << 10
	// maxAgentLabels is how many agents have metrics of their own.
	maxAgentLabels = 500
)
