package tokenproof

import (
	"bytes"
	"encoding/hex"
	"net"
	"testing"
)

// The expected value was worked out from the text of token.proto, with Python's hashlib.
func TestProofHoldsForOneChallengeOnOneConnection(t *testing.T) {
	salt, challenge := bytes.Repeat([]byte("s"), NonceSize), bytes.Repeat([]byte("c"), NonceSize)
	port := func(n int) net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: n} }
	key, err := NewKey("token", salt)
	if err != nil {
		t.Fatal(err)
	}
	proof := key.Prove(challenge, port(50000), port(7421))
	if got := hex.EncodeToString(proof); got != "634e59231bdfa176b1b53bf71e919a37caee22a814c3e75ac68174929547454a" {
		t.Errorf("the proof is %s", got)
	}
	for name, holds := range map[string]bool{
		"another challenge": key.Verify(proof, NewNonce(), port(50000), port(7421)),
		"another client":    key.Verify(proof, challenge, port(50001), port(7421)),
		"another listener":  key.Verify(proof, challenge, port(50000), port(7431)),
		"swapped ends":      key.Verify(proof, challenge, port(7421), port(50000)),
		"no proof":          key.Verify(nil, challenge, port(50000), port(7421)),
	} {
		if holds {
			t.Errorf("the check passes with %s", name)
		}
	}
}
