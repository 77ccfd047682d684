package fetch

import "time"

const (
	// DefaultTimeout ends a request, which may cross the internet and start a
	// serverless agent.
	DefaultTimeout = 15 * time.Second

	// MaxRetryAfter bounds the wait that a server can ask for.
	MaxRetryAfter = 10 * time.Minute

	// missesToMove is how many fetches in a row must miss a card where it was,
	// before it is sought further on. Fewer may be a rollout.
	missesToMove = 3

	maxRedirects = 5
	idleTimeout  = 90 * time.Second

	// maxHeaderSize bounds an answer's headers, and a header file.
	maxHeaderSize = 64 << 10
	// maxFileSize bounds what is read of a header file or a CA file.
	maxFileSize = 1 << 20

	// maxHealthBody bounds what is read of a health check's answer, in order to
	// keep its connection.
	maxHealthBody = 64 << 10
)
