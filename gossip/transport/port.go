// Package transport is the peer port: one TCP port with mutual TLS, which ALPN splits by
// protocol. Only connections from members of the fleet get past it, but for guests and
// partners, who each reach one protocol of their own.
package transport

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

	"github.com/a2a-node/a2a-node/internal/sleep"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	connectTimeout = 3 * time.Second
	// HandshakeTimeout is how long each step of opening a connection may take.
	HandshakeTimeout = 10 * time.Second
	acceptRetry      = 500 * time.Millisecond
)

// Limits bound a port's sockets. A team's pods share a credential, but no one credential can
// fill a node.
type Limits struct{ Connections, ConnectionsPerCredential, Handshakes int }

// DefaultLimits returns those that a node runs with.
func DefaultLimits() Limits {
	return Limits{Connections: 4096, ConnectionsPerCredential: 1024, Handshakes: 256}
}

// Config is what a [Port] needs. All of it is required.
type Config struct {
	Listener net.Listener
	Network  Network
	// Credential may change while the node runs.
	Credential func() *signing.Credential
	// Check returns an error for a connection that may not stay open.
	Check  func(*Conn) error
	Limits Limits
	Now    func() time.Time
	Log    *slog.Logger
}

// A Port makes and takes connections, and hands each to its protocol.
type Port struct {
	cfg Config
	// These two are complete before Run begins.
	protocols map[string]*Protocol
	outside   map[string]outsideProtocol

	mu    sync.Mutex
	conns map[*Conn]struct{} // nil once closed
	held  map[string]int     // how many of them each credential has, by its key's id
}

// New returns a port that takes no connection before [Port.Run].
func New(cfg Config) *Port {
	return &Port{
		cfg: cfg, protocols: make(map[string]*Protocol), outside: make(map[string]outsideProtocol),
		conns: make(map[*Conn]struct{}), held: make(map[string]int),
	}
}

// Run takes connections until ctx ends, and then closes the port and all of them.
func (p *Port) Run(ctx context.Context) {
	var handshakes sync.WaitGroup
	defer handshakes.Wait()
	defer p.close()
	context.AfterFunc(ctx, func() { _ = p.cfg.Listener.Close() })
	waiting := pendingHandshakes{limit: p.cfg.Limits.Handshakes}
	protocols := slices.Sorted(maps.Keys(p.protocols))
	for {
		raw, err := p.cfg.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			<-ctx.Done()
			return
		} else if err != nil {
			// Most likely the process is briefly out of file descriptors.
			p.cfg.Log.Debug("cannot accept a peer", "error", err)
			sleep.For(ctx, acceptRetry)
			continue
		}
		waiting.add(raw)
		handshakes.Go(func() {
			c, err := p.handshake(ctx, raw, tls.Server, protocols, nil)
			waiting.remove(raw)
			switch {
			case err != nil:
				p.cfg.Log.Debug("turned a connection away", "from", raw.RemoteAddr(), "error", err)
			case c.outside != nil:
				defer raw.Close()
				c.outside(ctx, guestConn{c.Conn, raw})
			default:
				p.protocols[c.Protocol].Deliver(c)
			}
		})
	}
}

func (p *Port) dial(ctx context.Context, address string, protocol *Protocol) (*Conn, error) {
	raw, err := connect(ctx, p.cfg.Network, address)
	if err != nil {
		return nil, err
	}
	return p.handshake(ctx, raw, tls.Client, []string{protocol.name}, protocol.Curves)
}

func connect(ctx context.Context, network Network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return network.Dial(ctx, address)
}

func shakeHands(ctx context.Context, c *tls.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, HandshakeTimeout)
	defer cancel()
	err := c.HandshakeContext(ctx)
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return errors.New("what answers there is not a node's peer port, and may be its --api port")
	}
	return err
}

// handshake runs one side of the handshake, and closes raw if it fails. An outsider's connection has no Peer.
func (p *Port) handshake(ctx context.Context, raw net.Conn, side func(net.Conn, *tls.Config) *tls.Conn, protocols []string, curves []tls.CurveID) (_ *Conn, err error) {
	credential := p.cfg.Credential()
	c := &Conn{port: p, raw: &watchedConn{Conn: raw}, Own: credential.Identity()}
	defer func() {
		if err != nil {
			_ = c.Close()
		}
	}()
	config := credential.TLSConfig(p.cfg.Now)
	config.NextProtos = protocols
	// The same check, which keeps its result.
	config.VerifyConnection = func(state tls.ConnectionState) (err error) {
		c.Peer, err = credential.Fleet().Peer(state, p.cfg.Now())
		return err
	}
	config.CurvePreferences = curves
	// A frame is of no use until it is whole, and each small record is a system call.
	config.DynamicRecordSizingDisabled = true
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (other *tls.Config, _ error) {
		other, c.outside = p.configForOutsider(hello, credential)
		return other, nil
	}
	c.Conn = side(c.raw, config)
	if err := shakeHands(ctx, c.Conn); err != nil {
		return nil, err
	}
	if c.Protocol = c.ConnectionState().NegotiatedProtocol; c.Protocol == "" {
		return nil, errors.New("it speaks none of the peer protocols")
	}
	if c.outside != nil {
		return c, nil
	}
	if err := p.track(c); err != nil {
		return nil, err
	}
	// After tracking, so that a revocation on its way finds the connection.
	if err := p.cfg.Check(c); err != nil {
		return nil, err
	}
	return c, nil
}

func (p *Port) track(c *Conn) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch limits := p.cfg.Limits; {
	case p.conns == nil:
		return net.ErrClosed
	case len(p.conns) >= limits.Connections:
		return fmt.Errorf("this node has its limit of %d connections", limits.Connections)
	case p.held[c.Peer.KeyID] >= limits.ConnectionsPerCredential:
		return fmt.Errorf("this node has its limit of %d connections to one credential", limits.ConnectionsPerCredential)
	}
	p.conns[c] = struct{}{}
	p.held[c.Peer.KeyID]++
	return nil
}

func (p *Port) forget(c *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, tracked := p.conns[c]; !tracked {
		return
	}
	delete(p.conns, c)
	p.held[c.Peer.KeyID]--
	if p.held[c.Peer.KeyID] == 0 {
		delete(p.held, c.Peer.KeyID)
	}
}

// Recheck closes the connections that Config.Check now refuses.
func (p *Port) Recheck() {
	p.mu.Lock()
	conns := slices.Collect(maps.Keys(p.conns))
	p.mu.Unlock()
	for _, c := range conns {
		if p.cfg.Check(c) != nil {
			_ = c.Close()
		}
	}
}

func (p *Port) close() {
	for _, protocol := range p.protocols {
		_ = protocol.Close()
	}
	p.mu.Lock()
	conns := p.conns
	p.conns = nil
	p.mu.Unlock()
	for c := range conns {
		_ = c.Close()
	}
}
