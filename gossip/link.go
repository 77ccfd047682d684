package gossip

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/wake"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const (
	// maxQueued is more than the core sends to a peer that keeps to the protocol and reads.
	maxQueued     = 2 * core.MaxFrameSize
	frameOverhead = 128
	// lastWriteTimeout is how long a link that is closed has to write what is queued.
	lastWriteTimeout = 200 * time.Millisecond
)

// A link is one connection's reader and writer.
type link struct {
	conn *transport.Conn
	// ready is signalled when there is something to write, and written closed after the last write.
	ready   wake.Signal
	written chan struct{}

	mu     sync.Mutex
	frames []*peerv1.Frame
	size   int
	cause  error // set once the link is finished
}

// runLink carries a link's frames until it ends. dialled is empty if the peer dialled.
func (g *Gossip) runLink(c *transport.Conn, dialled string) {
	l := &link{conn: c, ready: wake.New(), written: make(chan struct{})}
	g.mu.Lock()
	if g.hasStopped() {
		g.mu.Unlock()
		_ = c.Close()
		return
	}
	g.lastLink++
	id := g.lastLink
	g.links[id] = l
	g.spawn(func(context.Context) { g.cfg.Log.Debug("a link ended", "peer", c.Peer, "cause", l.write()) })
	g.stepLocked(core.Connected{Link: id, Dialled: dialled, Peer: c.Peer, Own: c.Own})
	g.mu.Unlock()

	reader := transport.NewFrameReader(c, core.MaxFrameSize, func() { g.step(core.Receiving{Link: id}) })
	for {
		frame, took, err := reader.Read()
		if errors.Is(err, transport.ErrBadFrame) {
			err = core.Violation{Err: err}
		}
		if err != nil {
			g.step(core.Disconnected{Link: id, Err: err})
			return
		}
		g.step(core.Received{Link: id, Frame: frame, Took: took})
	}
}

func (l *link) queue(frames []*peerv1.Frame) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, frame := range frames {
		l.size += proto.Size(frame) + frameOverhead
	}
	if l.size > maxQueued {
		_ = l.conn.Close() // The reader reports it.
		return
	}
	l.frames = append(l.frames, frames...)
	l.ready.Notify()
}

// finish has the writer close the connection once it has written what is queued.
func (l *link) finish(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cause = cause
	_ = l.conn.SetWriteDeadline(time.Now().Add(lastWriteTimeout))
	l.ready.Notify()
}

// write returns why the link was finished.
func (l *link) write() (cause error) {
	defer close(l.written)
	defer l.conn.Close()
	for cause == nil {
		<-l.ready
		l.mu.Lock()
		frames := l.frames
		l.frames, l.size, cause = nil, 0, l.cause
		l.mu.Unlock()
		if len(frames) > 0 {
			// If this fails, reading says why: a peer's refusal of our certificate arrives that way.
			_ = transport.WriteFrames(l.conn, frames)
		}
	}
	return cause
}

// finishLinks follows the last step.
func (g *Gossip) finishLinks() {
	g.mu.Lock()
	links := slices.Collect(maps.Values(g.links))
	g.mu.Unlock()
	for _, l := range links {
		l.finish(errors.New("this node is stopping"))
	}
	for _, l := range links {
		<-l.written
	}
}
