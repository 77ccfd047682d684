package gossip

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
)

// placeholderAddress is what memberlist is told of every member. The transport
// dials by the member's name.
const placeholderAddress = "127.0.0.1:1"

// A pool connection opens with a message from each side. The dialler's is
// "PURPOSE REGION NAME", and the answer is a name.
const (
	packetPurpose   = "packets"
	streamPurpose   = "stream"
	dialBackPurpose = "knock"
)

// A poolTransport carries memberlist's packets and streams over the peer port.
type poolTransport struct {
	port         *port
	name, region string
	// serving is set once memberlist reads the two channels.
	serving atomic.Bool
	packets chan *memberlist.Packet
	streams chan net.Conn

	// ctx and tasks are Run's: memberlist's interface has no place for them.
	ctx   context.Context
	tasks *sync.WaitGroup

	mu     sync.Mutex
	routes map[string]*packetRoute // by member name; nil after Shutdown
}

var _ memberlist.NodeAwareTransport = (*poolTransport)(nil)

func newPoolTransport(port *port, name, region string) *poolTransport {
	return &poolTransport{
		port: port, name: name, region: region, routes: make(map[string]*packetRoute),
		packets: make(chan *memberlist.Packet), streams: make(chan net.Conn),
	}
}

func (t *poolTransport) listen(ctx context.Context, tasks *sync.WaitGroup) {
	t.ctx, t.tasks = ctx, tasks
	t.port.serve(poolProtocol, tasks, t.accept)
}

func (t *poolTransport) accept(c *conn) {
	_ = c.SetDeadline(time.Now().Add(handshakeTimeout))
	opening, err := readMessage(c)
	fields := strings.Fields(string(opening))
	if err != nil || len(fields) != 3 || writeMessage(c, []byte(t.name)) != nil || fields[1] != t.region || !t.serving.Load() {
		_ = c.Close()
		return
	}
	_ = c.SetDeadline(time.Time{})
	switch fields[0] {
	case packetPurpose:
		t.acceptRoute(fields[2], c)
		return
	case streamPurpose:
		select {
		case t.streams <- c:
			return
		case <-t.ctx.Done():
		}
	}
	_ = c.Close()
}

// open dials a member, and makes sure that it is that member who answers.
func (t *poolTransport) open(ctx context.Context, name, purpose string) (net.Conn, error) {
	_, address, err := parseMemberName(name)
	if err != nil {
		return nil, err
	}
	c, err := t.port.dial(ctx, address, poolProtocol)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	_ = c.SetDeadline(time.Now().Add(handshakeTimeout))
	var answer []byte
	if err = writeMessage(c, []byte(purpose+" "+t.region+" "+t.name)); err == nil {
		answer, err = readMessage(c)
	}
	if err == nil && string(answer) != name {
		err = errors.New("another node answers there")
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	_ = c.SetDeadline(time.Time{})
	return c, nil
}

func (t *poolTransport) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(t.ctx, timeout)
	defer cancel()
	return t.open(ctx, to.Name, streamPurpose)
}

var errNoName = errors.New("a member is reached by its name")

func (t *poolTransport) WriteTo([]byte, string) (time.Time, error) { return time.Time{}, errNoName }

func (t *poolTransport) DialTimeout(string, time.Duration) (net.Conn, error) { return nil, errNoName }

func (t *poolTransport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	address := netip.MustParseAddrPort(placeholderAddress)
	return address.Addr().AsSlice(), int(address.Port()), nil
}

func (t *poolTransport) PacketCh() <-chan *memberlist.Packet { return t.packets }

func (t *poolTransport) StreamCh() <-chan net.Conn { return t.streams }

func (t *poolTransport) Shutdown() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.routes = nil
	return nil
}

// A message is two bytes of length and then that many.
func writeMessage(w io.Writer, message []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(message))), message...))
	return err
}

func readMessage(r io.Reader) ([]byte, error) {
	var length [2]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	message := make([]byte, binary.BigEndian.Uint16(length[:]))
	_, err := io.ReadFull(r, message)
	return message, err
}
