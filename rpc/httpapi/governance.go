package httpapi

import (
	"context"
	"errors"
	"net/http"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/apijson"
)

func (s *Server) addGovernance(mux *http.ServeMux) {
	g := s.Service.Governance
	if g == nil {
		return
	}
	s.register(mux, rest, []route{
		fetched(rpc.OpGetFleet, g.GetFleet),
		posted(rpc.OpPreviewRevocation, g.PreviewRevocation),
		posted(rpc.OpRevoke, g.Revoke),
		posted(rpc.OpUpdateRoot, g.UpdateRoot),
		fetched(rpc.OpListPartners, g.ListPartners),
		posted(rpc.OpUpdatePartner, g.UpdatePartner),
		fetched(rpc.OpGetPolicy, g.GetPolicy),
		posted(rpc.OpPreviewPolicy, g.PreviewPolicy),
		posted(rpc.OpApplyPolicy, g.ApplyPolicy),
		fetched(rpc.OpGetLedger, g.GetLedger),
		posted(rpc.OpEnactCharter, g.EnactCharter),
		{rpc.OpHistory, s.history},
		{rpc.OpAgentHistory, plain(s.events)},
	})
}

// fetched serves a call whose request is empty.
func fetched[Request any, Response proto.Message](op *rpc.Operation, call func(context.Context, rpc.Caller, *Request) (Response, error)) route {
	return route{op, plain(func(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
		response, err := call(r.Context(), c, new(Request))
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
}, Response proto.Message](op *rpc.Operation, call func(context.Context, rpc.Caller, Request) (Response, error)) route {
	return route{op, plain(func(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
		body, err := readBody(w, r, op)
		if err != nil {
			return err
		}
		request := Request(new(T))
		if err := apijson.Unmarshal(body, request); err != nil {
			return apierror.New(apierror.Invalid, "the body is not a %s in JSON: %.200v", proto.MessageName(request).Name(), err)
		}
		response, err := call(r.Context(), c, request)
		if err := errors.Join(err, renewWriteDeadline(w)); err != nil {
			return err
		}
		return writeMessage(w, response)
	})}
}

// history streams JSON Lines. One that breaks off also breaks the connection,
// so that no client can take a part for the whole.
func (s *Server) history(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	agent, err := parseOption(r.URL.RawQuery, rpc.OpHistory)
	if err != nil {
		return err
	}
	entries, err := s.Service.Governance.History(r.Context(), c, agent)
	if err != nil {
		return err
	}
	setContentType(w, jsonLinesType)
	stream, started := newStream(w), false
	for entry, err := range entries {
		var line []byte
		if err == nil {
			line, err = apijson.Marshal(entry)
		}
		if err != nil && !started {
			return err
		}
		if err == nil {
			_, err = stream.Write(append(line, '\n'))
		}
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		started = true
	}
	_ = stream.Flush() // it fails only when nobody is left to tell
	return nil
}
