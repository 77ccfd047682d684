package signing

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// recordPrefix keeps a record's signature from passing for any other that the
// key makes. What a card's signature covers has no space or NUL, and what a TLS
// handshake's covers starts with spaces.
const recordPrefix = "a2a-node record v1\x00"

func recordMessage(payload []byte) io.Reader {
	return io.MultiReader(strings.NewReader(recordPrefix), bytes.NewReader(payload))
}

// SignRecord signs the exact bytes of a record. Equal payloads get equal
// signatures, of 64 bytes.
func (c *Credential) SignRecord(payload []byte) ([]byte, error) {
	sig, err := sign(c.signer, recordMessage(payload))
	if err != nil {
		return nil, fmt.Errorf("cannot sign the record: %w", err)
	}
	return sig, nil
}

// VerifyRecord returns an error unless this identity's key made signature over
// payload, with [Credential.SignRecord].
func (id *Identity) VerifyRecord(payload, signature []byte) error {
	if err := verify(id.verifier, recordMessage(payload), signature); err != nil {
		return fmt.Errorf("the record is not from %s: %w", id, err)
	}
	return nil
}
