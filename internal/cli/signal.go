package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilStopped is for the commands that run until they are told to stop, and
// then succeed. The others keep the default, and die at once.
func untilStopped(ctx context.Context, more ...os.Signal) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, append(more, os.Interrupt, syscall.SIGTERM)...)
}

// unlessStopped drops the error of work that a signal cut short.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}
