package rpc

import (
	"net/http"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/ard"
)

func (f *httpFace) addARD(mux *http.ServeMux) {
	for pattern, path := range map[string]methods{
		"/.well-known/ard.json":        readable(f.catalog),
		"/.well-known/ai-catalog.json": readable(f.catalog),
		"/search":                      {http.MethodPost: {mayRead, plain(f.search)}},
		"/explore":                     {http.MethodPost: {mayRead, explore}},
	} {
		mux.Handle(pattern, f.dispatchRefusing(path, writeARDRefusal))
	}
}

func writeARDRefusal(w http.ResponseWriter, r *refusal) {
	if r.class == unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	code := r.class.name
	switch r.class { // ARD has its own names for these two.
	case overLimit:
		code = "RATE_LIMIT_EXCEEDED"
	case internal:
		code = "INTERNAL_ERROR"
	}
	writeJSON(w, r.class.http, ard.Error(code, r.message))
}

// explore is optional in ARD, which says how to decline it.
func explore(http.ResponseWriter, *http.Request) error {
	unimplemented := wrongMethod
	unimplemented.http = http.StatusNotImplemented
	return refuse(unimplemented, "this registry counts no facets: use POST /search, or read /.well-known/ard.json")
}

func (f *httpFace) catalog(w http.ResponseWriter, r *http.Request) error {
	// With no agent in it, a catalog says that there are none.
	if _, err := f.service.find("", &a2anodev1.FindRequest{Limit: 1}); err != nil {
		return err
	}
	setContentType(w, "application/json")
	w.Header().Set("Cache-Control", "no-cache")
	_ = ard.WriteCatalog(w, f.service.store.Fleet().Name(), func(yield func(ard.Entry) bool) { // it fails only when nobody is left to tell
		for match, err := range f.service.everyAgent(r.Context()) {
			if err != nil {
				panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
			}
			if !yield(f.service.entry(hostOf(r), match)) {
				return
			}
		}
	})
	return nil
}

func (f *httpFace) search(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r, maxQuerySize, errQueryTooLarge)
	if err != nil {
		return err
	}
	search, err := ard.ReadSearch(body)
	if err != nil {
		return refuse(invalid, "%v", err)
	}
	results, pageToken, err := f.service.search(hostOf(r), search)
	if err != nil {
		return err
	}
	setContentType(w, "application/json")
	_ = ard.WriteResults(w, results, pageToken) // it fails only when nobody is left to tell
	return nil
}
