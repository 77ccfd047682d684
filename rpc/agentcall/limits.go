package agentcall

import "time"

const (
	// cardTimeout keeps a caller from hanging on a node that is frozen.
	cardTimeout = time.Minute
	// idleTimeout is well under a node's own, so that none closes a connection as a message sets out on it.
	idleTimeout = 5 * time.Second
	// A task that outlasts its answer is polled after firstPoll, and then half as often each time.
	firstPoll = 100 * time.Millisecond
	maxPoll   = 2 * time.Second
	// Of an answer with a status of failure, maxErrorSize is read and maxErrorText shown.
	maxErrorSize = 64 << 10
	maxErrorText = 2000
)
