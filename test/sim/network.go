package sim

import (
	"errors"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/gossip/core"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// What the wire costs beyond frames, as measured between real processes.
const (
	// handshakeSize is what each end receives as a connection opens and closes.
	handshakeSize = 2900
	// A write costs writeOverhead for TLS, and packetOverhead for IP and TCP in each packet. The
	// sender receives as much again for each acknowledgement.
	writeOverhead  = 22
	packetOverhead = 52
	packetSize     = 1448

	nearDelay      = 500 * time.Microsecond
	connectTimeout = 3 * time.Second
	// slowFrameInterval is how often the driver reports a frame that is still arriving.
	slowFrameInterval = 500 * time.Millisecond
)

var (
	errRefused = errors.New("connection refused")
	errTimeout = errors.New("timed out")
	errReset   = errors.New("that node ended the connection")
)

type network struct {
	byAddress map[string]*machine
	cuts      []cut
	// stalled is the connections that have something to send across a cut.
	stalled []*end
}

func newNetwork() network { return network{byAddress: make(map[string]*machine)} }

// A region is some machines, and the way out of it.
type region struct {
	name string
	// angle is its place on a ring, from 0 to 1, which gives its distance from others.
	angle float64
	// local is set if it is on one machine with the others.
	local bool
	// dialsOutOnly is set if no other region can dial it.
	dialsOutOnly bool
	// rate, if set, is the bytes a second that can go in, and as many out.
	rate    int
	in, out time.Duration // until when each way is busy
}

// A cut silently drops the packets from one machine to another.
type cut func(from, to *machine) bool

func (n *network) passes(from, to *machine) bool {
	return !slices.ContainsFunc(n.cuts, func(c cut) bool { return c(from, to) })
}

func (n *network) connects(a, b *machine) bool { return n.passes(a, b) && n.passes(b, a) }

// delay is one way. Round trips between regions take 40 to 250 ms.
func delay(a, b *region) time.Duration {
	if a == b || a.local {
		return nearDelay
	}
	apart := math.Abs(a.angle - b.angle)
	return 20*time.Millisecond + time.Duration(2*min(apart, 1-apart)*float64(105*time.Millisecond))
}

// transmit returns when the first and the last of some bytes arrive.
func (w *world) transmit(from, to *machine, size int) (first, last time.Duration) {
	packets := 1 + size/packetSize
	size += packets * packetOverhead
	to.received, from.received = to.received+size, from.received+(packets+1)/2*packetOverhead

	first, last = w.now, w.now
	queue := func(busyUntil *time.Duration, rate int) {
		if rate > 0 && from.region != to.region {
			first = max(first, *busyUntil)
			last = max(last, first+time.Duration(size)*time.Second/time.Duration(rate))
			*busyUntil = last
		}
	}
	queue(&from.region.out, from.region.rate)
	queue(&to.region.in, to.region.rate)
	way := delay(from.region, to.region)
	way += w.between(0, way/8) + w.cpuWait()
	return first + way, last + way
}

// connect calls done with the process that answers at an address, once TLS would be done.
func (w *world) connect(from *process, address string, done func(*process, error)) {
	to := w.byAddress[address]
	var try func(waited time.Duration)
	try = func(waited time.Duration) {
		switch {
		case from.stopped:
		case to != nil && w.connects(from.machine, to) && (!to.region.dialsOutOnly || to.region == from.region):
			trip := 2 * delay(from.region, to.region)
			if to.process == nil {
				w.after(trip, func() { done(nil, errRefused) })
				return
			}
			w.transmit(from.machine, to, handshakeSize)
			_, last := w.transmit(to, from.machine, handshakeSize)
			answerer := to.process
			w.after(last-w.now+trip*3/2+time.Millisecond, func() { done(answerer, nil) })
		case waited == 0:
			w.after(time.Second, func() { try(time.Second) }) // The SYN is sent again.
		default:
			w.after(connectTimeout-waited, func() { done(nil, errTimeout) })
		}
	}
	try(0)
}

// An end is one process's side of a connection.
type end struct {
	process *process
	id      core.LinkID
	other   *end
	closed  bool
	// lastArrival keeps what it sends in order, and unsent is what waits for a cut to heal.
	lastArrival time.Duration
	unsent      []segment
}

// A segment is one write, or else what happens to the far end: its opening or its closing.
type segment struct {
	frames []*peerv1.Frame
	size   int
	event  core.Event
}

func (w *world) dial(from *process, address string) {
	w.connect(from, address, func(to *process, err error) {
		if err != nil {
			from.step(core.DialFailed{Address: address, Err: err})
			return
		} else if from.stopped {
			return
		}
		near, far := from.newEnd(), to.newEnd()
		near.other, far.other = far, near
		own, peer := from.credential.identity, to.credential.identity
		w.send(near, segment{event: core.Connected{Link: far.id, Peer: own, Own: peer}})
		from.step(core.Connected{Link: near.id, Dialled: address, Peer: peer, Own: own})
	})
}

func (w *world) close(e *end) {
	e.closed = true
	delete(e.process.ends, e.id)
	w.send(e, segment{event: core.Disconnected{Link: e.other.id, Err: errReset}})
}

func (w *world) send(e *end, s segment) {
	from, to := e.process.machine, e.other.process.machine
	if len(e.unsent) > 0 || !w.passes(from, to) {
		if e.unsent = append(e.unsent, s); len(e.unsent) == 1 {
			w.stalled = append(w.stalled, e)
		}
		return
	}
	first, last := w.transmit(from, to, s.size+writeOverhead)
	first, last = max(first, e.lastArrival), max(last, e.lastArrival)
	e.lastArrival = last
	for at := first + slowFrameInterval; at < last; at += slowFrameInterval {
		w.after(at-w.now, func() { e.other.process.step(core.Receiving{Link: e.other.id}) })
	}
	w.after(last-w.now, func() { w.deliver(e.other, s, last-first) })
}

func (w *world) deliver(e *end, s segment, took time.Duration) {
	switch {
	case e.closed:
	case e.process.stopped:
		w.close(e) // It stopped as the connection opened.
	case s.event != nil:
		e.process.step(s.event)
	default:
		for _, frame := range s.frames {
			e.process.step(core.Received{Link: e.id, Frame: frame, Took: took})
		}
	}
}

// setCuts changes the network. What can now cross does so once TCP sends it again.
func (w *world) setCuts(cuts []cut) {
	w.cuts = cuts
	stalled := w.stalled
	w.stalled = nil
	for _, e := range stalled {
		w.after(w.between(0, 2*time.Second), func() {
			unsent := e.unsent
			e.unsent = nil
			for _, s := range unsent {
				w.send(e, s)
			}
		})
	}
	w.reviewPools()
}

// frameSize is the size of a frame on the wire, with its length.
func frameSize(frame *peerv1.Frame) int { return protowire.SizeBytes(proto.Size(frame)) }
