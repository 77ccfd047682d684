package simnet

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

const (
	// synInterval is how often a connection that gets no answer is tried again.
	synInterval = time.Second
	backlog     = 128
)

// A Host is one IP address on a network.
type Host struct {
	network   *Network
	ip        string
	listeners map[uint16]*listener
	lastPort  uint16
}

// Host returns the host at ip, and makes it if it is new.
func (n *Network) Host(ip string) *Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts[ip] == nil {
		n.hosts[ip] = &Host{network: n, ip: ip, listeners: make(map[uint16]*listener)}
	}
	return n.hosts[ip]
}

func (h *Host) address(port uint16) net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(h.ip), port))
}

// LookupHost resolves a name that [Network.SetName] has set, or an IP address.
func (h *Host) LookupHost(_ context.Context, name string) ([]string, error) {
	if net.ParseIP(name) != nil {
		return []string{name}, nil
	}
	h.network.mu.Lock()
	defer h.network.mu.Unlock()
	if ips := h.network.names[name]; len(ips) > 0 {
		return slices.Clone(ips), nil
	}
	return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
}

// Dial opens a connection, which takes a round trip.
func (h *Host) Dial(ctx context.Context, address string) (net.Conn, error) {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	for {
		wait, answered := h.syn(to.Addr().String())
		select {
		case <-ctx.Done():
			return nil, &net.OpError{Op: "dial", Net: "tcp", Err: ctx.Err()}
		case <-time.After(wait):
		}
		if answered {
			return h.connect(to)
		}
	}
}

func (h *Host) syn(ip string) (wait time.Duration, answered bool) {
	n, out, back := h.network, route{h.ip, ip}, route{ip, h.ip}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts[ip] == nil || n.paths[out].Cut || n.paths[back].Cut || !n.firewall(h.ip, ip) {
		return synInterval, false
	}
	return n.transit(out) + n.transit(back), true
}

func (h *Host) connect(to netip.AddrPort) (net.Conn, error) {
	n := h.network
	n.mu.Lock()
	defer n.mu.Unlock()
	peer := n.hosts[to.Addr().String()]
	l := peer.listeners[to.Port()]
	if l == nil || len(l.conns) == backlog {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}
	h.lastPort++
	n.open[h.ip]++
	n.open[peer.ip]++
	out, back := newPipe(route{h.ip, peer.ip}), newPipe(route{peer.ip, h.ip})
	local, remote := h.address(h.lastPort), l.Addr()
	l.conns <- &conn{network: n, in: out, out: back, local: remote, remote: local}
	return &conn{network: n, in: back, out: out, local: local, remote: remote}, nil
}

type listener struct {
	host  *Host
	port  uint16
	conns chan *conn
}

// Listen accepts connections on a port.
func (h *Host) Listen(port uint16) (net.Listener, error) {
	h.network.mu.Lock()
	defer h.network.mu.Unlock()
	if h.listeners[port] != nil {
		return nil, &net.OpError{Op: "listen", Net: "tcp", Err: syscall.EADDRINUSE}
	}
	h.listeners[port] = &listener{host: h, port: port, conns: make(chan *conn, backlog)}
	return h.listeners[port], nil
}

func (l *listener) Accept() (net.Conn, error) {
	if c, ok := <-l.conns; ok {
		return c, nil
	}
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.host.network.mu.Lock()
	open := l.host.listeners[l.port] == l
	if open {
		delete(l.host.listeners, l.port)
		close(l.conns)
	}
	l.host.network.mu.Unlock()
	for c := range l.conns {
		_ = c.Close()
	}
	return nil
}

func (l *listener) Addr() net.Addr { return l.host.address(l.port) }
