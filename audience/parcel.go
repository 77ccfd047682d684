package audience

import (
	"crypto/ecdh"
	"crypto/hpke"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// GrantKeySize is that of a [Recipient]'s public key.
const GrantKeySize = 32

// A Recipient is the private key with which one node unwraps what is granted to it.
type Recipient struct{ key hpke.PrivateKey }

// NewRecipient draws one.
func NewRecipient() *Recipient {
	key, _ := hpke.DHKEM(ecdh.X25519()).GenerateKey() // Drawing cannot fail.
	return &Recipient{key}
}

// GrantKey is the public half.
func (r *Recipient) GrantKey() []byte { return r.key.PublicKey().Bytes() }

// A Sender is who wraps keys, and what it knows. What is wrapped as one sender does not unwrap as another.
type Sender struct {
	Namespace string
	Bars      Bars
}

func (s Sender) info() []byte {
	return slices.Concat([]byte("a2a-node grant v1\x00"), s.Bars[:], []byte(s.Namespace))
}

// Wrap seals keys to a grant key.
func (s Sender) Wrap(keys []*Key, grantKey []byte) ([]byte, error) {
	public, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(grantKey)
	if err != nil {
		return nil, err
	}
	ring := encodeKeys(keys, func(key *Key, into *peerv1.Keyring_Key) { into.Current = key.bars == s.Bars })
	return hpke.Seal(public, hpke.HKDFSHA256(), hpke.AES256GCM(), s.info(), ring)
}

// Unwrap returns the keys of the audiences that have both the sender and the namespace own. Any other key
// may be known to an outsider.
func (r *Recipient) Unwrap(wrapped []byte, from Sender, own string) ([]*Key, error) {
	ring, err := hpke.Open(r.key, hpke.HKDFSHA256(), hpke.AES256GCM(), from.info(), wrapped)
	if err != nil {
		return nil, err
	}
	keys, err := decodeKeys(ring, func(key *peerv1.Keyring_Key, into *Key) {
		if into.from = from.Namespace; key.GetCurrent() {
			into.bars = from.Bars
		}
	})
	return slices.DeleteFunc(keys, func(key *Key) bool { return !key.Audience.Has(from.Namespace) || !key.Audience.Has(own) }), err
}
