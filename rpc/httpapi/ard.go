package httpapi

import (
	"errors"
	"net/http"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/ard"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

func (s *Server) addARD(mux *http.ServeMux) {
	s.register(mux, protocol{requestlog.ARD, writeARDRefusal}, []route{
		{rpc.OpARDCatalog, plain(s.catalog)},
		{rpc.OpARDSearch, plain(s.search)},
		{rpc.OpARDExplore, plain(s.explore)},
	})
}

func writeARDRefusal(w http.ResponseWriter, r *apierror.Error) {
	code := r.Class.Name
	switch r.Class { // ARD has its own names for these two.
	case apierror.OverLimit:
		code = "RATE_LIMIT_EXCEEDED"
	case apierror.Internal:
		code = "INTERNAL_ERROR"
	}
	writeJSON(w, r.Class.HTTP, ard.Error(code, r.Message))
}

func (s *Server) catalog(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	entries, err := ard.Registry{Service: s.Service, Caller: c}.Catalog(r.Context())
	if err != nil {
		return err
	}
	setContentType(w, jsonType)
	w.Header().Set("Cache-Control", "no-cache")
	stream := newStream(w)
	_ = ard.WriteCatalog(stream, s.Service.Fleet().Name(), func(yield func(ard.Entry) bool) { // it fails only when nobody is left to tell
		for entry, err := range entries {
			if err != nil {
				panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
			}
			if !yield(entry) {
				return
			}
		}
	})
	_ = stream.Flush()
	return nil
}

func (s *Server) search(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	body, err := readBody(w, r, rpc.OpARDSearch)
	if err != nil {
		return err
	}
	search, err := ard.ReadSearch(body)
	if err != nil {
		return apierror.New(apierror.Invalid, "%v", err)
	}
	results, pageToken, err := ard.Registry{Service: s.Service, Caller: c}.Search(search)
	if err != nil {
		return err
	}
	setContentType(w, jsonType)
	_ = ard.WriteResults(w, results, pageToken) // it fails only when nobody is left to tell
	return nil
}

func (s *Server) explore(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	body, err := readBody(w, r, rpc.OpARDExplore)
	if err != nil {
		return err
	}
	exploration, err := ard.ReadExploration(body)
	if err != nil {
		return apierror.New(apierror.Invalid, "%v", err)
	}
	facets, err := ard.Registry{Service: s.Service, Caller: c}.Explore(r.Context(), exploration)
	// The time spent on reading thousands of cards is not the client's.
	if err := errors.Join(err, renewWriteDeadline(w)); err != nil {
		return err
	}
	setContentType(w, jsonType)
	_ = ard.WriteFacets(w, facets) // it fails only when nobody is left to tell
	return nil
}
