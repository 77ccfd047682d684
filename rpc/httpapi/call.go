package httpapi

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/forward"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

// withoutDoubleSlashes spares a client that joins an agent's URL and a path the mux's redirect.
func withoutDoubleSlashes(mux *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/call/") && strings.Contains(r.URL.EscapedPath(), "//") {
			r = r.Clone(r.Context())
			r.URL.RawPath = strings.Replace(r.URL.EscapedPath(), "//", "/", 1)
			r.URL.Path, _ = url.PathUnescape(r.URL.RawPath) // The server has parsed it.
		}
		mux.ServeHTTP(w, r)
	}
}

func (s *Server) addCalls(mux *http.ServeMux) {
	for _, path := range rpc.OpCall.Paths {
		mux.HandleFunc(path, s.serveCall)
	}
}

// serveCall gives each error in the form of the call's own binding.
func (s *Server) serveCall(w http.ResponseWriter, r *http.Request) {
	call := s.Forwarder.NewCall(r)
	p := rest
	if call.IsJSONRPC() {
		p = protocol{requestlog.HTTP, call.WriteJSONRPCError}
	}
	s.serve(w, r, p, route{rpc.OpCall, func(w http.ResponseWriter, r *http.Request, c rpc.Caller) error { return s.call(w, r, c, call) }})
}

func (s *Server) call(w http.ResponseWriter, r *http.Request, c rpc.Caller, call *forward.Call) error {
	if !auth.IsFromThisMachine(r.Header, connectionOf(r).loopback) {
		return apierror.New(apierror.Forbidden, "a node forwards calls only from its own machine, over loopback: run a node beside the caller, or call the url that a lookup gives")
	}
	if call.WantsCard() {
		card, err := call.Card(c)
		if err == nil {
			w.Header().Set("Cache-Control", "no-cache")
			writeJSON(w, http.StatusOK, card)
		}
		return err
	}
	body, err := readBody(w, r, rpc.OpCall)
	if err != nil {
		return err
	}
	call.Read(body, r.Body)
	if err := s.Quotas.Calls.Take(1); err != nil {
		return err
	}
	defer s.Quotas.Calls.Release(1)
	return call.Forward(w, c)
}
