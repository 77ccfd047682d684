package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// peersOf starts the stores and the proxy that one might run in place of a node, and gives them the stage's agents.
// It returns, by the name of an interface, those that are used in the same way. None signs or verifies anything.
func (l *lab) peersOf(ctx context.Context, s *stage) (map[string][]accessPath, error) {
	entries, err := s.export(ctx)
	if err != nil {
		return nil, err
	}
	registry, _, err := l.startRegistry(ctx, entries)
	if err != nil {
		return nil, err
	}
	store, _, _, err := l.startEtcd(ctx, entries, func(e entry) string { return e.ID })
	if err != nil {
		return nil, err
	}
	proxy, err := l.startNginx(ctx, s.echo)
	if err != nil {
		return nil, err
	}
	viaRegistry := accessPath{name: "Redis", actions: map[string]action{
		"find": getFrom(registry, func(a sample) string { return "/v1/agents?limit=5&tag=" + url.QueryEscape(a.Tag) }),
		"get":  getFrom(registry, func(a sample) string { return "/v1/agents/" + a.ID }),
		"tags": getFrom(registry, func(sample) string { return "/v1/tags" }),
	}}
	viaNginx := accessPath{name: proxy.name, actions: map[string]action{
		"call": postTo(proxy.address, callPath, http.Header{}, func(sample) string { return callBody("SendMessage", "", echoText) }),
	}}
	return map[string][]accessPath{httpName: {viaRegistry, viaEtcd(store), viaNginx}, commandName: {viaEtcdctl(store)}}, nil
}

// export returns every agent that lookups do.
func (s *stage) export(ctx context.Context) (entries []entry, _ error) {
	for token, more := "", true; more; more = token != "" {
		body, err := s.node.Get(ctx, "/v1/agents?limit=1000&pageToken="+url.QueryEscape(token))
		if err != nil {
			return nil, err
		}
		var page struct {
			Agents        []json.RawMessage
			NextPageToken string
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, err
		}
		for _, agent := range page.Agents {
			e := entry{json: agent}
			if err := json.Unmarshal(agent, &e); err != nil {
				return nil, err
			}
			entries = append(entries, e)
		}
		token = page.NextPageToken
	}
	return entries, nil
}

// An etcdRequest is the part of a request to etcd's gateway that names a key.
type etcdRequest struct {
	Key          []byte `json:"key"`
	Value        []byte `json:"value,omitempty"`
	Serializable bool   `json:"serializable,omitempty"`
}

func (r etcdRequest) String() string {
	text, _ := json.Marshal(r) // It has only bytes.
	return string(text)
}

const postedKey = "posted-card"

// viaEtcd watches as etcd's users do: it reads the key, and then opens a watch.
func viaEtcd(address string) accessPath {
	read := postTo(address, "/v3/kv/range", http.Header{}, func(a sample) string {
		return etcdRequest{Key: []byte(a.ID), Serializable: true}.String()
	})
	put := postTo(address, "/v3/kv/put", http.Header{}, func(a sample) string {
		return etcdRequest{Key: []byte(postedKey), Value: []byte(a.Card)}.String()
	})
	watch := timed(func(ctx context.Context, a sample) ([]byte, error) {
		events, err := open(ctx, http.MethodPost, "http://"+address+"/v3/watch", fmt.Appendf(nil, `{"create_request":%s}`, etcdRequest{Key: []byte(a.ID)}), nil)
		if err != nil {
			return nil, err
		}
		defer events.Close()
		if _, err := readUntil(events, `{"result"`); err != nil {
			return nil, err
		}
		answer, _, err := read(ctx, a)
		return answer, err
	})
	return accessPath{name: "etcd", actions: map[string]action{
		"get": decodingRange(read), "watch": decodingRange(watch),
		"publish": thenReading(put, decodingRange(read)),
	}}
}

func viaEtcdctl(address string) accessPath {
	run := func(args func(sample) []string) action {
		return timed(func(ctx context.Context, a sample) ([]byte, error) {
			return outputOf(e2e.Command(ctx, string(etcdctl), append([]string{"--endpoints", address, "--command-timeout", "1m"}, args(a)...)...), nil)
		})
	}
	get := run(func(a sample) []string { return []string{"get", "--consistency=s", a.ID} })
	return accessPath{name: string(etcdctl), actions: map[string]action{
		"get":     get,
		"export":  run(func(sample) []string { return []string{"get", "--consistency=s", "--prefix", ""} }),
		"publish": thenReading(run(func(a sample) []string { return []string{"put", postedKey, a.Card} }), get),
	}}
}

// decodingRange takes the value out of etcd's answer, once the clock has stopped.
func decodingRange(read action) action {
	return func(ctx context.Context, a sample) ([]byte, time.Duration, error) {
		answer, took, err := read(ctx, a)
		if err == nil {
			answer, err = valueOfRange(answer)
		}
		return answer, took, err
	}
}

// thenReading times a write, whose answer shows nothing, and answers with what was written.
func thenReading(write, read action) action {
	return func(ctx context.Context, a sample) ([]byte, time.Duration, error) {
		_, took, err := write(ctx, a)
		if err != nil {
			return nil, 0, err
		}
		answer, _, err := read(ctx, sample{ID: postedKey})
		return answer, took, err
	}
}
