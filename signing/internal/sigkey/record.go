package sigkey

import (
	"bytes"
	"io"
)

// recordPrefix keeps a record's signature from passing for any other that the
// key makes. What a card's signature covers has no space or NUL, and what a TLS
// handshake's covers starts with spaces.
const recordPrefix = "a2a-node record v1\x00"

// RecordMessage returns what a record's signature covers.
func RecordMessage(payload []byte) io.Reader {
	return bytes.NewReader(append([]byte(recordPrefix), payload...))
}
