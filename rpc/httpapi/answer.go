package httpapi

import (
	"net/http"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/apijson"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

func writeMessage(w http.ResponseWriter, message proto.Message) error {
	return writeSized(w, message, 0)
}

func writeSized(w http.ResponseWriter, message proto.Message, size int64) error {
	e := apijson.Borrow(size)
	defer e.Release()
	if err := e.Message(message); err != nil {
		return err
	}
	e.Raw("\n")
	writeJSON(w, http.StatusOK, e.Bytes())
	return nil
}

// writeHeld is for an answer that may be large, and that its client may be slow
// to take.
func (s *Server) writeHeld(w http.ResponseWriter, message proto.Message) error {
	weight := rpc.Weigh(message)
	if err := s.Quotas.Answers.Take(weight); err != nil {
		return err
	}
	defer s.Quotas.Answers.Release(weight)
	return writeSized(w, message, weight)
}

func writeRefusal(w http.ResponseWriter, r *apierror.Error) {
	e := apijson.Borrow(0)
	defer e.Release()
	e.Refusal(r)
	e.Raw("\n")
	writeJSON(w, r.Class.HTTP, e.Bytes())
}

// writeJSON sends a whole answer.
func writeJSON(w http.ResponseWriter, code int, body []byte) {
	setContentType(w, jsonType)
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(code)
	_, _ = w.Write(body) // it fails only when nobody is left to tell
}

// Header values that all answers share, so that none allocates them. Nothing may change them.
var (
	jsonType        = []string{"application/json"}
	jsonLinesType   = []string{"application/jsonl"}
	eventStreamType = []string{"text/event-stream"}
	noSniff         = []string{"nosniff"}
)

// setContentType also forbids a browser to take a card's text for a page.
func setContentType(w http.ResponseWriter, contentType []string) {
	header := w.Header()
	header["Content-Type"], header["X-Content-Type-Options"] = contentType, noSniff
}

func renewWriteDeadline(w http.ResponseWriter) error {
	return http.NewResponseController(w).SetWriteDeadline(time.Now().Add(limit.TransferTimeout))
}
