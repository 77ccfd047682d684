package transport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const (
	// frameBuffer is small, since TLS holds a whole record beneath it.
	frameBuffer = 64
	// slowFrameInterval is how often a frame that is still arriving is reported.
	slowFrameInterval = 500 * time.Millisecond
)

// ErrBadFrame is a frame that is too large or cannot be decoded.
var ErrBadFrame = errors.New("it sent a frame that is too large or cannot be decoded")

// A FrameReader reads frames, each after its length as a varint.
type FrameReader struct {
	in      *bufio.Reader
	maxSize int64
	// began is when the first bytes of this frame came, and reported when onSlow last ran.
	began, reported time.Time
	onSlow          func()
}

// NewFrameReader calls onSlow now and then while a frame is arriving, so that a large one on a
// slow path is not taken for silence.
func NewFrameReader(c *Conn, maxSize int64, onSlow func()) *FrameReader {
	r := &FrameReader{in: bufio.NewReaderSize(c, frameBuffer), maxSize: maxSize, onSlow: onSlow}
	c.raw.onBytes = r.noteBytes
	return r
}

func (r *FrameReader) noteBytes() {
	if now := time.Now(); r.began.IsZero() {
		r.began, r.reported = now, now
	} else if now.Sub(r.reported) >= slowFrameInterval {
		r.reported = now
		r.onSlow()
	}
}

// Read returns the next frame, and the time from its first bytes to its last.
func (r *FrameReader) Read() (frame *peerv1.Frame, took time.Duration, err error) {
	frame, r.began = new(peerv1.Frame), time.Time{}
	err = protodelim.UnmarshalOptions{MaxSize: r.maxSize}.UnmarshalFrom(r.in, frame)
	if _, tooLarge := errors.AsType[*protodelim.SizeTooLargeError](err); tooLarge || errors.Is(err, proto.Error) {
		return nil, 0, fmt.Errorf("%w: %w", ErrBadFrame, err)
	} else if err != nil {
		return nil, 0, fmt.Errorf("that node ended the connection: %w", err)
	}
	if !r.began.IsZero() {
		took = time.Since(r.began)
	}
	return frame, took, nil
}

// WriteFrames makes one write, so that small frames are one packet.
func WriteFrames(w io.Writer, frames []*peerv1.Frame) (err error) {
	var data []byte
	for _, frame := range frames {
		size := proto.Size(frame)
		data = protowire.AppendVarint(slices.Grow(data, protowire.SizeBytes(size)), uint64(size))
		if data, err = (proto.MarshalOptions{}).MarshalAppend(data, frame); err != nil {
			return err
		}
	}
	_, err = w.Write(data)
	return err
}
