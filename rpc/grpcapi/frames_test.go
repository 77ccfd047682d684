package grpcapi

import (
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/rpc/limit"
)

func encodeFrame(kind, flags, stream byte, length int) []byte {
	header := []byte{byte(length >> 16), byte(length >> 8), byte(length), kind, flags, 0, 0, 0, stream}
	return append(header, make([]byte, length)...)
}

func FuzzFramesAreFoundHoweverBytesAreCut(f *testing.F) {
	f.Add(slices.Concat(encodeFrame(headersFrame, 0, 1, 3), encodeFrame(dataFrame, endStreamFlag, 1, 0), encodeFrame(dataFrame, 0, 3, 300)), uint8(4))
	f.Fuzz(func(t *testing.T, data []byte, cut uint8) {
		var got, want []frame
		for rest := data; len(rest) >= frameHeaderSize; {
			header := frame(rest)
			if len(rest) < frameHeaderSize+header.length() {
				break
			}
			want, rest = append(want, header), rest[frameHeaderSize+header.length():]
		}
		scanner := frameScanner{seen: -len(Preface)}
		for piece := range slices.Chunk(append([]byte(Preface), data...), int(cut)+1) {
			scanner.scan(piece, func(f *frame) { got = append(got, *f) })
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestRequestThatStopsShortOfItsLastByteLosesItsConnectionAndItsQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := net.Pipe()
		arrivals := limit.NewQuotas().Arrivals
		go func() { _, _ = io.Copy(io.Discard, newCountingConn(server, arrivals)) }()
		sent := slices.Concat([]byte(Preface),
			encodeFrame(headersFrame, 0, 1, 10), encodeFrame(dataFrame, 0, 1, limit.MaxSmallSize), encodeFrame(dataFrame, endStreamFlag, 1, 10))
		if _, err := client.Write(sent[:len(sent)-1]); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		if used := arrivals.Used(); used < limit.MaxSmallSize {
			t.Errorf("%d bytes are counted", used)
		}
		start := time.Now()
		_, err := client.Read(make([]byte, 1))
		if took, used := time.Since(start), arrivals.Used(); !errors.Is(err, io.EOF) || took != time.Minute || used != 0 {
			t.Errorf("got %v after %v, with %d bytes still counted", err, took, used)
		}
	})
}
