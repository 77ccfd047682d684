// Package tokenproof is the HMAC challenge and response by which a node shows a
// client that it holds a token, without either of them sending it.
//
// A proof covers the client's challenge and both addresses of one TCP connection.
// So it is worth nothing later, or on a connection that another process relays.
package tokenproof

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
)

const (
	// NonceSize is the length of a challenge and of a salt.
	NonceSize = 32
	// Any local process can ask for a proof, and a person may have chosen the
	// token, so testing a guess against a proof must be slow.
	iterations = 100_000
)

// NewNonce returns a new challenge or salt.
func NewNonce() []byte {
	nonce := make([]byte, NonceSize)
	rand.Read(nonce)
	return nonce
}

// A Key makes and checks the proofs of one token.
type Key struct{ secret []byte }

// NewKey derives a key, which takes some tens of milliseconds.
func NewKey(token string, salt []byte) (Key, error) {
	secret, err := pbkdf2.Key(sha256.New, token, salt, iterations, sha256.Size)
	return Key{secret}, err
}

// Prove answers a challenge that came over the connection from client to node.
func (k Key) Prove(challenge []byte, client, node net.Addr) []byte {
	mac := hmac.New(sha256.New, k.secret)
	fmt.Fprintf(mac, "a2a-node token proof 1 %s %s %x", client, node, challenge)
	return mac.Sum(nil)
}

// Verify reports whether proof is what [Key.Prove] gives.
func (k Key) Verify(proof, challenge []byte, client, node net.Addr) bool {
	return hmac.Equal(proof, k.Prove(challenge, client, node))
}
