// Package demo runs a fleet of three regions on loopback and narrates a tour of it.
//
// Nothing is staged: the nodes are those of "a2a-node run", the agents are A2A
// servers built on the official SDK, and a claim is printed only after it has
// been checked.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/internal/sleep"
	"github.com/a2a-node/a2a-node/internal/wan"
)

// Config says where and how the demo runs.
type Config struct {
	Out     io.Writer // gets the narration
	Once    bool      // return after the tour, and do not wait for the context to end
	Version string    // of the program, for the nodes' status
	// Command spells a call of this program for the reader's shell.
	Command func(args ...string) string
}

const (
	stepTimeout  = 30 * time.Second
	pollInterval = 5 * time.Millisecond
)

// A demo is what the steps of the tour have built so far.
type demo struct {
	Config
	dir   string         // holds every file
	stops []func() error // in order of starting

	fleet   *fleet
	globex  *fleet // the other one
	wan     wan.WAN
	support *sidecar   // of the refund desk in eu, which the others join
	outpost *sidecar   // of the refund desk at the edge
	scorers []*sidecar // of the fraud scorer's replicas
}

// Run takes the tour, and then serves until ctx ends. It leaves no file, port
// or goroutine behind.
func Run(ctx context.Context, config Config) (err error) {
	dir, err := os.MkdirTemp("", "a2a-demo-")
	if err != nil {
		return fmt.Errorf("cannot make a folder for the demo: %w", err)
	}
	d := &demo{wan: wan.WAN{Edge: edge}, Config: config, dir: dir}
	defer func() { err = errors.Join(err, d.stop(), os.RemoveAll(dir)) }()

	for i, s := range tour() {
		if err := d.take(ctx, i+1, s); err != nil {
			return err
		}
	}
	if d.Once {
		return nil
	}
	if err := d.invite(); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (d *demo) take(ctx context.Context, number int, s step) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	fmt.Fprintf(d.Out, "%d. %s\n", number, s.title)
	if err := s.run(d, ctx); err != nil {
		return fmt.Errorf("step %d of the demo failed: %w", number, err)
	}
	_, err := fmt.Fprintln(d.Out)
	return err
}

func (d *demo) say(format string, args ...any) {
	fmt.Fprintf(d.Out, "   "+format+"\n", args...)
}

func (d *demo) stop() (err error) {
	for _, stop := range slices.Backward(d.stops) {
		err = errors.Join(err, stop())
	}
	return err
}

// await returns once holds does, or with an error that says what never happened.
func await(ctx context.Context, what string, holds func() bool) error {
	for !holds() {
		if !sleep.For(ctx, pollInterval) {
			return fmt.Errorf("gave up waiting until %s: %w", what, ctx.Err())
		}
	}
	return nil
}
