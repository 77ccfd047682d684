package client

import (
	"math"
	"time"
)

// MaxPublishSize is the most bytes of cards that a node takes in one call.
const MaxPublishSize = 16 << 20

const (
	// A page may hold 1,000 cards of over 1 MiB each, so an answer is bounded
	// by the request's limit and by protobuf's own.
	maxAnswerSize = math.MaxInt32

	// Connect nearly always takes the first match, so it asks for few at a time.
	connectPageSize = 10
	maxMatchesTried = 100
	maxCausesShown  = 5
	// maxVerified is how many cards a client remembers having verified.
	maxVerified = 1024
	// minRelevance is the share of the best score and confidence that another agent must have, to
	// be called in the best one's place.
	minRelevance = 2.0 / 3

	connectTimeout = 5 * time.Second

	// agentCallTimeout bounds an HTTP call to an agent, as the SDK's default does.
	agentCallTimeout = 3 * time.Minute
	maxRedirects     = 5

	// A sidecar that restarts is back in moments; gRPC's own delays grow to minutes.
	minRedialDelay = 100 * time.Millisecond
	maxRedialDelay = 2 * time.Second
)
