package forward

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// instanceHeader tells the caller the id of the node whose instance answered.
const instanceHeader = "A2a-Node-Instance"

// An answer gets an instance's answer to a call, and is the body of that as it passes.
type answer struct {
	call    *Call
	control *http.ResponseController

	// from has the call, once it is set.
	from     target
	body     io.ReadCloser
	scanner  interface{ scan([]byte) }
	isStream bool
	// last is the last subject that was remembered.
	last subject
}

// RoundTrip is for the proxy.
func (a *answer) RoundTrip(request *http.Request) (response *http.Response, err error) {
	defer a.renewDeadline()
	defer a.call.release()
	if !a.call.asksForStream() {
		return a.deliver(request)
	}
	onOwnStack(func() { response, err = a.deliver(request) }) //nolint:bodyclose // The proxy closes it.
	return response, err
}

// deliver sends the call to one instance after another, until one may have got it.
func (a *answer) deliver(request *http.Request) (*http.Response, error) {
	c, began := a.call, time.Now()
	var causes []string
	for t, err := range c.targets() {
		if err != nil {
			return nil, err
		}
		if c.series == nil {
			c.series = c.metrics.begin(labelOf(t.Instance))
		} else {
			c.series.retries.Inc()
		}
		response, mayHaveArrived, err := a.try(t, request) //nolint:bodyclose // It is returned.
		switch {
		case err == nil:
			return response, nil
		case mayHaveArrived:
			return nil, apierror.New(apierror.BadGateway, "%s on node %.80q may have got the call, so it was not sent again: %.300v", t.Agent, t.NodeName, err)
		case request.Context().Err() != nil:
			return nil, request.Context().Err()
		case t.isOnly:
			return nil, apierror.New(apierror.Unavailable, "the task is with %s on node %.80q, which cannot be reached: %.300v", t.Agent, t.NodeName, err)
		}
		if causes = append(causes, fmt.Sprintf("on node %.80q, %.300v", t.NodeName, err)); time.Since(began) > failoverTime {
			break
		}
	}
	if len(causes) == 0 {
		c.series = c.metrics.begin(c.label())
		return nil, apierror.New(apierror.Unavailable, "no instance of %s can take the call: %s", c.agent, c.explainAbsence(c.caller, c.binding()))
	}
	return nil, apierror.New(apierror.Unavailable, "no instance of %s can be reached, of %d tried: %s", c.agent, len(causes), strings.Join(causes[:min(len(causes), maxCausesShown)], "; "))
}

func (a *answer) try(t target, request *http.Request) (_ *http.Response, mayHaveArrived bool, err error) {
	c, out := a.call, *request
	if out.URL, err = t.url(c.path, c.request.URL.RawQuery); err != nil {
		return nil, false, err
	}
	out.Body = bodyOf(c.body)
	c.work.addCalls(t.key(), 1)
	// The proxy's own context would pass on 1xx answers, with any header.
	ctx, began := c.request.Context(), time.Now()
	response, mayHaveArrived, err := send(ctx, c.transportFor(t), &out)
	if err != nil && !mayHaveArrived {
		c.work.addCalls(t.key(), -1)
		if ctx.Err() == nil {
			c.noteFailures(t, failuresInARow, err) // Each further try would cost a caller the wait.
		}
		return nil, false, err
	}
	if a.from = t; err == nil {
		err = a.take(response)
	}
	if err == nil {
		return response, true, nil
	}
	if c.outcome = cancelled; ctx.Err() == nil || time.Since(began) >= minPatience {
		a.fail(err)
	}
	return nil, true, err
}

// take makes an instance's response the caller's.
func (a *answer) take(response *http.Response) error {
	status, header := response.StatusCode, response.Header
	if status < http.StatusOK || status/100 == 3 && status != http.StatusNotModified {
		response.Body.Close()
		return fmt.Errorf("it answers with status %d, and a node follows no redirect: its card must name the endpoint itself", status)
	}
	// The answer comes from this node's origin, where no page of an agent's may run or leave anything.
	for name := range header {
		if slices.Contains(originHeaders, name) || strings.HasPrefix(name, "Access-Control-") {
			delete(header, name)
		}
	}
	header["Content-Security-Policy"], header["X-Content-Type-Options"] = sandbox, noSniff
	header[instanceHeader] = []string{a.from.Node}

	values := &scanner{to: &subjectReader{isJSONRPC: a.call.path == "", found: a.note}}
	a.body, a.scanner, response.Body = response.Body, values, a
	if a.isStream = strings.HasPrefix(header.Get("Content-Type"), "text/event-stream"); a.isStream {
		a.scanner = &eventScanner{scanner: values}
	}
	a.call.outcome = answered
	if status == http.StatusTooManyRequests || status >= http.StatusInternalServerError && status != http.StatusNotImplemented {
		a.fail(fmt.Errorf("it answers with status %d", status))
	}
	return nil
}

// originHeaders act on the origin that they come from, as do those of CORS.
var originHeaders = []string{"Alt-Svc", "Clear-Site-Data", "Nel", "Refresh", "Report-To", "Service-Worker-Allowed", "Set-Cookie", "Strict-Transport-Security"}

// Header values that all answers share. Nothing may change them.
var (
	sandbox = []string{"sandbox; default-src 'none'"}
	noSniff = []string{"nosniff"}
)

// Read remembers a task before its id can reach the caller.
func (a *answer) Read(p []byte) (int, error) {
	n, err := a.body.Read(p)
	if a.scanner.scan(p[:n]); a.call.path != "" && leadsUp(a.last.task()) {
		n, err = 0, errors.New("the id of its task would lead the caller's next request out of its URL")
	}
	if err != nil && !errors.Is(err, io.EOF) && a.call.request.Context().Err() == nil {
		a.fail(err)
	}
	a.renewDeadline()
	return n, err
}

func (a *answer) Close() error { return a.body.Close() }

// renewDeadline keeps the time that an agent takes from counting against its caller.
func (a *answer) renewDeadline() {
	_ = a.control.SetWriteDeadline(time.Now().Add(limit.TransferTimeout)) // The next write fails if this does.
}

// note takes the subject of the answer, or of one of its events.
func (a *answer) note(s subject) {
	if s.errorCode == internalError {
		a.fail(errors.New("it answers with JSON-RPC's internal error"))
		return
	}
	if s != a.last {
		a.last = s
		a.call.work.noteAnswer(a.from.key(), &s, time.Now())
	}
}

func (a *answer) fail(cause error) {
	if a.call.outcome != failed {
		a.call.outcome = failed
		a.call.noteFailures(a.from, 1, cause)
	}
}

func (a *answer) finish() {
	if a.call.outcome == answered {
		a.call.health.noteSuccess(a.from.Record)
	}
	if a.from.Instance != nil {
		a.call.work.addCalls(a.from.key(), -1)
	}
}

func (f *Forwarder) noteFailures(t target, count int, cause error) {
	if f.health.noteFailures(t.Record, count, time.Now()) {
		f.log.Warn("avoiding an instance whose calls fail", "agent", t.Agent, "node", t.NodeName, "error", cause)
	}
}

var bodyBuffers = sync.Pool{New: func() any { return new([bodyBufferSize]byte) }}

// Get and Put make the answer its proxy's pool of buffers.
func (a *answer) Get() []byte {
	if a.isStream {
		return make([]byte, streamBufferSize)
	}
	return bodyBuffers.Get().(*[bodyBufferSize]byte)[:]
}

func (a *answer) Put(buffer []byte) {
	if !a.isStream {
		bodyBuffers.Put((*[bodyBufferSize]byte)(buffer))
	}
}
