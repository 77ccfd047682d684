package fleetfolder

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

const (
	format = "1"
	// maxFileSize has room for the largest record.
	maxFileSize = 512 << 10
)

// A file is the body of POST /v1/revocations, /v1/ledger, /v1/root or /v1/partners. Nodes refuse a
// body with a member that they do not know, so format 1 is written as no "format".
type file struct {
	Revocation *signed `json:"revocation,omitzero"`
	Charter    *signed `json:"charter,omitzero"`
	Root       *signed `json:"root,omitzero"`
	Partner    *signed `json:"partner,omitzero"`
}

type signed struct {
	Record    []byte `json:"record"`
	Signature []byte `json:"signature"`
}

// Encode returns the file of a revocation, a charter, or a change of root or of a partner.
func Encode(claim *record.Unverified) ([]byte, error) {
	rec := &signed{claim.Signed.GetRecord(), claim.Signed.GetSignature()}
	f := file{Revocation: rec}
	switch {
	case claim.GetCharter() != nil:
		f = file{Charter: rec}
	case claim.GetRoot() != nil:
		f = file{Root: rec}
	case claim.GetPartner() != nil:
		f = file{Partner: rec}
	}
	text, err := json.Marshal(f)
	return append(text, '\n'), err
}

// ReadRevocation reads a revocation's file. It does not check the signature.
func ReadRevocation(path string) (*record.Unverified, error) {
	return readFile(path, "revocation", peerv1.Kind_KIND_REVOCATION)
}

func readCharter(path string) (*record.Unverified, error) {
	return readFile(path, "charter", peerv1.Kind_KIND_CHARTER)
}

// errMalformed stands in for a parser's error, which would quote the file. By a
// slip that may be a key.
var errMalformed = errors.New("malformed")

func readFile(path, what string, kind peerv1.Kind) (*record.Unverified, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s: %w", what, err)
	}
	defer source.Close()
	claim, err := decode(source)
	switch {
	case errors.Is(err, errMalformed), err == nil && claim.Key.Kind != kind:
		return nil, fmt.Errorf("%s is not a %s, or is damaged\n  restore it, or move it away and sign the %[2]s again", path, what)
	case err != nil:
		return nil, fmt.Errorf("cannot read the %s in %s: %w", what, path, err)
	}
	return claim, nil
}

func decode(r io.Reader) (*record.Unverified, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxFileSize), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	var version struct {
		Format jsontext.Value `json:"format"`
	}
	if json.Unmarshal(text, &version) == nil && version.Format != nil && string(version.Format) != format {
		return nil, fmt.Errorf("it has format %.20s, and this version reads format %s\n  run the version that wrote it", version.Format, format)
	}
	var f file
	if json.Unmarshal(text, &f) != nil {
		return nil, errMalformed
	}
	rec := cmp.Or(f.Revocation, f.Charter, f.Root, f.Partner, &signed{})
	claim, err := record.Parse(&peerv1.SignedRecord{Record: rec.Record, Signature: rec.Signature})
	if err != nil {
		return nil, errMalformed
	}
	return claim, nil
}
