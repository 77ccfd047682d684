package rpc

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
)

func (f *httpFace) find(w http.ResponseWriter, r *http.Request) error {
	query, err := parseLookup(r.URL.RawQuery)
	if err != nil {
		return err
	}
	return f.lookUp(w, r, query)
}

func (f *httpFace) query(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r, maxQuerySize, errQueryTooLarge)
	if err != nil {
		return err
	}
	request, err := parseQueryBody(body)
	if err != nil {
		return err
	}
	query, err := storeLookup(request)
	if err != nil {
		return err
	}
	return f.lookUp(w, r, query)
}

func (f *httpFace) lookUp(w http.ResponseWriter, r *http.Request, query catalog.Query) error {
	page, err := f.service.lookUp(query)
	if err != nil {
		return err
	}
	weight := weighPage(page)
	if err := f.room.answers.take(weight); err != nil {
		return err
	}
	defer f.room.answers.give(weight)
	e := borrowSized(weight)
	defer e.release()
	e.page(hostOf(r), page)
	e.raw("\n")
	if size := len(e.buf); size > maxBufferedSize && size <= maxSmallSize {
		connectionOf(r).writeWhole(w, e.buf)
	} else {
		writeJSON(w, http.StatusOK, e.buf)
	}
	return nil
}

func (f *httpFace) get(w http.ResponseWriter, r *http.Request) error {
	var query *catalog.Query
	if r.URL.RawQuery != "" {
		filters, err := parseFilters(r.URL.RawQuery)
		if err != nil {
			return err
		}
		query = &filters
	}
	response, err := f.service.get(hostOf(r), agentOf(r), query)
	if err != nil {
		return err
	}
	return f.writeHeld(w, response)
}

func (f *httpFace) original(w http.ResponseWriter, r *http.Request) error {
	original, err := f.service.original(agentOf(r))
	if err != nil {
		return err
	}
	weight := charge(int64(len(original)))
	if err := f.room.answers.take(weight); err != nil {
		return err
	}
	defer f.room.answers.give(weight)
	writeJSON(w, http.StatusOK, original)
	return nil
}

func (f *httpFace) card(w http.ResponseWriter, r *http.Request) error {
	card, err := f.service.card(agentOf(r), r.PathValue("hash"))
	if err != nil {
		return err
	}
	etag := `"` + card.Hash + `"`
	w.Header().Set("ETag", etag)
	w.Header().Set("Cache-Control", "no-cache")
	if hasCached(r, etag) {
		w.WriteHeader(http.StatusNotModified)
		return nil
	}
	writeJSON(w, http.StatusOK, []byte(card.Served))
	return nil
}

// hasCached makes the weak comparison of RFC 9110, section 13.1.2.
func hasCached(r *http.Request, etag string) bool {
	for _, line := range r.Header.Values("If-None-Match") {
		for tag := range strings.SplitSeq(line, ",") {
			if tag = strings.TrimSpace(tag); tag == "*" || strings.TrimPrefix(tag, "W/") == etag {
				return true
			}
		}
	}
	return false
}

func (f *httpFace) keys(w http.ResponseWriter, r *http.Request) error {
	jwks, err := f.service.keys(r.PathValue("namespace"))
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-cache")
	writeJSON(w, http.StatusOK, jwks)
	return nil
}

func (f *httpFace) publish(w http.ResponseWriter, r *http.Request) error {
	ttl, allowSecrets, err := parsePublish(r.URL.RawQuery)
	if err != nil {
		return err
	}
	body, err := readBody(w, r, maxPublishSize, errPublishTooLarge)
	if err != nil {
		return err
	}
	response, err := f.service.publish(hostOf(r), body, ttl, allowSecrets)
	// The time spent on signing thousands of cards is not the client's.
	if err := errors.Join(err, renewWriteDeadline(w)); err != nil {
		return err
	}
	return writeMessage(w, response)
}

func (f *httpFace) withdraw(w http.ResponseWriter, r *http.Request) error {
	node, err := parseOption(r.URL.RawQuery, "node")
	if err != nil {
		return err
	}
	response, err := f.service.withdraw(agentOf(r), node)
	if err != nil {
		return err
	}
	return writeMessage(w, response)
}

func (f *httpFace) peers(w http.ResponseWriter, _ *http.Request) error {
	return f.writeHeld(w, f.service.peers())
}

func (f *httpFace) status(w http.ResponseWriter, _ *http.Request) error {
	return writeMessage(w, f.service.node.Status())
}

func (f *httpFace) healthz(w http.ResponseWriter, _ *http.Request) error {
	writeJSON(w, http.StatusOK, []byte(`{"status":"ok"}`+"\n"))
	return nil
}

func (f *httpFace) readyz(w http.ResponseWriter, r *http.Request) error {
	if err := f.service.node.Ready(); err != nil {
		return refuse(unavailable, "%v", err)
	}
	return f.healthz(w, r)
}

func agentOf(r *http.Request) string {
	return r.PathValue("namespace") + "/" + r.PathValue("name")
}

// readBody refuses a body past the limit, unread if its length is declared.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, errTooLarge error) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, errTooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, errTooLarge
	}
	if full, ok := errors.AsType[*refusal](err); ok {
		return nil, full
	}
	if err != nil {
		return nil, refuse(invalid, "cannot read the request's body: %v", err)
	}
	return body, nil
}
