package grpcapi

import "encoding/binary"

// Preface opens every HTTP/2 connection (RFC 9113, section 3.4).
const Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

// What a countingConn needs to know of HTTP/2's frames (RFC 9113, sections 4.1 and 6).
const (
	frameHeaderSize = 9

	dataFrame, headersFrame, resetFrame, continuationFrame = 0x0, 0x1, 0x3, 0x9
	endStreamFlag, endHeadersFlag                          = 0x1, 0x4

	// gracefulGoAway is a GOAWAY frame with no error and the highest stream id, so
	// that calls already on their way are still answered (section 6.8).
	gracefulGoAway = "\x00\x00\x08\x07\x00\x00\x00\x00\x00" + "\x7f\xff\xff\xff" + "\x00\x00\x00\x00"
)

// A frame is the header of an HTTP/2 frame.
type frame [frameHeaderSize]byte

func (f *frame) length() int      { return int(binary.BigEndian.Uint32(f[:]) >> 8) }
func (f *frame) kind() byte       { return f[3] }
func (f *frame) endsStream() bool { return f[4]&endStreamFlag != 0 }
func (f *frame) stream() uint32   { return binary.BigEndian.Uint32(f[5:]) &^ (1 << 31) }

// A frameScanner finds the frames in one direction of a connection, however its
// bytes are cut. It neither keeps nor checks a payload.
type frameScanner struct {
	header frame
	// seen counts the bytes of the current frame. It starts below zero to skip a preface.
	seen int
}

// betweenFrames reports whether a frame of any kind may follow what was scanned.
func (s *frameScanner) betweenFrames() bool {
	last := &s.header
	inHeaders := (last.kind() == headersFrame || last.kind() == continuationFrame) && last[4]&endHeadersFlag == 0
	return s.seen == 0 && !inHeaders
}

// scan visits each frame whose last byte is in data.
func (s *frameScanner) scan(data []byte, visit func(*frame)) {
	for len(data) > 0 {
		var n int
		switch {
		case s.seen < 0:
			n = min(len(data), -s.seen)
		case s.seen < frameHeaderSize:
			n = copy(s.header[s.seen:], data)
		default:
			n = min(len(data), frameHeaderSize+s.header.length()-s.seen)
		}
		data, s.seen = data[n:], s.seen+n
		if s.seen == frameHeaderSize+s.header.length() {
			s.seen = 0
			visit(&s.header)
		}
	}
}
