package server

import (
	"time"
)

const (
	// acceptRetry is the pause after a failure to accept a connection.
	acceptRetry = 100 * time.Millisecond
)
