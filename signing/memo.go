package signing

import (
	"bytes"
	"crypto/sha256"
	"io"
	"sync"

	"github.com/sigstore/sigstore/pkg/signature"
)

// A Memo lets the nodes of one simulation verify each chain and signature once
// between them. It remembers only what held, and never forgets, so it is not for a
// node that runs for long. The zero value is empty, and nil remembers nothing.
type Memo struct {
	identities sync.Map // memoKey to *Identity
}

// A memoKey names a chain under a root, or a signature on a message.
type memoKey struct {
	proof   string
	subject [sha256.Size]byte
}

// Attach has the fleet of a credential that is not yet in use consult m.
func (m *Memo) Attach(c *Credential) { c.fleet.memo = m }

// identify returns what verify does, or did for the same fleet and chain.
func (m *Memo) identify(f *Fleet, chain []byte, verify func() (*Identity, error)) (*Identity, error) {
	if m == nil {
		return verify()
	}
	key := memoKey{f.id, sha256.Sum256(chain)}
	if id, ok := m.identities.Load(key); ok {
		return id.(*Identity), nil
	}
	id, err := verify()
	if err == nil {
		id.verifier = &memoVerifier{Verifier: id.verifier}
		m.identities.Store(key, id)
	}
	return id, err
}

// A memoVerifier remembers which of one key's signatures held.
type memoVerifier struct {
	signature.Verifier
	held sync.Map // the set of memoKey
}

func (v *memoVerifier) VerifySignature(sig, message io.Reader, opts ...signature.VerifyOption) error {
	proof, err := io.ReadAll(sig)
	if err != nil {
		return err
	}
	subject, err := io.ReadAll(message)
	if err != nil {
		return err
	}
	key := memoKey{string(proof), sha256.Sum256(subject)}
	if _, ok := v.held.Load(key); ok {
		return nil
	}
	if err := v.Verifier.VerifySignature(bytes.NewReader(proof), bytes.NewReader(subject), opts...); err != nil {
		return err
	}
	v.held.Store(key, struct{}{})
	return nil
}
