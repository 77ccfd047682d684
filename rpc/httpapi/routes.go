package httpapi

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

// A handler writes its answer, or writes nothing and returns an error.
type handler func(http.ResponseWriter, *http.Request, rpc.Caller) error

// A route joins an operation to its handler.
type route struct {
	op     *rpc.Operation
	handle handler
}

// A protocol is a group of routes with one shape for errors and one label in metrics.
type protocol struct {
	transport  requestlog.Transport
	writeError func(http.ResponseWriter, *apierror.Error)
}

var rest = protocol{requestlog.HTTP, writeRefusal}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	s.register(mux, rest, []route{
		{rpc.OpFind, s.find},
		{rpc.OpQuery, plain(s.query)},
		{rpc.OpListTags, s.tags},
		{rpc.OpListNamespaces, s.namespaces},
		{rpc.OpGet, s.get},
		{rpc.OpWhy, s.why},
		{rpc.OpGetOriginal, plain(s.original)},
		{rpc.OpGetKeys, plain(s.keys)},
		{rpc.OpGetCard, plain(s.card)},
		{rpc.OpWatch, s.watch},
		{rpc.OpListPeers, plain(s.peers)},
		{rpc.OpGetStatus, plain(s.status)},
		{rpc.OpGetRollout, s.rollout},
		{rpc.OpPublish, s.publish},
		{rpc.OpWithdraw, s.withdraw},
		{rpc.OpPrune, s.prune},
		{rpc.OpDrain, s.drain},
		{rpc.OpOpenAPI, plain(describeAPI)},
	})
	s.addCalls(mux)
	s.addGovernance(mux)
	s.addMCP(mux)
	s.addARD(mux)
	if s.Page != nil {
		s.register(mux, rest, []route{{rpc.OpPage, plain(delegate(s.Page))}})
	}
	s.addProbes(mux, rpc.OpMetrics)
	mux.Handle("/", s.unknownPath(auth.Read, "lookups are at /v1/agents, and an agent is at /v1/agents/NAMESPACE/NAME"))
	return withoutDoubleSlashes(mux)
}

func (s *Server) probeRoutes() http.Handler {
	mux := http.NewServeMux()
	s.addProbes(mux, rpc.OpProbeMetrics)
	mux.Handle("/", s.unknownPath(auth.Probe, "this port serves /healthz, /readyz and /metrics, and the API is at the node's --api address"))
	return mux
}

func (s *Server) addProbes(mux *http.ServeMux, metrics *rpc.Operation) {
	s.register(mux, rest, []route{{rpc.OpHealthz, s.healthz}, {rpc.OpReadyz, s.readyz}})
	if s.Metrics != nil {
		s.register(mux, rest, []route{{metrics, delegate(s.Metrics)}})
	}
}

func delegate(to http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request, _ rpc.Caller) error {
		to.ServeHTTP(w, r)
		return nil
	}
}

// plain refuses every parameter.
func plain(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
		if err := parseNothing(r.URL.RawQuery); err != nil {
			return err
		}
		return handle(w, r, c)
	}
}

// register adds routes under their operations' paths. The mux is not told the
// methods, because its own 405 is not in the API's error shape.
func (s *Server) register(mux *http.ServeMux, p protocol, routes []route) {
	byPath := make(map[string][]route)
	for _, r := range routes {
		for _, path := range r.op.Paths {
			named := *r.op
			named.Name = cmp.Or(named.Name, path)
			byPath[path] = append(byPath[path], route{&named, r.handle})
		}
	}
	for path, routes := range byPath {
		mux.Handle(path, s.dispatch(p, routes))
	}
}

// dispatch chooses among the routes of one path.
func (s *Server) dispatch(p protocol, routes []route) http.HandlerFunc {
	other := otherMethod(routes)
	return func(w http.ResponseWriter, r *http.Request) {
		method, chosen := r.Method, other
		if method == http.MethodHead {
			method = http.MethodGet
		}
		for _, route := range routes {
			if route.op.Method == method {
				chosen = route
			}
		}
		s.serve(w, r, p, chosen)
	}
}

// otherMethod refuses the methods that a path does not take, as its first operation.
func otherMethod(routes []route) route {
	var methods []string
	for _, r := range routes {
		methods = append(methods, r.op.Method)
		if r.op.Method == http.MethodGet {
			methods = append(methods, http.MethodHead)
		}
	}
	slices.Sort(methods)
	allow := strings.Join(methods, ", ")
	return route{routes[0].op, func(w http.ResponseWriter, r *http.Request, _ rpc.Caller) error {
		w.Header().Set("Allow", allow)
		return apierror.New(apierror.WrongMethod, "%.80q does not take %.20s: use %s", r.URL.Path, r.Method, allow)
	}}
}

func (s *Server) unknownPath(need auth.Right, hint string) http.HandlerFunc {
	unknown := route{rpc.Unknown(need), func(_ http.ResponseWriter, r *http.Request, _ rpc.Caller) error {
		return apierror.New(apierror.NotFound, "nothing is at %.80q: %s", r.URL.Path, hint)
	}}
	return func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, rest, unknown) }
}
