package httpapi

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// readBody refuses a body past the operation's limit, unread if its length is declared.
func readBody(w http.ResponseWriter, r *http.Request, op *rpc.Operation) ([]byte, error) {
	if r.ContentLength > op.MaxRequest.Size {
		return nil, op.MaxRequest.Err
	}
	// The quota has counted a declared length, and growing to it would copy a large body many times.
	body := bytes.NewBuffer(make([]byte, 0, max(0, r.ContentLength)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, op.MaxRequest.Size))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, op.MaxRequest.Err
	}
	if full, ok := errors.AsType[*apierror.Error](err); ok {
		return nil, full
	}
	if err != nil {
		return nil, apierror.New(apierror.Invalid, "cannot read the request's body: %v", err)
	}
	return body.Bytes(), nil
}

// A heldBody takes a request's bytes from a quota: all at once if their number
// is declared, else as they come.
type heldBody struct {
	io.ReadCloser
	quota      *limit.Quota
	read, held int64
}

// holdBody lets through a body that is too large in itself, for the handler to
// refuse unread and by its own limit.
func holdBody(r *http.Request, op *rpc.Operation, bodies *limit.Quota) (*heldBody, error) {
	body := &heldBody{ReadCloser: r.Body, quota: bodies}
	if r.ContentLength > op.MaxRequest.Size {
		return body, nil
	}
	return body, body.grow(r.ContentLength)
}

func (b *heldBody) grow(size int64) error {
	more := max(0, limit.Charge(size)-b.held)
	if err := b.quota.Take(more); err != nil {
		return err
	}
	b.held += more
	return nil
}

func (b *heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if err := b.grow(b.read); err != nil {
		return n, err
	}
	return n, err
}

// Close lets go of the quota early, and leaves the request's own body to net/http.
func (b *heldBody) Close() error {
	b.release()
	return nil
}

func (b *heldBody) release() {
	b.quota.Release(b.held)
	b.held = 0
}
