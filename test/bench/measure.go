package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// A measure starts what it needs in a lab, and returns its rows.
type measure struct {
	name, about string
	run         func(context.Context, *lab) ([]row, error)
	tools       []tool
	// sharesCatalog keeps the lab of the measure before, if that one says so too.
	sharesCatalog bool
	onlyByName    bool
}

func measures() []measure {
	return []measure{
		{name: "lookup", about: "one-result lookups over HTTP and gRPC, beside bare servers", run: measureLookup, tools: []tool{wrk}, sharesCatalog: true},
		{name: "central", about: "the same lookups, beside a Redis registry and etcd", run: measureCentral, tools: []tool{wrk, redis, etcd}, sharesCatalog: true},
		{name: "search", about: "text search, beside a bare server", run: measureSearch, tools: []tool{wrk}, sharesCatalog: true},
		{name: "filters", about: "broad filters, a page, why and /metrics, beside a rare tag", run: measureFilters, tools: []tool{wrk}, sharesCatalog: true},
		{name: "churn", about: "lookups while 100 cards a second change", run: measureChurn, tools: []tool{wrk}, sharesCatalog: true},
		{name: "sync", about: "first sync, restart and memory with 10,000 agents", run: measureSync, sharesCatalog: true},
		{name: "meaning", about: "search by meaning among 10,000 agents; needs the default model", run: measureMeaning, sharesCatalog: true, onlyByName: true},
		{name: "scale", about: "lookups, filters, memory and restart with 100,000 agents (30,000 if quick)", run: measureScale, tools: []tool{wrk}},
		{name: "features", about: "each feature through each interface, among 100 and 100,000 agents (10,000 if quick)", run: measureFeatures, tools: []tool{curl, redis, etcd, etcdctl, nginx}, onlyByName: true},
		{name: "limit", about: "100,000 agents synced and served in a cgroup of 192 MiB; needs root", run: measureLimit, tools: []tool{wrk}, onlyByName: true},
		{name: "call", about: "the time that forwarding adds to a call, beside ReverseProxy and nginx", run: measureCall, tools: []tool{wrk, nginx}},
		{name: "call-streams", about: "a node's memory with 1,000 forwarded streams open", run: measureCallStreams},
		{name: "spread", about: "a change's time, bytes and CPU on its way to 30 nodes, beside Serf", run: measureSpread, tools: []tool{serf, nft}},
		{name: "idle", about: "an idle node's memory, CPU and traffic, beside Serf", run: measureIdle, tools: []tool{serf, nft}},
		{name: "idle-growth", about: "an idle node's traffic among the most of --nodes, beside that among 30", run: measureIdleGrowth, tools: []tool{nft}, onlyByName: true},
		{name: "kill", about: "the time for all to see a kill -9, beside Serf", run: measureKill, tools: []tool{serf}},
		{name: "silence", about: "the time for all to see a host fall silent, beside Serf", run: measureSilence, tools: []tool{serf}},
		{name: "false-stale", about: "live nodes reported stale while all cores are busy", run: measureFalseStale, tools: []tool{serf}, onlyByName: true},
		{name: "cold-start", about: "time, bytes and sockets when each number of --nodes starts together", run: measureColdStart, tools: []tool{nft}, onlyByName: true},
		{name: "replace", about: "lapses and false stale while the most of --nodes are replaced, ten at a time", run: measureReplace, tools: []tool{nft}, onlyByName: true},
		{name: "private", about: "a public lookup and a pod's replacement, with 1,000 private cards among 20 audiences", run: measurePrivate, tools: []tool{wrk}, onlyByName: true},
		{name: "renewal", about: "30 nodes with ten-second certificates, through a lost issuer and a new root", run: measureRenewal, onlyByName: true},
		{name: "slow-link", about: "a revocation behind 1 MB of cards, at 256 kbit/s", run: measureSlowLink, onlyByName: true},
	}
}

func listMeasures() string {
	var list strings.Builder
	for _, m := range measures() {
		mark := " "
		if m.onlyByName {
			mark = "*"
		}
		fmt.Fprintf(&list, "%s %-13s%s\n", mark, m.name, m.about)
	}
	return list.String()
}

// choose returns the named measures, in the order of the table.
func choose(names []string) ([]measure, error) {
	all := measures()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(m measure) bool { return m.name == name }) {
			return nil, fmt.Errorf("no measure is named %q; choose from:\n%s", name, strings.TrimSuffix(listMeasures(), "\n"))
		}
	}
	return slices.DeleteFunc(all, func(m measure) bool {
		if len(names) == 0 {
			return m.onlyByName
		}
		return !slices.Contains(names, m.name)
	}), nil
}

// measureAll prints each measure's rows as it ends, and goes on after one that fails.
func measureAll(ctx context.Context, o options, stdout, stderr io.Writer) (results, error) {
	if err := checkIsolated(); err != nil {
		return results{}, err
	}
	setup, err := describeSetup(ctx, o)
	if err != nil {
		return results{}, err
	}
	r := results{Setup: setup}
	r.print(stdout)
	l := &lab{options: o}
	defer l.clear()
	var failures []error
	for _, m := range o.measures {
		if !m.sharesCatalog {
			l.clear()
		}
		began := time.Now()
		rows, err := m.run(ctx, l)
		if ctx.Err() != nil {
			return r, fmt.Errorf("%s: %w", m.name, context.Cause(ctx))
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s failed", m.name))
			fmt.Fprintf(stderr, "%s: %v\n%s", m.name, err, l.lastLogs())
			l.clear()
			continue
		}
		for _, row := range rows {
			row.Measure = m.name
			r.Rows = append(r.Rows, row)
			fmt.Fprintln(stdout, row)
		}
		fmt.Fprintf(stderr, "(%s took %s)\n", m.name, time.Since(began).Round(time.Second))
	}
	return r, errors.Join(failures...)
}
