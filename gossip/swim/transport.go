package swim

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"
)

// placeholderAddress is what memberlist is told of every member. The transport dials by name.
const placeholderAddress = "127.0.0.1:1"

var errNoMember = errors.New("only a member of the pool is reached, and by its name")

// poolTransport carries memberlist's packets and streams over the peer port.
type poolTransport struct{ *Pool }

var _ memberlist.NodeAwareTransport = poolTransport{}

// WriteToAddress never fails: on an error memberlist abandons the probe, and a dead member would
// stay alive.
func (t poolTransport) WriteToAddress(packet []byte, to memberlist.Address) (time.Time, error) {
	t.send(to.Name, packet)
	return time.Now(), nil
}

func (t poolTransport) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	m := t.member(to.Name)
	if m == nil {
		return nil, errNoMember
	}
	ctx, cancel := context.WithTimeout(m.ctx, timeout)
	defer cancel()
	return t.open(ctx, m, streamPurpose)
}

// acceptStream reports whether memberlist has taken the connection.
func (p *Pool) acceptStream(m *member, c net.Conn) (taken bool) {
	select {
	case p.streams <- c:
		return true
	case <-m.ctx.Done():
		return false
	}
}

func (poolTransport) WriteTo([]byte, string) (time.Time, error) { return time.Time{}, errNoMember }

func (poolTransport) DialTimeout(string, time.Duration) (net.Conn, error) { return nil, errNoMember }

func (poolTransport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	address := netip.MustParseAddrPort(placeholderAddress)
	return address.Addr().AsSlice(), int(address.Port()), nil
}

func (t poolTransport) PacketCh() <-chan *memberlist.Packet { return t.packets }

func (t poolTransport) StreamCh() <-chan net.Conn { return t.streams }

func (poolTransport) Shutdown() error { return nil }
