package main

import (
	"bufio"
	"context"
	"fmt"
	"strings"
)

const (
	openStreams = 1000
	// streamEvents are read from each stream, a second apart.
	streamEvents = 6
)

func measureCallStreams(ctx context.Context, l *lab) ([]row, error) {
	all := row{Name: "Private memory with 1,000 open streams", Unit: "MB", Target: under(64)}
	each := row{Name: "  for each stream", Unit: "KB"}
	for range pick(l, 3, 1) {
		before := len(l.cleanups)
		r, err := l.startCallRoutes(ctx)
		if err != nil {
			return nil, err
		}
		idle, busy, err := l.weighStreams(ctx, r.node)
		if err != nil {
			return nil, err
		}
		all.Ours, each.Ours = append(all.Ours, busy), append(each.Ours, (busy-idle)*1000/openStreams)
		if idle, busy, err = l.weighStreams(ctx, r.proxy); err != nil {
			return nil, err
		}
		each.Peer, each.Theirs = r.proxy.name, append(each.Theirs, (busy-idle)*1000/openStreams)
		l.clearSince(before)
	}
	return []row{all, each}, nil
}

// weighStreams returns a route's memory before the streams, and the most that it has after each event on all of them.
func (l *lab) weighStreams(ctx context.Context, route callRoute) (idle, busy float64, err error) {
	defer l.clearSince(len(l.cleanups))
	if idle, err = memoryOf("RssAnon", route.pid); err != nil {
		return 0, 0, err
	}
	streams := make([]*bufio.Reader, openStreams)
	for i := range streams {
		conn, err := l.dialCalls(ctx, route, callBody("SendStreamingMessage", "", "work"))
		if err != nil {
			return 0, 0, err
		}
		response, err := conn.send() //nolint:bodyclose // It has no end to read to, so the lab closes its connection.
		if err != nil {
			return 0, 0, err
		}
		streams[i] = bufio.NewReader(response.Body)
	}
	for range streamEvents {
		for i, stream := range streams {
			if err := readProgress(stream); err != nil {
				return 0, 0, fmt.Errorf("stream %d through %s: %w", i+1, route.name, err)
			}
		}
		now, err := memoryOf("RssAnon", route.pid)
		if err != nil {
			return 0, 0, err
		}
		busy = max(busy, now)
	}
	return idle, busy, nil
}

func readProgress(stream *bufio.Reader) error {
	event, err := stream.ReadString('\n')
	if err != nil {
		return err
	}
	if !strings.Contains(event, "TASK_STATE_WORKING") {
		return fmt.Errorf("it is not the agent's: %s", event)
	}
	_, err = stream.Discard(len("\n"))
	return err
}
