package rpc

import (
	"context"
	"errors"
	"net/http"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// addGovernance lets a POST in on the rights of a read: it changes nothing, or
// carries the root's signature. The guard still turns other sites' pages away.
func (f *httpFace) addGovernance(mux *http.ServeMux) {
	g := f.governance
	if g == nil {
		return
	}
	for pattern, path := range map[string]methods{
		"/v1/fleet":               {http.MethodGet: fetched(g.GetFleet)},
		"/v1/revocations":         {http.MethodPost: posted(g.Revoke)},
		"/v1/revocations/preview": {http.MethodPost: posted(g.PreviewRevocation)},
		"/v1/policy":              {http.MethodGet: fetched(g.GetPolicy), http.MethodPost: posted(g.ApplyPolicy)},
		"/v1/policy/preview":      {http.MethodPost: posted(g.PreviewPolicy)},
		"/v1/ledger":              {http.MethodGet: fetched(g.GetLedger), http.MethodPost: posted(g.EnactCharter)},
		"/v1/history":             {http.MethodGet: {mayRead, f.history}},
	} {
		mux.Handle(pattern, f.dispatch(path))
	}
	mux.Handle("/v1/agents/{namespace}/{name}/history", f.dispatch(readable(f.events)))
}

// fetched serves a call whose request is empty.
func fetched[Request any, Response proto.Message](call func(context.Context, *Request) (Response, error)) endpoint {
	return endpoint{mayRead, plain(func(w http.ResponseWriter, r *http.Request) error {
		response, err := call(r.Context(), new(Request))
		if err != nil {
			return err
		}
		return writeMessage(w, response)
	})}
}

// posted serves a call whose request is the body.
func posted[T any, Request interface {
	*T
	proto.Message
}, Response proto.Message](call func(context.Context, Request) (Response, error)) endpoint {
	return endpoint{mayRead, plain(func(w http.ResponseWriter, r *http.Request) error {
		body, err := readBody(w, r, maxSignedSize, errSignedTooLarge)
		if err != nil {
			return err
		}
		request := Request(new(T))
		if err := ParseJSON(body, request); err != nil {
			return refuse(invalid, "the body is not a %s in JSON: %.200v", proto.MessageName(request).Name(), err)
		}
		response, err := call(r.Context(), request)
		if err := errors.Join(err, renewWriteDeadline(w)); err != nil {
			return err
		}
		return writeMessage(w, response)
	})}
}

// ParseJSON reads a request of the Governance service as the HTTP API takes it.
func ParseJSON(data []byte, request proto.Message) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	return protojson.Unmarshal(text, request)
}

// history streams JSON Lines. One that breaks off also breaks the connection,
// so that no client can take a part for the whole.
func (f *httpFace) history(w http.ResponseWriter, r *http.Request) error {
	agent, err := parseOption(r.URL.RawQuery, "agent")
	if err != nil {
		return err
	}
	entries, err := f.governance.history(r.Context(), agent)
	if err != nil {
		return err
	}
	setContentType(w, "application/jsonl")
	started := false
	for entry, err := range entries {
		var line []byte
		if err == nil {
			line, err = JSON(entry)
		}
		if err != nil && !started {
			return err
		}
		if err != nil || flush(w, append(line, '\n')) != nil {
			panic(http.ErrAbortHandler)
		}
		started = true
	}
	return nil
}
