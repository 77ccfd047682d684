package httpapi

import (
	"net/http"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apijson"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

func (s *Server) find(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	query, err := parseLookup(r.URL.RawQuery, rpc.OpFind)
	if err != nil {
		return err
	}
	return s.lookUp(w, c, query)
}

func (s *Server) query(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	body, err := readBody(w, r, rpc.OpQuery)
	if err != nil {
		return err
	}
	request, err := parseQueryBody(body)
	if err != nil {
		return err
	}
	query, err := rpc.StoreLookup(request)
	if err != nil {
		return err
	}
	return s.lookUp(w, c, query)
}

func (s *Server) lookUp(w http.ResponseWriter, c rpc.Caller, query catalog.Query) error {
	page, err := s.Service.LookUp(c, query)
	if err != nil {
		return err
	}
	weight := rpc.WeighPage(page)
	if err := s.Quotas.Answers.Take(weight); err != nil {
		return err
	}
	defer s.Quotas.Answers.Release(weight)
	e := apijson.Borrow(weight)
	defer e.Release()
	e.BeginPage()
	var agent a2anodev1.Agent
	for i, match := range page.Matches {
		rpc.Describe(&agent, c, match, query.Version)
		e.PageAgent(i, &agent, match.Card.Served)
	}
	page.Release()
	e.EndPage(int32(page.Total), page.NextPageToken, rpc.DepartedMessage(page.Departed))
	e.Raw("\n")
	writeJSON(w, http.StatusOK, e.Bytes())
	return nil
}

func (s *Server) tags(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	query, err := parseLookup(r.URL.RawQuery, rpc.OpListTags)
	if err != nil {
		return err
	}
	response, err := s.Service.ListTags(c, query)
	if err != nil {
		return err
	}
	return s.writeHeld(w, response)
}

func (s *Server) namespaces(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	query, err := parseLookup(r.URL.RawQuery, rpc.OpListNamespaces)
	if err != nil {
		return err
	}
	response, err := s.Service.ListNamespaces(c, query)
	if err != nil {
		return err
	}
	return s.writeHeld(w, response)
}

func (s *Server) get(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	var query *catalog.Query
	if r.URL.RawQuery != "" {
		filters, err := parseFilters(r.URL.RawQuery, rpc.OpGet)
		if err != nil {
			return err
		}
		query = &filters
	}
	response, err := s.Service.Get(c, agentOf(r), query)
	if err != nil {
		return err
	}
	return s.writeHeld(w, response)
}

func (s *Server) original(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	original, err := s.Service.Original(c, agentOf(r))
	if err != nil {
		return err
	}
	weight := limit.Charge(int64(len(original)))
	if err := s.Quotas.Answers.Take(weight); err != nil {
		return err
	}
	defer s.Quotas.Answers.Release(weight)
	writeJSON(w, http.StatusOK, original)
	return nil
}

func (s *Server) card(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	card, err := s.Service.Card(c, agentOf(r), r.PathValue("hash"))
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
	writeJSON(w, http.StatusOK, card.Served)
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

func (s *Server) keys(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	jwks, err := s.Service.Keys(c, r.PathValue("namespace"))
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-cache")
	writeJSON(w, http.StatusOK, jwks)
	return nil
}

func agentOf(r *http.Request) string {
	return r.PathValue("namespace") + "/" + r.PathValue("name")
}

func (s *Server) why(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	query, err := parseFilters(r.URL.RawQuery, rpc.OpWhy)
	if err != nil {
		return err
	}
	response, err := s.Service.Why(c, agentOf(r), query)
	if err != nil {
		return err
	}
	return writeMessage(w, response)
}
