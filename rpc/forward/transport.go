package forward

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/a2a-node/a2a-node/rpc/limit"
)

// newTransport uses no proxy, which would dial past the rule.
func newTransport(rule addressRule) *http.Transport {
	dialer := &net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return rule.check(to)
	}}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &countedConn{Conn: conn}, nil
		},
		Proxy:               refuseReplay,
		TLSHandshakeTimeout: dialTimeout, ForceAttemptHTTP2: true, DisableCompression: true,
		IdleConnTimeout: idleTimeout, MaxIdleConns: maxIdleConnections, MaxIdleConnsPerHost: maxIdleConnections,
		MaxResponseHeaderBytes: maxAnswerHeaders, ReadBufferSize: connectionBufferSize, WriteBufferSize: connectionBufferSize,
	}
}

// isOwnAddress takes every address for this machine's if it cannot list them.
func isOwnAddress(addr netip.Addr) bool {
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(addr.AsSlice())
	})
}

// A countedConn counts the bytes that it has sent.
type countedConn struct {
	net.Conn
	sent atomic.Int64
}

func (c *countedConn) Write(p []byte) (int, error) {
	// Before the write, since another goroutine may ask during it.
	c.sent.Add(int64(len(p)))
	n, err := c.Conn.Write(p)
	c.sent.Add(int64(n - len(p)))
	return n, err
}

// ReadFrom sends a large body in fewer writes than [io.Copy] would.
func (c *countedConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := bodyBuffers.Get().(*[bodyBufferSize]byte)
	defer bodyBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c}, body, buffer[:])
}

// An attempt is one request to one instance.
type attempt struct {
	// plain is its connection, if that has no TLS, and sentBefore what that had sent before.
	plain      *countedConn
	sentBefore int64
	isSecure   bool
}

type attemptKey struct{}

func (a *attempt) gotConn(got httptrace.GotConnInfo) {
	if a.plain, _ = got.Conn.(*countedConn); a.plain != nil {
		a.sentBefore = a.plain.sent.Load()
	} else {
		a.isSecure = true
	}
}

// mayHaveArrived is false only if the request got no connection, or one without TLS on which no byte has
// left since, as when the agent had just closed it.
func (a *attempt) mayHaveArrived() bool {
	return a.isSecure || a.plain != nil && a.plain.sent.Load() != a.sentBefore
}

var errBroken = errors.New("its connection broke")

// refuseReplay stands in the place of a choice of proxy, which net/http makes before each try. That would
// otherwise send a request with no body again, on each connection in its pool.
func refuseReplay(request *http.Request) (noProxy *url.URL, err error) {
	if request.Context().Value(attemptKey{}).(*attempt).mayHaveArrived() {
		err = errBroken
	}
	return nil, err
}

// send makes a request under ctx, in place of its own context.
func send(ctx context.Context, transport *http.Transport, request *http.Request) (_ *http.Response, mayHaveArrived bool, _ error) {
	a := new(attempt)
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, attemptKey{}, a), &httptrace.ClientTrace{GotConn: a.gotConn})
	response, err := transport.RoundTrip(request.WithContext(ctx))
	return response, a.mayHaveArrived(), err
}

// A largeBody lets go of its bytes once they are read, since the request lasts as long as its answer.
type largeBody struct{ rest []byte }

func (b *largeBody) Read(p []byte) (int, error) {
	n := copy(p, b.rest)
	if b.rest = b.rest[n:]; len(b.rest) == 0 {
		b.rest = nil
		return n, io.EOF
	}
	return n, nil
}

// bodyOf gives a small body in the form that net/http sends in one packet with the headers.
func bodyOf(body []byte) io.ReadCloser {
	switch {
	case len(body) == 0:
		return nil
	case len(body) > limit.MaxSmallSize:
		return io.NopCloser(&largeBody{body})
	}
	return io.NopCloser(bytes.NewReader(body))
}
