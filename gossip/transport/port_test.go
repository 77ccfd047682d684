package transport_test

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/testkit/porttest"
)

// An echoPort sends back what it is sent.
type echoPort struct {
	t        *testing.T
	protocol *transport.Protocol
	address  string
	log      logLines
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func startEcho(t *testing.T, cfg transport.Config) *echoPort {
	p := &echoPort{t: t, address: cfg.Listener.Addr().String(), log: make(logLines, 64)}
	cfg.Log = slog.New(slog.NewTextHandler(p.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	port := transport.New(cfg)
	p.protocol = port.Protocol("echo/1")
	go p.protocol.Serve(func(c *transport.Conn) {
		defer c.Close()
		_, _ = io.Copy(c, c)
	})
	porttest.Run(t, port)
	return p
}

// call returns a connection over which a byte has gone and come back.
func (p *echoPort) call(to *echoPort) (net.Conn, error) {
	c, err := p.protocol.Dial(p.t.Context(), to.address)
	if err != nil {
		return nil, err
	}
	_ = c.SetDeadline(time.Now().Add(time.Minute))
	if _, err = c.Write([]byte{1}); err == nil {
		_, err = c.Read(make([]byte, 1))
	}
	return c, err
}

func (p *echoPort) mustCall(to *echoPort) net.Conn {
	p.t.Helper()
	c, err := p.call(to)
	if err != nil {
		p.t.Fatal(err)
	}
	return c
}

func TestPortAtALimitSaysSoInBothDirectionsUntilAConnectionCloses(t *testing.T) {
	t.Parallel()
	for refusal, c := range map[string]struct {
		limits      transport.Limits
		takesOthers bool
	}{
		"its limit of 2 connections":                   {transport.Limits{Connections: 2, ConnectionsPerCredential: 9, Handshakes: 9}, false},
		"its limit of 2 connections to one credential": {transport.Limits{Connections: 9, ConnectionsPerCredential: 2, Handshakes: 9}, true},
	} {
		t.Run(refusal, func(t *testing.T) {
			fleet := porttest.NewFleet(t)
			cfg := fleet.Config()
			cfg.Limits = c.limits
			full, peer, other := startEcho(t, cfg), startEcho(t, fleet.Config()), startEcho(t, fleet.Config())
			first := full.mustCall(peer)
			peer.mustCall(full)

			if _, err := full.call(peer); err == nil || !strings.HasSuffix(err.Error(), refusal) {
				t.Errorf("a third dial: %v", err)
			}
			if _, err := peer.call(full); err == nil {
				t.Error("it took a third connection")
			} else if line := <-full.log; !strings.Contains(line, refusal) {
				t.Errorf("it logged %s", line)
			}
			if _, err := other.call(full); (err == nil) != c.takesOthers {
				t.Errorf("another credential: %v", err)
			}
			_ = first.Close()
			peer.mustCall(full)
		})
	}
}

func TestSilentConnectionsGiveWayToAMember(t *testing.T) {
	t.Parallel()
	fleet := porttest.NewFleet(t)
	cfg := fleet.Config()
	cfg.Limits.Handshakes = 2
	port := startEcho(t, cfg)
	var silent []net.Conn
	for range cfg.Limits.Handshakes {
		c, err := net.Dial("tcp", port.address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = c.Close() })
		silent = append(silent, c)
	}
	startEcho(t, fleet.Config()).mustCall(port)

	_ = silent[0].SetDeadline(time.Now().Add(transport.HandshakeTimeout / 2))
	if _, err := silent[0].Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the oldest silent connection was left to time out")
	}
}
