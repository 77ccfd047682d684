package forward

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"slices"
	"sync/atomic"
	"syscall"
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
		TLSHandshakeTimeout: dialTimeout, ForceAttemptHTTP2: true, DisableCompression: true,
		IdleConnTimeout: idleTimeout, MaxIdleConns: maxIdleConnections, MaxIdleConnsPerHost: maxIdleConnections,
		MaxResponseHeaderBytes: maxAnswerHeaders, ReadBufferSize: streamBufferSize,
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

// send makes a request. If that fails, mayHaveArrived is false only if it got no connection, or one
// without TLS on which no byte has left since, as when the agent had just closed it.
func send(transport *http.Transport, request *http.Request) (_ *http.Response, mayHaveArrived bool, _ error) {
	var plain *countedConn
	var before int64
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		mayHaveArrived = mayHaveArrived || plain != nil && plain.sent.Load() != before
		if plain, _ = got.Conn.(*countedConn); plain != nil {
			before = plain.sent.Load()
		} else {
			mayHaveArrived = true
		}
	}}
	response, err := transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	return response, mayHaveArrived || plain != nil && plain.sent.Load() != before, err
}
