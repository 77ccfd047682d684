package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
)

// maxRevocationFileSize is many times what --out writes.
const maxRevocationFileSize = 64 << 10

// writeRevocation writes the body of POST /v1/revocations. It never overwrites,
// since the path might be a key's.
func writeRevocation(path string, signed *peerv1.SignedRecord) error {
	body, err := rpc.JSON(&a2anodev1.RevokeRequest{Revocation: signed})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write the revocation: %w\n  name a new file with --out", err)
	}
	_, err = file.Write(append(body, '\n'))
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("cannot write the revocation: %w", errors.Join(err, os.Remove(path)))
	}
	return nil
}

func readRevocation(path string) (*peerv1.SignedRecord, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the revocation: %w", err)
	}
	defer file.Close()
	body, err := io.ReadAll(io.LimitReader(file, maxRevocationFileSize))
	if err != nil {
		return nil, fmt.Errorf("cannot read the revocation: %w", err)
	}
	var request a2anodev1.RevokeRequest
	// The parser's error would quote the file, which by a slip may be a key.
	if rpc.ParseJSON(body, &request) != nil || request.GetRevocation() == nil {
		return nil, fmt.Errorf("%s is not a revocation, or is damaged\n  make one with: a2a-node revoke --credential FILE --out NEW-FILE", path)
	}
	return request.GetRevocation(), nil
}
