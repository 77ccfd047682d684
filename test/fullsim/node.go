package fullsim

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const peerPort = 7420

// A Node is a machine that runs a node now and then.
type Node struct {
	// Node is nil while it is not running.
	*node.Node
	// Config may be changed between runs.
	Config node.Config
	IP     string

	world  *World
	offset atomic.Int64 // of its wall clock from the bubble's
	stop   func(cause error)
}

// Add makes a node with a credential and a disk of its own. It is not started.
func (w *World) Add(name, region, namespace string, join ...*Node) *Node {
	n := &Node{world: w, IP: w.newIP()}
	n.offset.Store(int64(w.offset))
	n.Config = node.Config{
		Credential: filepath.Join(w.T.TempDir(), "credential.pem"), DataDir: w.T.TempDir(),
		Name: name, Region: region, Now: n.Now,
	}
	for _, other := range join {
		n.Config.Join = append(n.Config.Join, other.Address())
	}
	n.Issue(ca.Request{Namespace: namespace})
	w.Nodes = append(w.Nodes, n)
	return n
}

// Issue replaces the node's credential file, whether or not it is running.
func (n *Node) Issue(request ca.Request) *signing.Credential {
	credential, err := n.world.Authority.Issue(request, n.world.Now())
	n.world.must(err)
	n.world.must(os.WriteFile(n.Config.Credential, credential.PEM(), 0o600))
	// The real clock may not have moved since the last file was written.
	n.world.must(os.Chtimes(n.Config.Credential, time.Time{}, n.world.Now()))
	return credential
}

// Address is where peers dial the node.
func (n *Node) Address() string { return net.JoinHostPort(n.IP, strconv.Itoa(peerPort)) }

// Now reads the node's wall clock.
func (n *Node) Now() time.Time { return time.Now().Round(0).Add(time.Duration(n.offset.Load())) }

// StepClock moves the node's wall clock.
func (n *Node) StepClock(d time.Duration) { n.offset.Add(int64(d)) }

// Move gives the node a new address for its next start.
func (n *Node) Move() { n.IP = n.world.newIP() }

// Running reports whether the node has been started and not stopped.
func (n *Node) Running() bool { return n.Node != nil }

// Start runs the node.
func (n *Node) Start() {
	n.world.T.Helper()
	n.world.must(n.TryStart())
}

// TryStart runs the node, or says why it does not start.
func (n *Node) TryStart() (err error) {
	host, cfg := n.world.Net.Host(n.IP), n.Config
	cfg.Network = host
	if cfg.Peer, err = host.Listen(peerPort); err != nil {
		return err
	}
	opened, err := node.Open(context.Background(), cfg)
	if err != nil {
		_ = cfg.Peer.Close()
		return err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	done := make(chan error)
	go func() { done <- opened.Run(ctx) }()
	n.Node, n.stop = opened, func(cause error) {
		cancel(cause)
		n.world.must(<-done)
	}
	return nil
}

// Stop stops the node as SIGTERM does, if it is running.
func (n *Node) Stop() { n.end(nil) }

// Crash stops the node without a word to its peers, if it is running.
func (n *Node) Crash() { n.end(node.ErrCrash) }

func (n *Node) end(cause error) {
	if n.Running() {
		n.Node = nil
		n.stop(cause)
	}
}

// A Disk is a copy of a data folder.
type Disk string

// Backup copies the data folder of a node that is stopped, or idle.
func (n *Node) Backup() Disk { return Disk(n.world.copyOf(n.Config.DataDir)) }

// Restore gives a stopped node a copy of disk.
func (n *Node) Restore(disk Disk) { n.Config.DataDir = n.world.copyOf(string(disk)) }

// LoseDisk gives a stopped node an empty data folder.
func (n *Node) LoseDisk() { n.Config.DataDir = n.world.T.TempDir() }

func (w *World) copyOf(dir string) string {
	copied := w.T.TempDir()
	w.must(os.CopyFS(copied, os.DirFS(dir)))
	return copied
}
