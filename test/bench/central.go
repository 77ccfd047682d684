package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

func measureCentral(ctx context.Context, l *lab) ([]row, error) {
	c, err := l.sharedCatalog(ctx)
	if err != nil {
		return nil, err
	}
	node, err := l.faces(ctx, "node", c.reader, c.lookups)
	if err != nil {
		return nil, err
	}
	entries, err := c.export(ctx)
	if err != nil {
		return nil, err
	}
	// These servers end with this measure, though the catalog stays.
	defer l.clearSince(len(l.cleanups))
	registry, err := l.redisContender(ctx, entries, c.lookups)
	if err != nil {
		return nil, err
	}
	gateway, direct, err := l.etcdContenders(ctx, entries, c.lookups)
	if err != nil {
		return nil, err
	}
	err = l.contest(ctx, registry, node.http, gateway, node.grpc, direct)
	return slices.Concat(
		node.http.against(registry, "HTTP lookups, beside Redis", atLeast(2.5)),
		node.http.against(gateway, "HTTP lookups, beside etcd", atLeast(6)),
		node.grpc.against(direct, "gRPC lookups, beside etcd", nil),
	), err
}

// An entry is an agent as a node returns it, for a central store to return too.
type entry struct {
	agent agent
	json  []byte

	ID, Version string
	Card        struct {
		Skills []struct {
			ID   string
			Tags []string
		}
	}
}

// export returns every agent's entry, by number.
func (c *catalog) export(ctx context.Context) ([]entry, error) {
	entries := make([]entry, namespaceSize)
	for _, q := range c.lookups {
		body, err := c.reader.Get(ctx, q.path())
		if err != nil {
			return nil, err
		}
		var found struct{ Agents []json.RawMessage }
		if err := json.Unmarshal(body, &found); err != nil || len(found.Agents) != 1 {
			return nil, fmt.Errorf("%s does not give one agent: %.200s", q.path(), body)
		}
		entries[q.want] = entry{agent: q.want, json: found.Agents[0]}
		if err := json.Unmarshal(found.Agents[0], &entries[q.want]); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
