package httpapi

import (
	"errors"
	"net/http"

	"google.golang.org/protobuf/types/known/durationpb"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

func (s *Server) drain(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	// An agent named in a body would be ignored, and all drained.
	if r.ContentLength != 0 {
		return apierror.New(apierror.Invalid, "this request takes no body: name the agent as ?agent=NAMESPACE/NAME")
	}
	request, err := parseDrain(r.URL.RawQuery)
	if err != nil {
		return err
	}
	response, err := s.Service.Drain(r.Context(), c, request)
	if err := errors.Join(err, renewWriteDeadline(w)); err != nil {
		return err
	}
	return writeMessage(w, response)
}

// parseDrain reads the query string of POST /v1/drain.
func parseDrain(rawQuery string) (*a2anodev1.DrainRequest, error) {
	request := new(a2anodev1.DrainRequest)
	var undo, wait string
	err := eachParameter(rawQuery, rpc.OpDrain.Parameters, func(name, value string) error {
		switch name {
		case "agent":
			return setOnce(&request.Agent, name, value)
		case "undo":
			return setOnce(&undo, name, value)
		case "wait":
			return setOnce(&wait, name, value)
		}
		return unreadParameter(name)
	})
	if err != nil {
		return nil, err
	}
	if request.Undo, err = parseFlag("undo", undo); err != nil {
		return nil, err
	}
	span, err := parseSpan("wait", wait)
	if span > 0 {
		request.Wait = durationpb.New(span)
	}
	return request, err
}
