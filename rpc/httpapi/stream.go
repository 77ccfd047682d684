package httpapi

import (
	"bufio"
	"net/http"
)

// A pacedWriter gives the client limit.TransferTimeout for each write, and not for the whole answer,
// whose making may take longer than that.
type pacedWriter struct{ http.ResponseWriter }

func (w pacedWriter) Write(data []byte) (int, error) {
	if err := renewWriteDeadline(w.ResponseWriter); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}

// newStream is for an answer that grows with the fleet. The caller must flush it.
func newStream(w http.ResponseWriter) *bufio.Writer {
	return bufio.NewWriterSize(pacedWriter{w}, streamBufferSize)
}
