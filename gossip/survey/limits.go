package survey

import "time"

const (
	// Timeout is how long the node that asks waits for answers.
	Timeout = 3 * time.Second
	// A node holds answers back for echoBatchDelay, to send them as one.
	echoBatchDelay = time.Second
	// TickInterval is how often it passes on what it has after that.
	TickInterval = 100 * time.Millisecond
	// Life is how long a node remembers a survey.
	Life = 2 * Timeout
	// It remembers at most maxSurveys, which bounds their rate. No one link, nor the API, may
	// use over half of them.
	maxSurveys        = 256
	maxSurveysPerLink = maxSurveys / 2
	// A node takes in echoBytesPerNode bytes of one survey's answers for each node in
	// contact, and for spareEchoNodes that it has not yet heard of.
	echoBytesPerNode = 512
	spareEchoNodes   = 16

	// MaxSize is the most bytes that a question may take.
	MaxSize     = 2 << 10
	maxEchoSize = 256 << 10
)
