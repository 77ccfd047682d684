package gossip

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A stream is either end of a link: frames, each after its length as a varint. A
// connection carries one link and TCP paces it, so nothing more is needed. One
// goroutine may send while another receives.
type stream struct {
	in  *bufio.Reader
	out io.Writer
}

func newStream(c io.ReadWriter) stream {
	return stream{in: bufio.NewReaderSize(c, streamBuffer), out: c}
}

// Send makes one write, so that a small frame is one packet.
func (s stream) Send(frame *peerv1.Frame) error {
	size := proto.Size(frame)
	length := protowire.AppendVarint(make([]byte, 0, protowire.SizeBytes(size)), uint64(size))
	data, err := proto.MarshalOptions{}.MarshalAppend(length, frame)
	if err != nil {
		return err
	}
	_, err = s.out.Write(data)
	return err
}

func (s stream) Recv() (*peerv1.Frame, error) {
	frame := new(peerv1.Frame)
	err := protodelim.UnmarshalOptions{MaxSize: maxFrameSize}.UnmarshalFrom(s.in, frame)
	if _, tooLarge := errors.AsType[*protodelim.SizeTooLargeError](err); tooLarge || errors.Is(err, proto.Error) {
		return nil, violation("it sent a frame that is too large or cannot be decoded: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("that node ended the connection: %w", err)
	}
	return frame, nil
}
