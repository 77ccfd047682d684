package forward

import (
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// affinityHeader has a call choose as a lookup with that affinity does.
const affinityHeader = "A2a-Node-Affinity"

// A Call is one request under an agent's URL.
type Call struct {
	*Forwarder
	request *http.Request
	// path is what follows the agent's URL, escaped.
	path string

	// The rest is set by Read, Forward and Card.
	caller rpc.Caller
	// versions is a range, or empty.
	agent, versions string
	// filter names the call's binding and its version of A2A.
	filter  *catalog.Filter
	body    []byte
	held    io.Closer
	subject subject
	isRead  bool
	// series is nil until the agent is known to exist.
	series  *series
	outcome outcome
}

// NewCall takes a request whose path is /call/NAMESPACE/NAME[@RANGE][/PATH].
func (f *Forwarder) NewCall(r *http.Request) *Call {
	c := &Call{Forwarder: f, request: r}
	if parts := strings.SplitN(r.URL.EscapedPath(), "/", 5); len(parts) == 5 {
		c.path = parts[4]
	}
	return c
}

// binding is JSON-RPC at the agent's URL itself, and HTTP+JSON below it.
func (c *Call) binding() string {
	if c.path == "" {
		return agentcard.BindingJSONRPC
	}
	return agentcard.BindingHTTPJSON
}

// protocolVersion goes by the call's own form, since callers of 0.3 send no header that names it.
func (c *Call) protocolVersion() string {
	if strings.Contains(c.subject.method, "/") || strings.HasPrefix(c.path, "v1/") {
		return "0.3"
	}
	return "1.0"
}

// compile checks the agent's URL, and returns a filter for the instances that it stands for.
func (c *Call) compile(q catalog.Query) (*catalog.Filter, error) {
	id, versions, err := record.ParseAgentWithRange(c.request.PathValue("namespace") + "/" + c.request.PathValue("name"))
	if err != nil {
		return nil, err
	}
	c.agent, c.versions, q.Version = id, versions, versions
	return catalog.Compile(q)
}

// Read takes the call's body. It closes held once it needs that no more.
func (c *Call) Read(body []byte, held io.Closer) {
	s := scanner{to: &subjectReader{isJSONRPC: c.path == "", found: func(found subject) { c.subject = found }}}
	s.scan(body)
	c.body, c.held, c.isRead = body, held, true
}

// release lets go of what only the sending needs.
func (c *Call) release() {
	c.body, c.filter = nil, nil
	c.held.Close()
}

// Forward passes a call that has been read on, and the answer back. If it returns an error it has
// written nothing.
func (c *Call) Forward(w http.ResponseWriter, caller rpc.Caller) (err error) {
	if c.caller = caller; !c.work.begin() {
		return apierror.New(apierror.Unavailable, "the node is shutting down")
	}
	defer c.work.calls.Done()
	if err := c.readPath(); err != nil {
		return err
	}
	if c.filter, err = c.compile(catalog.Query{Binding: c.binding(), ProtocolVersion: c.protocolVersion()}); err != nil {
		return err
	}
	began, answer := time.Now(), &answer{call: c, control: http.NewResponseController(w)}
	defer func() { // An answer that breaks off ends in a panic.
		answer.finish()
		c.series.finish(c.outcome, time.Since(began))
	}()
	proxy := &httputil.ReverseProxy{
		Rewrite: c.cleanRequest, Transport: answer, BufferPool: answer, ErrorLog: c.proxyLog,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, failure error) { err = failure },
	}
	if c.asksForStream() {
		w = streamWriter{w}
	}
	proxy.ServeHTTP(w, c.request)
	return err
}

// rootPaths are, with those of messages, the first segments of HTTP+JSON that are no tenant.
var rootPaths = []string{"tasks", "extendedAgentCard", "v1"}

// readPath finds the tenant, and the task or the context, that HTTP+JSON names in its URL.
func (c *Call) readPath() error {
	if c.path == "" {
		return nil
	}
	path, _ := url.PathUnescape(c.path) // The server has parsed it.
	if leadsUp(path) {
		return apierror.New(apierror.Invalid, "the path leads out of the agent's URL: leave out the ..")
	}
	first, _, _ := strings.Cut(path, "/")
	if c.subject.tenant = ""; !strings.HasPrefix(first, "message:") && !slices.Contains(rootPaths, first) {
		c.subject.tenant = first
	}
	if _, rest, named := strings.Cut("/"+c.path, "/tasks/"); named {
		rest, _, _ = strings.Cut(rest, "/")
		rest, _ = url.PathUnescape(rest)
		c.subject.taskID = strings.TrimSuffix(strings.TrimSuffix(rest, ":cancel"), ":subscribe")
	} else if c.subject.contextID == "" {
		c.subject.contextID = c.request.URL.Query().Get("contextId")
	}
	return nil
}

// leadsUp reports whether text, as part of a path, could reach what is above that.
func leadsUp(text string) bool {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`/\;?#`, r) }), "..")
}

// cleanRequest leaves the caller's credentials for the agent, and its trace headers.
func (c *Call) cleanRequest(r *httputil.ProxyRequest) {
	header := r.Out.Header
	// Every agent shares this origin, and so its cookies. An answer is read, so it must not be compressed.
	for _, name := range [...]string{"Cookie", "Accept-Encoding", "Expect", "Connection", "Upgrade", affinityHeader} {
		delete(header, name)
	}
	for name, values := range header {
		if slices.ContainsFunc(values, c.guard.HoldsToken) {
			delete(header, name)
		}
	}
	r.Out.Host, r.Out.TransferEncoding, r.Out.ContentLength = "", nil, int64(len(c.body))
}
