// Package sleep pauses a goroutine until a time has passed or its context ends.
package sleep

import (
	"context"
	"time"
)

// For waits for d, and reports whether d passed before ctx ended.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
