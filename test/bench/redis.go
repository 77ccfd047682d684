package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/a2a-node/a2a-node/record"
)

func (l *lab) redisContender(ctx context.Context, entries []entry, lookups []lookup) (*contender, error) {
	api, pids, err := l.startRegistry(ctx, entries)
	if err != nil {
		return nil, err
	}
	c, _, err := l.httpContender(ctx, "Redis registry", api, httpCalls(lookups), pids...)
	return c, err
}

// startRegistry starts Redis and the registry before it, and gives them the entries.
func (l *lab) startRegistry(ctx context.Context, entries []entry) (api string, pids []int, _ error) {
	dir, err := l.folder()
	if err != nil {
		return "", nil, err
	}
	address := l.address(apiHost)
	host, port, _ := net.SplitHostPort(address)
	server, err := l.start(ctx, address, nil, string(redis), "--bind", host, "--port", port, "--dir", dir, "--save", "")
	if err != nil {
		return "", nil, err
	}
	if err := fillRedis(address, entries); err != nil {
		return "", nil, err
	}
	api, pid, err := l.startServer(ctx, "registry", []byte(address))
	return api, []int{pid, server.Process.Pid}, err
}

// fillRedis stores each agent as its version, a space and its JSON, and its id in
// a set for its namespace and for each skill and tag. A sorted set counts the tags.
func fillRedis(address string, entries []entry) error {
	store, err := dialRedis(address)
	if err != nil {
		return err
	}
	defer store.close()
	sets := map[string][]string{}
	for _, e := range entries {
		if _, err := store.do("SET", e.ID, e.Version+" "+string(e.json)); err != nil {
			return err
		}
		keys := []string{"namespace:" + record.NamespaceOf(e.ID)}
		for _, skill := range e.Card.Skills {
			keys = append(keys, setKeys(url.Values{"skill": {skill.ID}, "tag": skill.Tags})...)
		}
		for _, key := range keys {
			sets[key] = append(sets[key], e.ID)
		}
	}
	for key, ids := range sets {
		if _, err := store.do(append([]string{"SADD", key}, ids...)...); err != nil {
			return err
		}
		if tag, isTag := strings.CutPrefix(key, "tag:"); isTag {
			if _, err := store.do("ZADD", "tags", strconv.Itoa(len(ids)), tag); err != nil {
				return err
			}
		}
	}
	return nil
}

func setKeys(query url.Values) (keys []string) {
	for _, filter := range []string{"tag", "skill", "namespace"} {
		for _, value := range query[filter] {
			keys = append(keys, filter+":"+value)
		}
	}
	return keys
}

// A registry is the central service that one would write in place of a node: it
// intersects sets, fetches the agents, and sends their JSON on undecoded.
type registry struct {
	store   *redisClient
	ranges  sync.Map // Parsed version ranges, by their text.
	buffers sync.Pool
}

func serveRegistry(listener net.Listener, redisAddress []byte) error {
	store, err := dialRedis(string(redisAddress))
	if err != nil {
		return err
	}
	return http.Serve(listener, &registry{store: store, buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }}})
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	agents, err := r.answer(request.URL)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	body := r.buffers.Get().(*bytes.Buffer)
	defer r.buffers.Put(body)
	body.Reset()
	body.WriteString(`{"agents":[`)
	for i, agent := range agents {
		if i > 0 {
			body.WriteByte(',')
		}
		body.Write(agent)
	}
	body.WriteString(`],"total":` + strconv.Itoa(len(agents)) + `,"nextPageToken":""}`)
	w.Header()["Content-Type"], w.Header()["Content-Length"] = []string{"application/json"}, []string{strconv.Itoa(body.Len())}
	_, _ = w.Write(body.Bytes())
}

// answer returns the items of a lookup, of one agent or of the commonest tags.
func (r *registry) answer(u *url.URL) ([]json.RawMessage, error) {
	if id, isOne := strings.CutPrefix(u.Path, "/v1/agents/"); isOne {
		return r.fetch([][]byte{[]byte(id)}, "")
	}
	if u.Path == "/v1/tags" {
		return r.tags()
	}
	query := u.Query()
	ids, err := r.store.do(append([]string{"SINTER"}, setKeys(query)...)...)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	if limit, err := strconv.Atoi(query.Get("limit")); err == nil && len(ids) > limit {
		slices.SortFunc(ids, bytes.Compare)
		ids = ids[:limit]
	}
	return r.fetch(ids, query.Get("version"))
}

func (r *registry) tags() (tags []json.RawMessage, _ error) {
	counts, err := r.store.do("ZREVRANGE", "tags", "0", "99", "WITHSCORES")
	for pair := range slices.Chunk(counts, 2) {
		tags = append(tags, fmt.Appendf(nil, `{"tag":%s,"count":%s}`, quoted(string(pair[0])), pair[1]))
	}
	return tags, err
}

func (r *registry) fetch(ids [][]byte, versions string) (agents []json.RawMessage, _ error) {
	fetch := []string{"MGET"}
	for _, id := range ids {
		fetch = append(fetch, string(id))
	}
	values, err := r.store.do(fetch...)
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		version, agent, _ := bytes.Cut(value, []byte(" "))
		if ok, err := r.inRange(version, versions); err != nil {
			return nil, err
		} else if ok {
			agents = append(agents, agent)
		}
	}
	return agents, nil
}

func (r *registry) inRange(version []byte, text string) (bool, error) {
	if text == "" {
		return true, nil
	}
	versions, known := r.ranges.Load(text)
	if !known {
		parsed, err := semver.NewConstraint(text)
		if err != nil {
			return false, err
		}
		versions, _ = r.ranges.LoadOrStore(text, parsed)
	}
	parsed, err := semver.StrictNewVersion(string(version))
	return err == nil && versions.(*semver.Constraints).Check(parsed), err
}
