package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// APIs and the fleets that run side by side each have an address, so that their
// traffic can be counted apart.
const (
	apiHost  = "127.0.0.1"
	nodeHost = "127.0.0.2"
	serfHost = "127.0.0.3"
	// otherHost is for a second fleet of our nodes.
	otherHost = "127.0.0.4"

	firstPort = 10_000 // Below the ports that Linux hands out.
)

// A lab owns the processes and files of the measure in progress.
type lab struct {
	options
	ports    int
	fleets   []*e2e.Fleet
	catalog  *catalog
	cleanups []func()
}

// pick returns the setting for a full run, or that for a quick one.
func pick[T any](l *lab, full, quick T) T {
	if l.quick {
		return quick
	}
	return full
}

func (l *lab) onClear(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

// clear ends every process and removes every file.
func (l *lab) clear() {
	l.clearSince(0)
	l.fleets, l.catalog = nil, nil
}

// clearSince undoes all but the first things that the lab did.
func (l *lab) clearSince(first int) {
	for _, cleanup := range slices.Backward(l.cleanups[first:]) {
		cleanup()
	}
	l.cleanups = l.cleanups[:first]
}

// address returns one that this run has not used.
func (l *lab) address(host string) string {
	l.ports++
	return fmt.Sprintf("%s:%d", host, firstPort+l.ports)
}

func (l *lab) folder() (string, error) {
	dir, err := os.MkdirTemp("", "a2a-bench-")
	if err == nil {
		l.onClear(func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

// file returns the path of a new file that holds content.
func (l *lab) file(content []byte) (string, error) {
	dir, err := l.folder()
	if err != nil {
		return "", err
	}
	return dir + "/file", os.WriteFile(dir+"/file", content, 0o600)
}

func (l *lab) newFleet(ctx context.Context) (*e2e.Fleet, error) { return l.newFleetOf(ctx, l.binary) }

func (l *lab) newFleetOf(ctx context.Context, binary string) (*e2e.Fleet, error) {
	dir, err := l.folder()
	if err != nil {
		return nil, err
	}
	fleet, err := e2e.NewFleet(ctx, e2e.Binary(binary), dir, "bench")
	if err != nil {
		return nil, err
	}
	l.adopt(fleet)
	return fleet, nil
}

// adopt makes the lab end a fleet's nodes, and quote their logs on a failure.
func (l *lab) adopt(fleet *e2e.Fleet) {
	l.fleets = append(l.fleets, fleet)
	l.onClear(fleet.Close)
}

// lastLogs returns the end of the nodes' logs, for the report of a failure.
func (l *lab) lastLogs() string {
	const lines = 20
	var all []string
	for _, fleet := range l.fleets {
		all = slices.AppendSeq(all, strings.Lines(fleet.Logs()))
	}
	return strings.Join(all[max(0, len(all)-lines):], "")
}

// start runs a program, and returns once it listens at address.
func (l *lab) start(ctx context.Context, address string, log io.Writer, program string, args ...string) (*exec.Cmd, error) {
	cmd := e2e.Command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	l.onClear(func() {
		_ = cmd.Process.Kill() // It may have ended already.
		_ = cmd.Wait()
	})
	return cmd, e2e.Await(ctx, func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return fmt.Errorf("%s does not listen: %w", cmd, err)
		}
		return conn.Close()
	})
}

var errGaveUp = errors.New("gave up after the time that --give-up allows")

// poll calls check until it returns nil. If ctx ends first, it reports the cause and check's last error.
func poll(ctx context.Context, interval time.Duration, check func() error) error {
	var last error
	for {
		err := check()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if pause(ctx, interval) != nil {
			return fmt.Errorf("%w: %w", context.Cause(ctx), last)
		}
	}
}

// pause lets time pass, where that is part of the method.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
