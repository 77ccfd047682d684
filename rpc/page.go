package rpc

import "net/http"

// wayToThePage is for a browser, which has no way to send a token.
const wayToThePage = ". To open the page in a browser, forward the node's API port to your machine, as with " +
	"`kubectl port-forward POD 7421` or `ssh -L 7421:127.0.0.1:7421 HOST`, and go to http://localhost:7421/"

// addPage puts the web page behind the same access rule as the API that it reads.
func (f *httpFace) addPage(mux *http.ServeMux) {
	if f.page == nil {
		return
	}
	serve := f.dispatchRefusing(readable(func(w http.ResponseWriter, r *http.Request) error {
		f.page.ServeHTTP(w, r)
		return nil
	}), writePageRefusal)
	mux.Handle("/{$}", serve)
	mux.Handle("/page/{file}", serve)
}

func writePageRefusal(w http.ResponseWriter, r *refusal) {
	if r.class == unauthenticated || r.class == forbidden {
		r = &refusal{class: r.class, message: r.message + wayToThePage}
	}
	writeRefusal(w, r)
}
