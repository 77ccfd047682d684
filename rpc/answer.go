package rpc

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
)

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func borrowEncoder() *encoder { return encoders.Get().(*encoder) }

func (e *encoder) release() {
	if cap(e.buf) <= maxPooledSize {
		e.buf = e.buf[:0]
		encoders.Put(e)
	}
}

func writeMessage(w http.ResponseWriter, message proto.Message) error {
	e := borrowEncoder()
	defer e.release()
	if err := e.message(message); err != nil {
		return err
	}
	e.raw("\n")
	writeJSON(w, http.StatusOK, e.buf)
	return nil
}

func writeRefusal(w http.ResponseWriter, r *refusal) {
	if r.class == unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	e := borrowEncoder()
	defer e.release()
	e.refusal(r)
	e.raw("\n")
	writeJSON(w, r.class.http, e.buf)
}

// writeJSON sends a whole answer in one write.
func writeJSON(w http.ResponseWriter, code int, body []byte) {
	setContentType(w, "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(code)
	_, _ = w.Write(body) // it fails only when nobody is left to tell
}

// setContentType also forbids a browser to take a card's text for a page.
func setContentType(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
}

func renewWriteDeadline(w http.ResponseWriter) error {
	return http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
}
