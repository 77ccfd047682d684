package rpc

import "time"

const (
	// maxPublishSize bounds the cards of one publish request.
	maxPublishSize = 16 << 20
	// maxCallSize bounds the body of a call, which is held so that it can go to another instance.
	maxCallSize = 16 << 20
	// maxQuerySize bounds a query string, a query's JSON or its message.
	maxQuerySize = 64 << 10
	// maxSignedSize bounds a request with rules, or with a record that the root
	// has signed. It fits the largest record in base64.
	maxSignedSize = 512 << 10
	// agentOverhead is about what a result adds to its card.
	agentOverhead = 512
)

// maxDrainWait bounds how long a drain waits for calls and tasks.
const maxDrainWait = time.Hour

// defaultPruneAge outlasts a restart, a reboot and most breaks in a network.
const defaultPruneAge = time.Hour
