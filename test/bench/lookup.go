package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"google.golang.org/protobuf/proto"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/test/e2e"
)

const findMethod = a2anodev1.Discovery_Find_FullMethodName

func measureLookup(ctx context.Context, l *lab) ([]row, error) {
	c, err := l.sharedCatalog(ctx)
	if err != nil {
		return nil, err
	}
	node, err := l.faces(ctx, "node", c.reader, c.lookups)
	if err != nil {
		return nil, err
	}
	bareHTTP, err := l.httpCeiling(ctx, httpCalls(c.lookups), node.httpAnswer)
	if err != nil {
		return nil, err
	}
	bareGRPC, err := l.grpcCeiling(ctx, node.grpcCalls, node.grpcAnswer)
	if err != nil {
		return nil, err
	}
	err = l.contest(ctx, node.http, bareHTTP, node.grpc, bareGRPC)
	return slices.Concat(
		node.http.against(bareHTTP, "HTTP lookups among 10,000", atLeast(0.85)),
		node.grpc.against(bareGRPC, "gRPC lookups among 10,000", atLeast(0.85)),
	), err
}

// faces is a node as a contender over each protocol, with a typical answer of each.
type faces struct {
	http, grpc             *contender
	httpAnswer, grpcAnswer []byte
	grpcCalls              []grpcCall
}

func (l *lab) faces(ctx context.Context, name string, n *e2e.Node, lookups []lookup) (f faces, err error) {
	if f.http, f.httpAnswer, err = l.httpContender(ctx, name, n.API, httpCalls(lookups), n.PID()); err != nil {
		return f, err
	}
	for _, q := range lookups {
		request, err := proto.Marshal(q.request())
		if err != nil {
			return f, err
		}
		f.grpcCalls = append(f.grpcCalls, grpcCall{request, []byte(q.want.id())})
	}
	conn, err := l.dial(n.API)
	if err != nil {
		return f, err
	}
	answers := make([][]byte, pick(l, 10_000, 1000))
	for i := range answers {
		if err := conn.Invoke(ctx, findMethod, f.grpcCalls[i].request, &answers[i]); err != nil {
			return f, err
		}
		if err := lookups[i].checkProto(answers[i]); err != nil {
			return f, err
		}
	}
	f.grpc, f.grpcAnswer = &contender{name: name, pids: []int{n.PID()}, load: grpcLoad(conn, findMethod, f.grpcCalls)}, typical(answers)
	return f, nil
}

func httpCalls(lookups []lookup) []httpCall {
	calls := make([]httpCall, len(lookups))
	for i, q := range lookups {
		calls[i] = httpCall{method: http.MethodGet, path: q.path(), check: q.checkJSON}
	}
	return calls
}

// An answer is what a lookup returns over HTTP.
type answer struct {
	Agents []e2e.Agent
	Total  int
}

func decodeAnswer(body []byte) (a answer, err error) {
	if err := json.Unmarshal(body, &a); err != nil {
		return a, fmt.Errorf("cannot read an answer: %w", err)
	}
	return a, nil
}

func (q lookup) checkJSON(body []byte) error {
	found, err := decodeAnswer(body)
	if err != nil {
		return err
	}
	return q.check(found.Agents)
}

func (q lookup) checkProto(message []byte) error {
	var found a2anodev1.FindResponse
	if err := proto.Unmarshal(message, &found); err != nil {
		return err
	}
	var agents []e2e.Agent
	for _, a := range found.GetAgents() {
		agents = append(agents, e2e.Agent{ID: a.GetId(), Card: []byte(a.GetCard())})
	}
	return q.check(agents)
}
