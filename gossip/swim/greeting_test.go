package swim

import (
	"testing"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func FuzzOpeningThatIsTakenMeansTheSameWhenWrittenAgain(f *testing.F) {
	for _, seed := range []string{"probe eu 00000000000000ff@127.0.0.1:7420", "knock eu ffffffffffffffff@[::1]:1", "join eu @", "join  1", ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		purpose, start, err := parseOpening(message)
		if err != nil {
			return
		}
		written := purpose + " eu " + fullName(&peerv1.Node{Start: start, Address: "node:1"})
		if samePurpose, sameStart, err := parseOpening([]byte(written)); err != nil || samePurpose != purpose || sameStart != start {
			t.Errorf("%q was read as %q, %x, %v", written, samePurpose, sameStart, err)
		}
	})
}
