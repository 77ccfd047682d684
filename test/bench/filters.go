package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/a2a-node/a2a-node/test/e2e"
)

func measureFilters(ctx context.Context, l *lab) ([]row, error) {
	c, err := l.sharedCatalog(ctx)
	if err != nil {
		return nil, err
	}
	return l.compareReads(ctx, c.reader, namespaceSize, 2)
}

// compareReads gives the server's CPU time for broad reads, over that for a rare tag.
// A filter with limit=1 may take filterBound times as much.
func (l *lab) compareReads(ctx context.Context, n *e2e.Node, agents int, filterBound float64) ([]row, error) {
	matching := func(query string, results int, matches func(agent) bool) httpCall {
		return totalCall(query, results, agents, matches)
	}
	every := func(agent) bool { return true }
	reads := []struct {
		name string
		call httpCall
		goal *target
	}{
		{"a rare tag", matching("limit=1&tag="+agent(77).rareTag(), 1, func(a agent) bool { return a == 77 }), nil},
		{"no filter", matching("limit=1", 1, every), atMost(filterBound)},
		{"a common tag", matching("limit=1&tag=domain-3", 1, func(a agent) bool { return a.sharedTag() == "domain-3" }), atMost(filterBound)},
		{"six broad filters", matching("limit=1&capability=streaming&version=%3E%3D2&inputMode=text/*&auth=none&binding=JSONRPC&region=default", 1,
			func(a agent) bool { return a%2 == 0 && a.major() >= 2 }), atMost(filterBound)},
		{"a page of 20", matching("limit=20", 20, every), atMost(4)},
		{"why, of an unknown agent", textCall("/v1/agents/team-0/agnet-000077/why", "Did you mean "+agent(77).id()), atMost(4)},
		{"/metrics", textCall("/metrics", "a2a_node_agents"), nil},
	}
	contenders := make([]*contender, len(reads))
	for i, read := range reads {
		var err error
		if contenders[i], _, err = l.httpContender(ctx, read.name, n.API, []httpCall{read.call}, n.PID()); err != nil {
			return nil, err
		}
	}
	// A node takes only a few scrapes at once.
	contenders[len(reads)-1].load = inSequence(n.API, reads[len(reads)-1].call)
	if err := l.contest(ctx, contenders...); err != nil {
		return nil, err
	}
	var rows []row
	for i, c := range contenders[1:] {
		rows = append(rows, row{
			Name: fmt.Sprintf("CPU, %s: %s", humanize.Comma(int64(agents)), c.name), Unit: "us",
			Ours: c.cpuMicros, Peer: contenders[0].name, Theirs: contenders[0].cpuMicros, Target: reads[i+1].goal,
		})
	}
	return rows, nil
}

// totalCall is a lookup that must count exactly the agents that match.
func totalCall(query string, results, agents int, matches func(agent) bool) httpCall {
	total := 0
	for a := range agent(agents) {
		if matches(a) {
			total++
		}
	}
	return httpCall{method: http.MethodGet, path: "/v1/agents?" + query, check: func(body []byte) error {
		found, err := decodeAnswer(body)
		if err == nil && (found.Total != total || len(found.Agents) != results) {
			return fmt.Errorf("%s gives %d agents of %d, want %d of %d", query, len(found.Agents), found.Total, results, total)
		}
		return err
	}}
}

func textCall(path, want string) httpCall {
	return httpCall{method: http.MethodGet, path: path, check: func(body []byte) error {
		if !bytes.Contains(body, []byte(want)) {
			return fmt.Errorf("%s does not say %q", path, want)
		}
		return nil
	}}
}

// inSequence is a load of one request at a time.
func inSequence(address string, call httpCall) load {
	return func(ctx context.Context, duration time.Duration) (float64, error) {
		began, answers := time.Now(), 0
		for ; time.Since(began) < duration; answers++ {
			if _, err := call.send(ctx, address); err != nil {
				return 0, err
			}
		}
		return float64(answers) / time.Since(began).Seconds(), nil
	}
}
