package audience

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"time"
)

// A KeyID names a key, and says nothing of it.
type KeyID [16]byte

// A Ref is how sealed data names its key.
type Ref struct {
	ID       KeyID
	Audience Audience
}

// Bars is a hash of what a node knows to be revoked, retired or blocked. The zero value is no node's.
type Bars [16]byte

// A Key seals and opens for one audience. It never changes.
type Key struct {
	Ref
	secret []byte
	madeAt time.Time
	// bars is what its maker knew, or zero if that is not known here.
	bars Bars
	// from is the namespace that granted it, or empty if it was made here.
	from string
}

// NewKey draws a key, which is to be kept from all that bars covers.
func NewKey(audience Audience, bars Bars, now time.Time) *Key {
	secret := make([]byte, secretSize)
	_, _ = rand.Read(secret) // It cannot fail.
	return keyOf(audience, secret, time.Unix(now.Unix(), 0), bars)
}

func keyOf(audience Audience, secret []byte, madeAt time.Time, bars Bars) *Key {
	k := &Key{Ref: Ref{Audience: audience}, secret: secret, madeAt: madeAt, bars: bars}
	k.ID = KeyID(k.derive("id", len(k.ID)))
	return k
}

func (k *Key) derive(use string, size int) []byte {
	derived, _ := hkdf.Key(sha256.New, k.secret, nil, "a2a-node audience v1\x00"+use+"\x00"+string(k.Audience), size) // The size is small.
	return derived
}

// isCurrent reports whether it may seal new cards on a node that knows bars.
func (k *Key) isCurrent(bars Bars, now time.Time) bool {
	age := now.Sub(k.madeAt)
	return k.bars == bars && -maxKeyLead <= age && age < KeyLife
}

// A Purpose keeps what was sealed as one thing from being opened as another.
type Purpose string

// The things that are sealed.
const (
	Card     Purpose = "card"
	Header   Purpose = "header"
	Question Purpose = "question"
	Handle   Purpose = "handle"
)

// Seal encrypts data that is about an agent of a namespace.
func (k *Key) Seal(purpose Purpose, namespace string, data []byte) []byte {
	return k.aead(purpose).Seal(nil, nil, data, []byte(namespace))
}

var errWrongKey = errors.New("it was not sealed with the key that it names")

// Open undoes [Key.Seal].
func (k *Key) Open(purpose Purpose, namespace string, sealed []byte) ([]byte, error) {
	data, err := k.aead(purpose).Open(nil, nil, sealed, []byte(namespace))
	if err != nil {
		return nil, errWrongKey
	}
	return data, nil
}

func (k *Key) aead(purpose Purpose) cipher.AEAD {
	block, _ := aes.NewCipher(k.derive(string(purpose), secretSize)) // The size is AES-256's.
	aead, _ := cipher.NewGCMWithRandomNonce(block)                   // The block is AES.
	return aead
}
