package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	"github.com/a2a-node/a2a-node/record"
)

// writeSigned never overwrites, since the path might be a key's.
func writeSigned(path, what string, unverified *record.Unverified) error {
	body, err := fleetfolder.Encode(unverified)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write the %s: %w\n  name a new file with --out", what, err)
	}
	_, err = file.Write(body)
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("cannot write the %s: %w", what, errors.Join(err, os.Remove(path)))
	}
	return nil
}
