package e2e

import (
	"context"
	"fmt"
	"time"
)

const (
	// patience ends a wait that will never succeed. It is no promise of speed.
	patience     = 60 * time.Second
	pollInterval = 20 * time.Millisecond
)

// Await calls check until it returns nil. On giving up it reports check's last error.
func Await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", err)
		case <-time.After(pollInterval):
		}
	}
}
