package rpc

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
)

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func borrowEncoder() *encoder { return encoders.Get().(*encoder) }

// borrowSized makes room first: a buffer that grows leaves four times its size behind.
func borrowSized(size int64) *encoder {
	e := borrowEncoder()
	e.buf = slices.Grow(e.buf, int(size))
	return e
}

func (e *encoder) release() {
	if cap(e.buf) <= maxPooledSize {
		e.buf = e.buf[:0]
		encoders.Put(e)
	}
}

func writeMessage(w http.ResponseWriter, message proto.Message) error {
	return writeSized(w, message, 0)
}

func writeSized(w http.ResponseWriter, message proto.Message, size int64) error {
	e := borrowSized(size)
	defer e.release()
	if err := e.message(message); err != nil {
		return err
	}
	e.raw("\n")
	writeJSON(w, http.StatusOK, e.buf)
	return nil
}

// writeHeld is for an answer that may be large, and that its client may be slow
// to take.
func (f *httpFace) writeHeld(w http.ResponseWriter, message proto.Message) error {
	weight := weigh(message)
	if err := f.room.answers.take(weight); err != nil {
		return err
	}
	defer f.room.answers.give(weight)
	return writeSized(w, message, weight)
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

// writeJSON sends a whole answer.
func writeJSON(w http.ResponseWriter, code int, body []byte) {
	setContentType(w, "application/json")
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(code)
	_, _ = w.Write(body) // it fails only when nobody is left to tell
}

// setContentType also forbids a browser to take a card's text for a page.
func setContentType(w http.ResponseWriter, contentType string) {
	header, values := w.Header(), []string{contentType, "nosniff"}
	header["Content-Type"], header["X-Content-Type-Options"] = values[:1:1], values[1:]
}

func renewWriteDeadline(w http.ResponseWriter) error {
	return http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
}
