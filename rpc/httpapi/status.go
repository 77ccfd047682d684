package httpapi

import (
	"net/http"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/openapi"
)

func (s *Server) peers(w http.ResponseWriter, _ *http.Request, c rpc.Caller) error {
	return s.writeHeld(w, s.Service.Peers(c))
}

func (s *Server) status(w http.ResponseWriter, _ *http.Request, c rpc.Caller) error {
	return writeMessage(w, s.Service.Status(c))
}

func describeAPI(w http.ResponseWriter, _ *http.Request, _ rpc.Caller) error {
	writeJSON(w, http.StatusOK, openapi.Document)
	return nil
}

func (s *Server) healthz(w http.ResponseWriter, _ *http.Request, _ rpc.Caller) error {
	writeJSON(w, http.StatusOK, []byte(`{"status":"ok"}`+"\n"))
	return nil
}

func (s *Server) readyz(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	if err := s.Service.Ready(); err != nil {
		return apierror.New(apierror.Unavailable, "%v", err)
	}
	return s.healthz(w, r, c)
}
