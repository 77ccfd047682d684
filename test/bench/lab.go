package main

import (
	"context"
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

// APIs and the two kinds of gossip each have an address, so that their traffic
// can be counted apart.
const (
	apiHost  = "127.0.0.1"
	nodeHost = "127.0.0.2"
	serfHost = "127.0.0.3"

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

func (l *lab) newFleet(ctx context.Context) (*e2e.Fleet, error) {
	dir, err := l.folder()
	if err != nil {
		return nil, err
	}
	fleet, err := e2e.NewFleet(ctx, e2e.Binary(l.binary), dir, "bench")
	if err != nil {
		return nil, err
	}
	l.fleets = append(l.fleets, fleet)
	l.onClear(fleet.Close)
	return fleet, nil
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

// pause lets time pass, where that is part of the method.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
