package gossip

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/internal/chanlisten"
	"github.com/a2a-node/a2a-node/internal/sleep"
)

// The protocols that share the port, as ALPN names them.
const (
	linkProtocol = "a2a-link/1"
	poolProtocol = "a2a-pool/1"
)

// A port makes and takes mutual TLS connections, and hands each to the listener of its
// protocol. Only connections from members of the fleet reach those listeners.
type port struct {
	listener net.Listener
	network  Network
	self     Self
	store    identityChecker
	now      func() time.Time
	log      *slog.Logger

	// protocols is complete before run begins.
	protocols map[string]*chanlisten.Listener

	mu    sync.Mutex
	conns map[*conn]struct{} // nil once closed
	held  map[string]int     // how many of them each credential has, by its key's id
}

func newPort(cfg Config) *port {
	return &port{
		listener: cfg.Listener, network: cfg.Network, self: cfg.Self, store: cfg.Store, now: cfg.Now, log: cfg.Log,
		protocols: make(map[string]*chanlisten.Listener), conns: make(map[*conn]struct{}), held: make(map[string]int),
	}
}

func (p *port) listen(protocol string) *chanlisten.Listener {
	l := chanlisten.New(p.listener.Addr())
	p.protocols[protocol] = l
	return l
}

// serve runs handle as a task for each connection of a protocol, until the port closes.
func (p *port) serve(protocol string, tasks *sync.WaitGroup, handle func(*conn)) {
	listener := p.listen(protocol)
	tasks.Go(func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			tasks.Go(func() { handle(c.(*conn)) })
		}
	})
}

func (p *port) run(ctx context.Context) {
	var handshakes sync.WaitGroup
	defer handshakes.Wait()
	var waiting pendingHandshakes
	protocols := slices.Sorted(maps.Keys(p.protocols))
	for {
		raw, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			// Most likely the process is briefly out of file descriptors.
			p.log.Debug("cannot accept a peer", "error", err)
			sleep.For(ctx, tickInterval)
			continue
		}
		waiting.add(raw)
		handshakes.Go(func() {
			c, err := p.handshake(ctx, raw, tls.Server, protocols)
			waiting.remove(raw)
			if err != nil {
				p.log.Debug("turned a connection away", "from", raw.RemoteAddr(), "error", err)
				return
			}
			p.protocols[c.protocol].Deliver(c)
		})
	}
}

// dialTCP opens a connection, and sends nothing on it.
func (p *port) dialTCP(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return p.network.Dial(ctx, address)
}

func (p *port) dial(ctx context.Context, address, protocol string) (*conn, error) {
	raw, err := p.dialTCP(ctx, address)
	if err != nil {
		return nil, err
	}
	return p.handshake(ctx, raw, tls.Client, []string{protocol})
}

// handshake runs one side of the handshake, and closes raw if it fails.
func (p *port) handshake(ctx context.Context, raw net.Conn, side func(net.Conn, *tls.Config) *tls.Conn, protocols []string) (_ *conn, err error) {
	defer func() {
		if err != nil {
			_ = raw.Close()
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()

	c := &conn{port: p, raw: &activityConn{Conn: raw}, credential: p.self.Credential()}
	config := c.credential.TLSConfig(p.now)
	config.NextProtos = protocols
	// A frame is of no use until it is whole, and each small record is a system call.
	config.DynamicRecordSizingDisabled = true
	c.Conn = side(c.raw, config)
	if err := c.HandshakeContext(ctx); err != nil {
		if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
			return nil, errors.New("what answers there is not a node's peer port, and may be its --api port")
		}
		return nil, err
	}
	state := c.ConnectionState()
	c.protocol = state.NegotiatedProtocol
	if c.protocol == "" {
		return nil, errors.New("it speaks none of the peer protocols")
	}
	if c.peer, err = c.credential.Fleet().Peer(state, p.now()); err != nil {
		return nil, err
	}
	if err := p.track(c); err != nil {
		return nil, err
	}
	// After tracking, so that a revocation on its way finds the connection. A link stays
	// open, so that it can send the revocation.
	if c.protocol != linkProtocol && (p.store.RevocationOf(c.peer) != nil || p.store.RevocationOf(c.credential.Identity()) != nil) {
		_ = c.Close()
		return nil, errRevoked
	}
	return c, nil
}

func (p *port) track(c *conn) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.conns == nil:
		return net.ErrClosed
	case len(p.conns) >= maxConnections:
		return fmt.Errorf("this node has its limit of %d connections", maxConnections)
	case p.held[c.peer.KeyID] >= maxConnectionsPerCredential:
		return fmt.Errorf("this node has its limit of %d connections to one credential", maxConnectionsPerCredential)
	}
	p.conns[c] = struct{}{}
	p.held[c.peer.KeyID]++
	return nil
}

func (p *port) forget(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, tracked := p.conns[c]; !tracked {
		return
	}
	delete(p.conns, c)
	p.held[c.peer.KeyID]--
	if p.held[c.peer.KeyID] == 0 {
		delete(p.held, c.peer.KeyID)
	}
}

// evict closes the connections that are unfit.
func (p *port) evict(unfit func(*conn) bool) {
	p.mu.Lock()
	conns := slices.Collect(maps.Keys(p.conns))
	p.mu.Unlock()
	for _, c := range conns {
		if unfit(c) {
			_ = c.Close()
		}
	}
}

func (p *port) close() {
	_ = p.listener.Close()
	for _, l := range p.protocols {
		_ = l.Close()
	}
	p.mu.Lock()
	conns := p.conns
	p.conns = nil
	p.mu.Unlock()
	for c := range conns {
		_ = c.Close()
	}
}
