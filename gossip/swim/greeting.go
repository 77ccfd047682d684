package swim

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/gossip/transport"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

const protocolName = "a2a-pool/1"

// A connection opens with a message from each side. The dialler's is "PURPOSE REGION NAME", and
// the answer is a name. Each name is a start, in hex, and an address, with "@" between them.
// Protocol 0 has other purposes for its pool of the whole region, which are turned away.
const (
	packetPurpose   = "probe"
	streamPurpose   = "join"
	dialBackPurpose = "knock"
)

// A callee is the node that a connection must lead to.
type callee interface {
	GetStart() uint64
	GetAddress() string
}

func fullName(node callee) string { return fmt.Sprintf("%016x@%s", node.GetStart(), node.GetAddress()) }

// parseOpening returns the purpose of a dialler's message, and its sender's start.
func parseOpening(message []byte) (purpose string, start uint64, err error) {
	fields := strings.Fields(string(message))
	if len(fields) != 3 {
		return "", 0, errors.New("its opening is malformed")
	}
	hex, _, _ := strings.Cut(fields[2], "@")
	start, err = strconv.ParseUint(hex, 16, 64)
	return fields[0], start, err
}

// DialBack checks that a peer's advertised address leads to that peer.
func (p *Pool) DialBack(ctx context.Context, peer *peerv1.Hello) error {
	c, err := p.open(ctx, peer, dialBackPurpose)
	if err != nil {
		return err
	}
	return c.Close()
}

// open dials a node, and makes sure that it is that node who answers.
func (p *Pool) open(ctx context.Context, node callee, purpose string) (net.Conn, error) {
	c, err := p.protocol.Dial(ctx, node.GetAddress())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	_ = c.SetDeadline(time.Now().Add(transport.HandshakeTimeout))
	var answer []byte
	if err = writeMessage(c, []byte(purpose+" "+p.cfg.Self.GetRegion()+" "+fullName(p.cfg.Self))); err == nil {
		answer, err = readMessage(c)
	}
	if err == nil && string(answer) != fullName(node) {
		err = errors.New("another node answers there")
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	_ = c.SetDeadline(time.Time{})
	return c, nil
}

func (p *Pool) accept(c *transport.Conn) {
	purpose, start, err := p.answerOpening(c)
	switch m := p.member(nameOf(start)); {
	case err != nil || m == nil || c.Peer.Namespace != record.NamespaceOf(m.GetId()):
	case purpose == packetPurpose:
		p.acceptRoute(m, c)
	case purpose == streamPurpose && p.acceptStream(m, c):
		return
	}
	_ = c.Close()
}

func (p *Pool) answerOpening(c net.Conn) (purpose string, start uint64, err error) {
	_ = c.SetDeadline(time.Now().Add(transport.HandshakeTimeout))
	opening, err := readMessage(c)
	if err == nil {
		purpose, start, err = parseOpening(opening)
	}
	if err == nil {
		err = writeMessage(c, []byte(fullName(p.cfg.Self)))
	}
	_ = c.SetDeadline(time.Time{})
	return purpose, start, err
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
