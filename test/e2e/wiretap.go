package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/signing"
)

// A Wiretap keeps, in the clear, all that peers send to the nodes of one namespace. It stands in front of every node's
// peer port with the credentials of both ends, and lets through only connections to or from that namespace.
type Wiretap struct {
	fleet   *Fleet
	watched string

	mu          sync.Mutex
	credentials map[string]*signing.Credential // by key id
	streams     []*bytes.Buffer
}

// Wiretap watches a namespace, until the end of the contexts with which it starts nodes.
func (f *Fleet) Wiretap(namespace string) *Wiretap {
	return &Wiretap{fleet: f, watched: namespace, credentials: make(map[string]*signing.Credential)}
}

// Start is [Fleet.Start] for a node behind the tap, with the credential in a file. Its Peer is the tap's address.
func (w *Wiretap) Start(ctx context.Context, spec Spec, credentialFile string) (*Node, error) {
	credential, err := signing.LoadCredential(credentialFile)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	w.credentials[credential.Identity().KeyID] = credential
	w.mu.Unlock()
	front, err := net.Listen("tcp", freePort)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = front.Close() })

	spec.Flags = slices.Concat(spec.Flags, []string{"--credential", credentialFile, "--advertise", front.Addr().String()})
	n, err := w.fleet.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	behind := n.Peer
	n.Peer = front.Addr().String()
	go func() {
		for {
			conn, err := front.Accept()
			if err != nil {
				return
			}
			go w.relay(ctx, conn, credential, behind)
		}
	}()
	return n, nil
}

func (w *Wiretap) relay(ctx context.Context, conn net.Conn, target *signing.Credential, address string) {
	defer conn.Close()
	caller := tls.Server(conn, &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		config := target.TLSConfig(time.Now)
		config.NextProtos = hello.SupportedProtos
		return config, nil
	}})
	if caller.HandshakeContext(ctx) != nil {
		return
	}
	dialler, err := target.Fleet().Peer(caller.ConnectionState(), time.Now())
	if err != nil || dialler.Namespace != w.watched && target.Identity().Namespace != w.watched {
		return
	}
	w.mu.Lock()
	config := w.credentials[dialler.KeyID].TLSConfig(time.Now)
	w.mu.Unlock()
	config.NextProtos = []string{caller.ConnectionState().NegotiatedProtocol}
	callee, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	go w.pass(callee, caller, target.Identity())
	w.pass(caller, callee, dialler)
}

func (w *Wiretap) pass(to, from net.Conn, receiver *signing.Identity) {
	defer to.Close()
	var source io.Reader = from
	if receiver.Namespace == w.watched {
		kept := keptStream{w, new(bytes.Buffer)}
		w.mu.Lock()
		w.streams = append(w.streams, kept.buffer)
		w.mu.Unlock()
		source = io.TeeReader(from, kept)
	}
	_, _ = io.Copy(to, source) // Either end may close.
}

type keptStream struct {
	tap    *Wiretap
	buffer *bytes.Buffer
}

func (s keptStream) Write(p []byte) (int, error) {
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	return s.buffer.Write(p)
}

// Heard returns what has been sent so far, one connection after another.
func (w *Wiretap) Heard() (all []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, stream := range w.streams {
		all = append(all, stream.Bytes()...)
	}
	return all
}
