package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/internal/e2e"
)

const idleTime = 30 * time.Second

func measureMemory(ctx context.Context, fleet *e2e.Fleet, out io.Writer) error {
	nodes, err := startFleet(ctx, fleet)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(idleTime):
	}
	fmt.Fprintf(out, "  %d nodes with a card each, idle for %s\n", len(nodes), idleTime)
	for _, part := range []struct{ field, label string }{
		{"VmRSS", "resident"},
		{"RssAnon", "of which heap and stacks"},
		{"RssFile", "of which mapped files"},
	} {
		sizes := make([]float64, len(nodes))
		for i, n := range nodes {
			if sizes[i], err = megabytes(n.PID(), part.field); err != nil {
				return err
			}
		}
		fmt.Fprintf(out, "  %s: median %.1f MB, largest %.1f MB\n", part.label, quantile(sizes, 0.5), quantile(sizes, 1))
	}
	return nil
}

// megabytes reads a size from the kernel's account of a process, in millions of bytes.
func megabytes(pid int, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, fmt.Errorf("this measure needs Linux's /proc: %w", err)
	}
	_, rest, _ := strings.Cut(string(status), "\n"+field+":")
	var kibibytes float64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0, fmt.Errorf("process %d has no %s: %w", pid, field, err)
	}
	return kibibytes * 1024 / 1e6, nil
}
