package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// The agent has the path of its stable URL, so that every route gets the same request.
const (
	callPath = "/call/team/agent/"
	callCard = `{"name":"agent","version":"1.0.0","capabilities":{"streaming":true},"skills":[{"id":"echo"}],` +
		`"supportedInterfaces":[{"url":"http://%s` + callPath + `","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`
)

// A callRoute is one way to the agent.
type callRoute struct {
	name, address string
	pid           int
}

// callRoutes are the agent, and each thing that forwards to it.
type callRoutes struct{ direct, node, proxy callRoute }

func (l *lab) startCallRoutes(ctx context.Context) (r callRoutes, err error) {
	r.direct.name, r.proxy.name = "direct", "ReverseProxy"
	if r.direct.address, r.direct.pid, err = l.startServer(ctx, "agent", nil); err != nil {
		return r, err
	}
	if r.proxy.address, r.proxy.pid, err = l.startServer(ctx, "proxy", []byte(r.direct.address)); err != nil {
		return r, err
	}
	r.node, err = l.startCallingNode(ctx, r.direct.address)
	return r, err
}

// startCallingNode returns a node that has learnt of the agent from another, as a caller's does.
func (l *lab) startCallingNode(ctx context.Context, agent string) (callRoute, error) {
	fleet, err := l.newFleet(ctx)
	if err != nil {
		return callRoute{}, err
	}
	publisher, err := fleet.Start(ctx, e2e.Spec{Name: "publisher", Namespace: "team"})
	if err != nil {
		return callRoute{}, err
	}
	if _, err := publisher.Publish(ctx, fmt.Appendf(nil, callCard, agent)); err != nil {
		return callRoute{}, err
	}
	caller, err := fleet.Start(ctx, e2e.Spec{Name: "caller", Namespace: "callers", Join: []*e2e.Node{publisher}})
	if err != nil {
		return callRoute{}, err
	}
	return callRoute{"node", caller.API, caller.PID()}, e2e.Await(ctx, func() error {
		_, err := caller.Get(ctx, callPath)
		return err
	})
}

// nginxConfig is one process that keeps its connections, passes answers on as they come, and
// holds a large request in memory.
const nginxConfig = `daemon off; master_process off; user root; pid nginx.pid; events {}
http {
  access_log off; keepalive_requests 100000000; client_body_buffer_size 1m;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  upstream agent { server %s; keepalive 256; keepalive_requests 100000000; }
  server {
    listen %s;
    proxy_buffering off; proxy_buffer_size 32k; proxy_buffers 4 32k;
    location / { proxy_pass http://agent; proxy_http_version 1.1; proxy_set_header Connection ""; }
  }
}`

func (l *lab) startNginx(ctx context.Context, agent string) (callRoute, error) {
	address := l.address(apiHost)
	config, err := l.file(fmt.Appendf(nil, nginxConfig, agent, address))
	if err != nil {
		return callRoute{}, err
	}
	cmd, err := l.start(ctx, address, os.Stderr, string(nginx), "-p", filepath.Dir(config), "-c", config, "-e", "stderr")
	if err != nil {
		return callRoute{}, err
	}
	return callRoute{"nginx", address, cmd.Process.Pid}, nil
}

// serveBareProxy has ReverseProxy's defaults, but keeps more than two connections to the agent.
func serveBareProxy(listener net.Listener, agent []byte) error {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: string(agent)})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 256}
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Each load ends by hanging up on calls.
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Else a quick answer closes the request's body before the transport has seen its end, which breaks the answer off.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	}))
}

// openTask is the task that the agent never ends.
const openTask = `"taskId":"task-open","contextId":"context-open"`

// callBody is a JSON-RPC request. Members is empty, or those that name a task, with a comma.
func callBody(method, members, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"message":{"messageId":"m",%s"role":"ROLE_USER","parts":[{"text":%q}]}}}`, method, members, text)
}

// partsOf returns the JSON of the parts in a body from callBody.
func partsOf(body []byte) []byte {
	_, parts, _ := bytes.Cut(body, []byte(`"parts":`))
	return bytes.TrimSuffix(parts, []byte("}}}"))
}

// serveBareAgent parses nothing. It completes a new task whose artifact has the message's parts,
// goes on with the open task, or streams.
func serveBareAgent(listener net.Listener, _ []byte) error {
	var tasks atomic.Int64
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := make([]byte, max(0, r.ContentLength))
		if _, err := io.ReadFull(r.Body, body); err != nil {
			return
		}
		id, state, head := fmt.Sprintf("%031d", tasks.Add(1)), "COMPLETED", body[:min(len(body), 200)]
		if bytes.Contains(head, []byte("SendStreamingMessage")) {
			streamProgress(w, r, id)
			return
		}
		if bytes.Contains(head, []byte(openTask)) {
			id, state = "open", "INPUT_REQUIRED"
		}
		answer := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"result":{"task":{"id":"task-%s","contextId":"context-%[1]s",`+
			`"status":{"state":"TASK_STATE_%s"},"artifacts":[{"artifactId":"a","parts":%s}]}}}`, id, state, partsOf(body))
		w.Header()["Content-Type"], w.Header()["Content-Length"] = []string{"application/json"}, []string{strconv.Itoa(len(answer))}
		_, _ = w.Write(answer)
	}))
}

// serveEcho is for the SDKs, which write a request in their own order and want its id back.
func serveEcho(listener net.Listener, _ []byte) error {
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Params struct {
				Message struct{ Parts json.RawMessage }
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"message":{"messageId":"m","role":"ROLE_AGENT","parts":%s}}}`, request.ID, request.Params.Message.Parts)
	}))
}

// streamProgress sends an event a second, until the caller leaves.
func streamProgress(w http.ResponseWriter, r *http.Request, id string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for alive := true; alive; alive = pause(r.Context(), time.Second) == nil {
		fmt.Fprintf(w, `data: {"jsonrpc":"2.0","id":1,"result":{"statusUpdate":{"taskId":"task-%s","contextId":"context-%[1]s",`+
			`"status":{"state":"TASK_STATE_WORKING"}}}}`+"\n\n", id)
		_ = http.NewResponseController(w).Flush() // The context ends if this fails.
	}
}
