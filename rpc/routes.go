package rpc

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// An httpFace turns HTTP requests into calls of the service.
type httpFace struct{ *Server }

// A handler writes its answer, or writes nothing and returns an error.
type handler func(http.ResponseWriter, *http.Request) error

// An endpoint is one method of one path.
type endpoint struct {
	need   right
	handle handler
}

// methods holds the endpoints of a path. The mux is not told the methods,
// because its own 405 is not in the API's error shape.
type methods map[string]endpoint

func (f *httpFace) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, path := range map[string]methods{
		"/v1/agents": {
			http.MethodGet:  {mayRead, f.find},
			http.MethodPost: {mayWrite, f.publish},
		},
		"/v1/agents/{namespace}/{name}": {
			http.MethodGet:    {mayRead, f.get},
			http.MethodDelete: {mayWrite, f.withdraw},
		},
		"/v1/agents/{namespace}/{name}/original": readable(f.original),
		"/v1/agents/{namespace}/{name}/rollout":  {http.MethodGet: {mayRead, f.rollout}},
		"/v1/agents/{namespace}/{name}/why":      {http.MethodGet: {mayRead, f.why}},
		"/v1/query":                              {http.MethodPost: {mayRead, plain(f.query)}},
		"/v1/watch":                              {http.MethodGet: {mayRead, f.watch}},
		"/v1/peers":                              readable(f.peers),
		"/v1/status":                             readable(f.status),
		"/agents/{namespace}/jwks.json":          readable(f.keys),
		"/.well-known/jwks.json":                 readable(f.keys),
	} {
		mux.Handle(pattern, f.dispatch(path))
	}
	// Some SDKs fetch a card's URL as it is; others append a well-known path.
	for _, base := range []string{"/agents/{namespace}/{name}/", "/agents/{namespace}/{name}/{hash}/"} {
		for _, leaf := range []string{"{$}", ".well-known/agent-card.json", ".well-known/agent.json"} {
			mux.Handle(base+leaf, f.dispatch(readable(f.card)))
		}
	}
	f.addGovernance(mux)
	f.addMCP(mux)
	f.addARD(mux)
	f.addMetrics(mux, mayRead)
	f.addPage(mux)
	f.addProbes(mux)
	mux.Handle("/", f.unknownPath(mayRead, "lookups are at /v1/agents, and an agent is at /v1/agents/NAMESPACE/NAME"))
	return mux
}

func (f *httpFace) probeRoutes() http.Handler {
	mux := http.NewServeMux()
	f.addMetrics(mux, mayProbe)
	f.addProbes(mux)
	mux.Handle("/", f.unknownPath(mayProbe, "this port serves /healthz, /readyz and /metrics, and the API is at the node's --api address"))
	return mux
}

func (f *httpFace) addProbes(mux *http.ServeMux) {
	mux.Handle("/healthz", f.dispatch(methods{http.MethodGet: {mayProbe, f.healthz}}))
	mux.Handle("/readyz", f.dispatch(methods{http.MethodGet: {mayProbe, f.readyz}}))
}

func (f *httpFace) addMetrics(mux *http.ServeMux, need right) {
	if f.metrics == nil {
		return
	}
	mux.Handle("/metrics", f.dispatch(methods{http.MethodGet: {need, func(w http.ResponseWriter, r *http.Request) error {
		f.metrics.ServeHTTP(w, r)
		return nil
	}}}))
}

// readable is a path that takes only GET, with no parameters.
func readable(handle handler) methods {
	return methods{http.MethodGet: {mayRead, plain(handle)}}
}

// plain refuses every parameter.
func plain(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := parseNothing(r.URL.RawQuery); err != nil {
			return err
		}
		return handle(w, r)
	}
}

func (f *httpFace) dispatch(path methods) http.HandlerFunc {
	return f.dispatchRefusing(path, writeRefusal)
}

// dispatchRefusing is for a protocol that has its own shape for errors.
func (f *httpFace) dispatchRefusing(path methods, write func(http.ResponseWriter, *refusal)) http.HandlerFunc {
	other := path.otherMethod()
	return func(w http.ResponseWriter, r *http.Request) {
		method := r.Method
		if method == http.MethodHead {
			method = http.MethodGet
		}
		e, ok := path[method]
		if !ok {
			e = other
		}
		f.serve(w, r, e, write)
	}
}

// otherMethod answers the methods that a path does not take.
func (m methods) otherMethod() endpoint {
	names, need := slices.Collect(maps.Keys(m)), mayRead
	if get, ok := m[http.MethodGet]; ok {
		names, need = append(names, http.MethodHead), get.need
	}
	slices.Sort(names)
	allow := strings.Join(names, ", ")
	return endpoint{need, func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Allow", allow)
		return refuse(wrongMethod, "%.80q does not take %.20s: use %s", r.URL.Path, r.Method, allow)
	}}
}

func (f *httpFace) unknownPath(need right, hint string) http.HandlerFunc {
	e := endpoint{need, func(_ http.ResponseWriter, r *http.Request) error {
		return refuse(notFound, "nothing is at %.80q: %s", r.URL.Path, hint)
	}}
	return func(w http.ResponseWriter, r *http.Request) { f.serve(w, r, e, writeRefusal) }
}

// serve is the only way to a handler, so none can miss the access rule, the
// limits or the journal.
func (f *httpFace) serve(w http.ResponseWriter, r *http.Request, e endpoint, write func(http.ResponseWriter, *refusal)) {
	start, op := time.Now(), httpOperation(r)
	err := f.admit(w, r, e.need)
	if err == nil {
		err = f.handle(w, r, op, e)
	}
	if line, wanted := f.journal.note(r.Context(), op, start, err); wanted {
		id := f.journal.write(r.Context(), line, r.Header.Get("X-Request-Id"), r.Header.Get("Traceparent"))
		if err != nil {
			w.Header().Set("X-Request-Id", id)
		}
	}
	if err == nil {
		return
	}
	// Else net/http would wait for the rest of a slow body before it answers.
	if r.ContentLength < 0 || r.ContentLength > maxSmallSize {
		w.Header().Set("Connection", "close")
	}
	write(w, refusalOf(err))
}

func (f *httpFace) admit(w http.ResponseWriter, r *http.Request, need right) error {
	conn := connectionOf(r)
	if conn.unwelcome != nil {
		w.Header().Set("Connection", "close")
		if need != mayProbe {
			return conn.unwelcome
		}
	}
	return f.guard.admit(caller{
		loopback:      conn.loopback && !forwardedForOutsider(r.Header.Values),
		host:          hostOf(r),
		origin:        first(r.Header["Origin"]),
		authorization: first(r.Header["Authorization"]),
	}, need)
}

// handle runs a handler if there is room for it and for its request.
func (f *httpFace) handle(w http.ResponseWriter, r *http.Request, op operation, e endpoint) error {
	if op.isReport() {
		if err := f.room.reports.take(1); err != nil {
			return err
		}
		defer f.room.reports.give(1)
	}
	if r.ContentLength < 0 || r.ContentLength > maxSmallSize {
		body, err := holdBody(r, e.need, f.room.bodies)
		if err != nil {
			return err
		}
		defer body.release()
		r = r.WithContext(r.Context()) // A copy, since net/http looks at the body that it made.
		r.Body = body
	}
	if op.isReport() && !r.ProtoAtLeast(1, 1) {
		return handleUnframed(w, r, e.handle)
	}
	return e.handle(w, r)
}

// handleUnframed is for HTTP/1.0, which nginx speaks by default. There an answer
// of unknown length ends with its connection, so only a reset can tell the client
// that the handler aborted or the process died.
func handleUnframed(w http.ResponseWriter, r *http.Request, handle handler) error {
	conn := guestOf(connectionOf(r).Conn)
	conn.resetOnClose(true)
	err := handle(w, r)
	conn.resetOnClose(false) // not deferred, since an abort is a panic
	return err
}

// A connection is what all the requests on one have in common.
type connection struct {
	*httpConn
	loopback  bool
	address   string // the node's end
	unwelcome error  // set if it came past the limit
}

type connectionKey struct{}

func withConnection(ctx context.Context, conn net.Conn) context.Context {
	socket := conn.(*httpConn)
	return context.WithValue(ctx, connectionKey{}, &connection{
		httpConn:  socket,
		loopback:  overLoopback(conn.LocalAddr(), conn.RemoteAddr()),
		address:   conn.LocalAddr().String(),
		unwelcome: guestOf(socket.Conn).unwelcome,
	})
}

func connectionOf(r *http.Request) *connection {
	return r.Context().Value(connectionKey{}).(*connection)
}

// hostOf returns the host that the caller asked for. HTTP/1.0 need not say.
func hostOf(r *http.Request) string {
	if r.Host != "" {
		return r.Host
	}
	return connectionOf(r).address
}
