package signing

import (
	"bytes"
	"crypto"
	"fmt"
	"io"

	"github.com/sigstore/sigstore/pkg/signature"
)

// recordPrefix keeps a record's signature from passing for any other that the
// key makes. What a card's signature covers has no space or NUL, and what a TLS
// handshake's covers starts with spaces.
const recordPrefix = "a2a-node record v1\x00"

func recordMessage(payload []byte) io.Reader {
	return bytes.NewReader(append([]byte(recordPrefix), payload...))
}

// SignRecord signs the exact bytes of a record. Equal payloads get equal
// signatures.
func (c *Credential) SignRecord(payload []byte) ([]byte, error) {
	sig, err := sign(c.signer, recordMessage(payload))
	if err != nil {
		return nil, fmt.Errorf("cannot sign the record: %w", err)
	}
	return sig, nil
}

// VerifyRecord returns an error unless this identity's key made sig over
// payload, with [Credential.SignRecord].
func (id *Identity) VerifyRecord(payload, sig []byte) error {
	if err := verify(id.verifier, recordMessage(payload), sig); err != nil {
		return fmt.Errorf("the record is not from %s: %w", id, err)
	}
	return nil
}

// SignRecord signs a record as the fleet's root.
func (a *Authority) SignRecord(payload []byte) ([]byte, error) {
	sig, err := sign(a.signer, recordMessage(payload))
	if err != nil {
		return nil, fmt.Errorf("cannot sign with the root key: %w", err)
	}
	return sig, nil
}

// VerifyRecord returns an error unless the fleet's root made sig over payload,
// with [Authority.SignRecord].
func (f *Fleet) VerifyRecord(payload, sig []byte) error {
	verifier, err := signature.LoadVerifier(f.root.PublicKey, crypto.SHA256)
	if err == nil {
		err = verify(verifier, recordMessage(payload), sig)
	}
	if err != nil {
		return fmt.Errorf("the root of fleet %q did not sign it: %w", f.name, err)
	}
	return nil
}
