// Command bench measures the real binary, as real processes on loopback.
//
// Each measure has its own file and its own fleet, checks that the answers it
// times are right, and prints only what it saw. Run it with scripts/bench.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/a2a-node/a2a-node/internal/e2e"
)

// A measure starts its nodes in an empty fleet, and prints its figures to out.
type measure struct {
	name, about string
	run         func(ctx context.Context, fleet *e2e.Fleet, out io.Writer) error
}

func measures() []measure {
	return []measure{
		{"lookup", "one-result HTTP lookups, beside a bare net/http server", measureLookup},
		{"spread", "the time for a card to reach every node", measureSpread},
		{"memory", "the resident memory of an idle node", measureMemory},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	if slices.Equal(args, []string{bareArgument}) {
		return serveBare(ctx, os.Stdin, out)
	}
	chosen, err := choose(args)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "a2a-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err := e2e.Build(ctx, dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s %s/%s, %d CPUs\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, m := range chosen {
		fmt.Fprintf(out, "\n%s: %s\n", m.name, m.about)
		if err := m.inNewFleet(ctx, binary, dir, out); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
	}
	return nil
}

// choose returns the named measures, or all of them for no names.
func choose(names []string) (chosen []measure, err error) {
	all := measures()
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(all, func(m measure) bool { return m.name == name })
		if i < 0 {
			var list strings.Builder
			for _, m := range all {
				fmt.Fprintf(&list, "\n  %-8s%s", m.name, m.about)
			}
			return nil, fmt.Errorf("no measure is named %q; choose from:%s", name, &list)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func (m measure) inNewFleet(ctx context.Context, binary e2e.Binary, parent string, out io.Writer) error {
	dir, err := os.MkdirTemp(parent, m.name)
	if err != nil {
		return err
	}
	fleet, err := e2e.NewFleet(ctx, binary, dir, "bench")
	if err != nil {
		return err
	}
	defer fleet.Close()
	err = m.run(ctx, fleet, out)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\n%s", err, fleet.Logs())
	}
	return err
}
