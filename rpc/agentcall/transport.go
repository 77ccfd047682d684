package agentcall

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
)

var errOutside = errors.New("its tenant or its task's id leads out of its URL")

// A transport makes the requests for one agent.
type transport struct {
	base   *url.URL
	header http.Header
	next   http.RoundTripper
	// unread is the bytes that answers may still have, of maxBytes. It is negative once they had more.
	unread, maxBytes int64
}

// RoundTrip returns an error for any status but success, since the SDK would drop its text.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// For HTTP+JSON, the SDK joins the card's tenant and a task's id to the path as they are.
	if to := request.URL; to.Scheme != t.base.Scheme || to.Host != t.base.Host || !strings.HasPrefix(path.Clean(to.Path)+"/", t.base.Path) {
		return nil, errOutside
	}
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.header)
	request.GetBody = nil // Without it, net/http cannot repeat a message when a kept connection fails.
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, readStatusError(response)
	}
	response.Body = countedBody{response.Body, t}
	return response, nil
}

// checkSize fails once the answers have passed their limit.
func (t *transport) checkSize() error {
	if t.unread < 0 {
		return fmt.Errorf("the reply is over the limit of %d MiB", t.maxBytes>>20)
	}
	return nil
}

type countedBody struct {
	io.ReadCloser
	transport *transport
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.transport.unread -= int64(n)
	if err := b.transport.checkSize(); err != nil {
		return 0, err
	}
	return n, err
}

// A statusError is an answer, of the node or the agent, with a status of failure.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return fmt.Sprintf("status %d: %s", e.status, e.message) }

// readStatusError takes the message from where both bindings have it, or else the whole text.
func readStatusError(response *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorSize)) // The status says enough without it.
	var body struct{ Error struct{ Message string } }
	_ = json.Unmarshal(text, &body)
	message := cmp.Or(body.Error.Message, strings.TrimSpace(string(text)), http.StatusText(response.StatusCode))
	return &statusError{response.StatusCode, fmt.Sprintf("%.*s", maxErrorText, message)}
}
