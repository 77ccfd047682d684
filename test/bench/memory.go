package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// weights are the rows that describe a full node's memory.
type weights struct {
	agents              int
	each, private, file row
}

func newWeights(agents int) *weights {
	return &weights{
		agents:  agents,
		each:    row{Name: "Private memory for each of " + humanize.Comma(int64(agents)), Unit: "B", Target: atMost(1000)},
		private: row{Name: "  in all (RssAnon)", Unit: "MB"},
		file:    row{Name: "  its cache's file", Unit: "MB"},
	}
}

func (w *weights) rows() []row { return []row{w.each, w.private, w.file} }

// weigh adds a node's memory to the rows, once it has answered a lookup for each agent and
// a text search. What an empty node takes is not counted toward its agents.
func (l *lab) weigh(ctx context.Context, n *e2e.Node, lookups []lookup, w *weights) error {
	fleet, err := l.newFleet(ctx)
	if err != nil {
		return err
	}
	empty, err := fleet.Start(ctx, e2e.Spec{Name: "empty", Namespace: "callers"})
	if err != nil {
		return err
	}
	defer empty.Kill()
	for _, call := range append(httpCalls(lookups), searchCalls(1)...) {
		if _, err := call.send(ctx, n.API); err != nil {
			return err
		}
	}
	if err := pause(ctx, settleTime); err != nil {
		return err
	}
	full, fullErr := memoryOf("RssAnon", n.PID())
	base, baseErr := memoryOf("RssAnon", empty.PID())
	info, fileErr := os.Stat(filepath.Join(n.DataDir, "cache.db"))
	if err := errors.Join(fullErr, baseErr, fileErr); err != nil {
		return err
	}
	w.each.Ours = append(w.each.Ours, (full-base)*1e6/float64(w.agents))
	w.private.Ours, w.file.Ours = append(w.private.Ours, full), append(w.file.Ours, float64(info.Size())/1e6)
	return nil
}

// A cgroup limits all the memory of its processes, their pages of files included.
type cgroup struct{ dir, limitFile string }

// newCgroup makes one in either version's hierarchy. That takes root.
func (l *lab) newCgroup(limit int) (_ cgroup, err error) {
	name := fmt.Sprint("a2a-bench-", os.Getpid())
	c := cgroup{filepath.Join("/sys/fs/cgroup", name), "memory.max"}
	if _, err := os.Stat("/sys/fs/cgroup/memory"); err == nil {
		c = cgroup{filepath.Join("/sys/fs/cgroup/memory", name), "memory.limit_in_bytes"}
	}
	if err := os.Mkdir(c.dir, 0o755); err != nil {
		return c, err
	}
	l.onClear(func() { _ = os.Remove(c.dir) })
	return c, c.write(c.limitFile, limit)
}

func (c cgroup) write(file string, value int) error {
	return os.WriteFile(filepath.Join(c.dir, file), []byte(strconv.Itoa(value)), 0)
}

func (c cgroup) add(pid int) error { return c.write("cgroup.procs", pid) }
