package httpapi

import (
	"net/http"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

func (s *Server) prune(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	// An age sent in a body would be ignored, and more pruned than was meant.
	if r.ContentLength != 0 {
		return apierror.New(apierror.Invalid, "this request takes no body: give the age as ?olderThan=30m")
	}
	text, err := parseOption(r.URL.RawQuery, rpc.OpPrune)
	if err != nil {
		return err
	}
	request := new(a2anodev1.PruneRequest)
	if text != "" {
		age, err := time.ParseDuration(text)
		if err != nil {
			return apierror.New(apierror.Invalid, "olderThan is %.40q: give a duration with its unit, such as 30m or 48h", text)
		}
		request.OlderThan = durationpb.New(age)
	}
	response, err := s.Service.Prune(c, request)
	if err != nil {
		return err
	}
	return writeMessage(w, response)
}
