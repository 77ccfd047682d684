package httpapi

import (
	"net/http"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

// portForwardHint is for a browser, which has no way to send a token.
const portForwardHint = ". To open the page in a browser, forward the node's API port to your machine, as with " +
	"`kubectl port-forward POD 7421` or `ssh -L 7421:127.0.0.1:7421 HOST`, and go to http://localhost:7421/"

// addPage puts the web page behind the same access rule as the API that it reads.
func (s *Server) addPage(mux *http.ServeMux) {
	if s.Page == nil {
		return
	}
	s.register(mux, protocol{requestlog.HTTP, writePageRefusal}, []route{{rpc.OpPage, plain(delegate(s.Page))}})
}

func writePageRefusal(w http.ResponseWriter, r *apierror.Error) {
	if r.Class == apierror.Unauthenticated || r.Class == apierror.Forbidden {
		r = &apierror.Error{Class: r.Class, Message: r.Message + portForwardHint}
	}
	writeRefusal(w, r)
}
