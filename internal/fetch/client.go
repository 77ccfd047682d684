// Package fetch gets agent cards over HTTP, for a node that follows them and for
// the commands that read one once.
//
// Its invariant: the headers that the user gives go to one origin and nowhere
// else, and no error holds their values, a URL's user or query, or a server's words.
package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

// Options are what the user says about reaching an agent.
type Options struct {
	Header     http.Header
	HeaderFile string // has a header on each line
	CAFile     string // has the certificates to trust, in place of the system's
	// AllowEcho has a card taken though it repeats a credential of the headers.
	AllowEcho bool
	// Dial is the way to other machines. Nil means the real one.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// HasHeaders reports whether o gives any header.
func (o Options) HasHeaders() bool { return len(o.Header) > 0 || o.HeaderFile != "" }

// A Client makes requests to the origin of one URL. One goroutine at a time uses it.
type Client struct {
	url     *url.URL
	options Options

	headerFile, caFile textFile
	header             http.Header // of both kinds
	transport          *http.Transport
}

// NewClient returns a client for u. It fails if a file of o cannot be used.
func NewClient(u *url.URL, o Options) (*Client, error) {
	if o.Dial == nil {
		o.Dial = new(net.Dialer).DialContext
	}
	c := &Client{url: u, options: o, header: o.Header, headerFile: textFile{path: o.HeaderFile}, caFile: textFile{path: o.CAFile}}
	c.transport = c.newTransport(nil)
	return c, c.reload()
}

// reload takes in any change to the header file and the CA file.
func (c *Client) reload() error {
	if err := c.headerFile.load(c.setHeaders); err != nil {
		return fmt.Errorf("cannot read headers from %s: %w", c.headerFile.path, err)
	}
	if err := c.caFile.load(c.setRoots); err != nil {
		return fmt.Errorf("cannot read certificates from %s: %w", c.caFile.path, err)
	}
	return nil
}

func (c *Client) setHeaders(text string) error {
	header, err := parseHeaders(text)
	if err != nil {
		return err
	}
	for name, values := range c.options.Header {
		header[name] = append(header[name], values...)
	}
	c.header = header
	return nil
}

func (c *Client) setRoots(text string) error {
	roots, err := parseCertificates(text)
	if err != nil {
		return err
	}
	c.Close()
	c.transport = c.newTransport(&tls.Config{RootCAs: roots})
	return nil
}

func (c *Client) newTransport(config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy: c.proxy, DialContext: c.options.Dial, TLSClientConfig: config,
		IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: maxHeaderSize,
	}
}

// proxy passes over the environment's proxy where that could read the headers.
// For HTTPS it sees only the host.
func (c *Client) proxy(req *http.Request) (*url.URL, error) {
	if req.URL.Scheme == "http" && c.options.HasHeaders() {
		return nil, nil
	}
	return http.ProxyFromEnvironment(req)
}

// URL returns the URL that the client was made for.
func (c *Client) URL() *url.URL { return c.url }

// TLS says which certificates the client trusts. It is nil for the system's.
func (c *Client) TLS() *tls.Config { return c.transport.TLSClientConfig.Clone() }

// Close closes the client's idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// CheckHealth returns an error unless the client's URL answers 2xx.
func (c *Client) CheckHealth(ctx context.Context, timeout time.Duration) error {
	if err := c.reload(); err != nil {
		return err
	}
	req := request{method: http.MethodGet, url: c.url, timeout: timeout, limit: maxHealthBody}
	got, err := c.send(ctx, req)
	if got.refusesVersion() { // The URL is the card's, or another that A2A guards.
		req.header = http.Header{versionHeader: {protocolVersion}}
		_, err = c.send(ctx, req)
	}
	return err
}

// CheckPort returns an error if nothing listens at the client's URL. It sends no
// request, so it passes a URL that is behind a proxy.
func (c *Client) CheckPort(ctx context.Context, timeout time.Duration) error {
	if proxy, _ := c.proxy(&http.Request{URL: c.url}); proxy != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := c.options.Dial(ctx, "tcp", net.JoinHostPort(c.url.Hostname(), cmp.Or(c.url.Port(), c.url.Scheme)))
	if err != nil {
		return &Error{c.url, err}
	}
	return conn.Close()
}

type request struct {
	method  string
	url     *url.URL
	header  http.Header
	timeout time.Duration
	limit   int64 // on what is read of the body
}

// A Response is an HTTP answer, with the start of its body.
type Response struct {
	// URL is the one that answered, after any redirects.
	URL       *url.URL
	Status    int
	MediaType string
	Body      []byte

	header http.Header
	length int64 // as declared, or -1
}

// send makes one request. A status other than 2xx comes with an error.
func (c *Client) send(ctx context.Context, r request) (Response, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, TimeoutError(r.timeout))
	defer cancel()
	var answering atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn:              func(string) { answering.Store(false) },
		GotFirstResponseByte: func() { answering.Store(true) },
	})
	got, err := c.roundTrip(ctx, r)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	_, redirected := errors.AsType[*RedirectError](err)
	switch {
	case err == nil && got.Status/100 == 2:
		return got, nil
	case err == nil:
		err = &StatusError{Code: got.Status, RetryAfter: retryAfter(got.header, time.Now())}
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case answering.Load() && !redirected && !errors.Is(err, errRedirectLoop):
		// The library's error quotes the answer, which may echo the request.
		err = errMalformed
	}
	return got, &Error{r.url, err}
}

func (c *Client) roundTrip(ctx context.Context, r request) (Response, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), nil)
	if err != nil {
		return Response{}, err
	}
	req.Header.Set("Accept", "application/json, application/a2a+json, */*;q=0.1")
	req.Header.Set("User-Agent", "a2a-node")
	// A cache on the way must not answer for an agent that is dead.
	req.Header.Set("Cache-Control", "max-age=0")
	maps.Copy(req.Header, r.header)
	maps.Copy(req.Header, c.header)
	req.Host = cmp.Or(c.header.Get("Host"), req.Host)
	resp, err := (&http.Client{Transport: c.transport, CheckRedirect: StayOnOrigin}).Do(req)
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	got := Response{URL: resp.Request.URL, Status: resp.StatusCode, header: resp.Header, length: resp.ContentLength}
	got.MediaType, _, _ = mime.ParseMediaType(resp.Header.Get("Content-Type")) // A bad one reads as none.
	// An endpoint may answer a GET with a stream that never ends.
	if got.MediaType != "text/event-stream" {
		got.Body, err = io.ReadAll(io.LimitReader(resp.Body, r.limit))
	}
	return got, err
}
