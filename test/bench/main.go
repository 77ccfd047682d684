// Command bench measures the real binary beside its peers, as real processes
// on loopback. Run it with scripts/bench, which gives it a network of its own.
//
// Each measure checks that the answers it times are right, and takes turns with
// what it is compared to, so that a change in the machine's speed touches both.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

type options struct {
	binary, json, from, chart, table string
	quick                            bool
	busyFor                          time.Duration
	baseline, drivers                string
	sizes                            []int
	regions, farNodes                int
	giveUp                           time.Duration
	measures                         []measure
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := exitCode(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func exitCode(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) > 0 && args[0] == serveArgument {
		fmt.Fprintln(stderr, "bench:", serve(args[1:]))
		return 1
	}
	o, err := parseOptions(args, stderr)
	if errors.Is(err, pflag.ErrHelp) {
		return 0
	}
	if err != nil {
		fmt.Fprintln(stderr, "bench:", err)
		return 2
	}
	if err := run(ctx, o, stdout, stderr); err != nil {
		fmt.Fprintln(stderr, "bench:", err)
		return 1
	}
	return 0
}

func parseOptions(args []string, stderr io.Writer) (o options, err error) {
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.BoolVar(&o.quick, "quick", false, "run few, short rounds: for tuning, not for publishing")
	flags.StringVar(&o.binary, "binary", "", "measure this a2a-node `FILE`, not the one just built")
	flags.StringVar(&o.json, "json", "", "save the results in `FILE`")
	flags.StringVar(&o.from, "from", "", "measure nothing, and read the results that --json saved in `FILE`")
	flags.StringVar(&o.chart, "chart", "", "draw the results in `FILE`, as SVG")
	flags.StringVar(&o.table, "table", "", "write the results of features to `FILE`, as a Markdown table")
	flags.DurationVar(&o.busyFor, "busy-for", 10*time.Minute, "how long false-stale keeps the cores busy")
	flags.StringVar(&o.baseline, "baseline", "", "also run this a2a-node `FILE` in spread, cold-start and slow-link")
	flags.IntSliceVar(&o.sizes, "nodes", []int{20, 80, 160, 250}, "the `SIZES` of cold-start's fleets; replace and idle-growth take the largest")
	flags.IntVar(&o.regions, "regions", 3, "how many regions those fleets have")
	flags.IntVar(&o.farNodes, "far-nodes", 2, "how many nodes are beyond slow-link's path")
	flags.DurationVar(&o.giveUp, "give-up", 5*time.Minute, "how long to wait for a fleet to see all, or for a round of slow-link")
	flags.Usage = func() {
		fmt.Fprintf(stderr, "Usage: scripts/bench [--build DIR | --reuse DIR] [FLAG...] [MEASURE...]\n\n"+
			"Measures (with none named, all but those marked *):\n%s\nFlags:\n%s\nExample:\n  scripts/bench --quick lookup spread\n",
			listMeasures(), flags.FlagUsages())
	}
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if o.from != "" && flags.NArg() > 0 {
		return o, errors.New("--from measures nothing: leave out either it or the names of measures")
	}
	if o.busyFor <= 0 {
		return o, errors.New("--busy-for must be a positive time, such as 30s")
	}
	if o.giveUp <= 0 {
		return o, errors.New("--give-up must be a positive time, such as 2m")
	}
	if slices.Min(o.sizes) < seedCount || o.regions < 1 || o.farNodes < 1 {
		return o, fmt.Errorf("a fleet needs --nodes of at least %d, and --regions and --far-nodes of at least 1", seedCount)
	}
	if o.binary == "" {
		o.binary = filepath.Join(filepath.Dir(os.Args[0]), "a2a-node")
	}
	o.drivers = filepath.Join(filepath.Dir(os.Args[0]), "drivers")
	o.measures, err = choose(flags.Args())
	return o, err
}

// run saves what it has measured even if a measure fails.
func run(ctx context.Context, o options, stdout, stderr io.Writer) error {
	var r results
	var failure error
	if o.from != "" {
		if r, failure = loadResults(o.from); failure == nil {
			r.print(stdout)
		}
	} else {
		r, failure = measureAll(ctx, o, stdout, stderr)
	}
	if len(r.Rows) > 0 && o.json != "" {
		failure = errors.Join(failure, r.save(o.json))
	}
	if len(r.Rows) > 0 && o.chart != "" {
		failure = errors.Join(failure, r.saveChart(o.chart))
	}
	if len(r.Rows) > 0 && o.table != "" {
		failure = errors.Join(failure, os.WriteFile(o.table, []byte(featureTable(r.Rows)), 0o644))
	}
	return failure
}
