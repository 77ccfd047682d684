package transport

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const testFrameSize = 256

func readFrames(data []byte) (frames []*peerv1.Frame, _ error) {
	r := &FrameReader{in: bufio.NewReaderSize(bytes.NewReader(data), frameBuffer), maxSize: testFrameSize}
	for {
		frame, _, err := r.Read()
		if err != nil {
			return frames, err
		}
		frames = append(frames, frame)
	}
}

func encode(tb testing.TB, frames ...*peerv1.Frame) []byte {
	var data bytes.Buffer
	if err := WriteFrames(&data, frames); err != nil {
		tb.Fatal(err)
	}
	return data.Bytes()
}

func referral(size int) *peerv1.Frame {
	return &peerv1.Frame{Kind: &peerv1.Frame_Referral{Referral: strings.Repeat("a", size)}}
}

// A bad frame has its sender banned, which a broken connection must not.
func TestFrameThatIsCutShortIsNotABadFrame(t *testing.T) {
	t.Parallel()
	whole := encode(t, referral(200))
	for length := range whole {
		if frames, err := readFrames(whole[:length]); len(frames) > 0 || errors.Is(err, ErrBadFrame) {
			t.Errorf("the first %d bytes gave %d frames and %v", length, len(frames), err)
		}
	}
	for name, data := range map[string][]byte{"too large": encode(t, referral(testFrameSize))[:2], "undecodable": {1, 0xff}} {
		if _, err := readFrames(data); !errors.Is(err, ErrBadFrame) {
			t.Errorf("a frame that is %s gave %v", name, err)
		}
	}
}

func FuzzFramesThatAreReadCanBeWrittenAndReadAgain(f *testing.F) {
	f.Add(encode(f, referral(1), new(peerv1.Frame), referral(200)))
	f.Add(encode(f, &peerv1.Frame{Kind: &peerv1.Frame_Hello{Hello: &peerv1.Hello{Id: "shop/1", Start: 1}}}, referral(testFrameSize)))
	f.Add(bytes.Repeat([]byte{0xff}, 11))
	f.Fuzz(func(t *testing.T, data []byte) {
		frames, err := readFrames(data)
		if !errors.Is(err, ErrBadFrame) && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("neither a bad frame nor the end: %v", err)
		}
		again, _ := readFrames(encode(t, frames...))
		if !slices.EqualFunc(frames, again, func(a, b *peerv1.Frame) bool { return proto.Equal(a, b) }) {
			t.Errorf("%v came back as %v", frames, again)
		}
	})
}
