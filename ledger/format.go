package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/a2a-node/a2a-node/internal/fault"
)

// The voter's folder, the history, Raft's log, its commands and its snapshots each
// name their format. What names none has format 1.
const (
	format     = "1"
	formatKey  = "format"
	formatFile = "format"
)

var errOtherFormat = errors.New("another format")

func checkFormat(what, has string) error {
	if has == "" || has == format {
		return nil
	}
	return fault.Errorf(errOtherFormat, "%s has format %.20q, and this version reads format %s\n  run the version that wrote it", what, has, format)
}

// checkMessageFormat is checkFormat for a field of a message, where zero is none.
func checkMessageFormat(what string, has uint32) error {
	return checkFormat(what, strconv.FormatUint(uint64(max(has, 1)), 10))
}

// prepareFolder makes a voter's folder, or checks that this version may use it.
func prepareFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(dir, formatFile)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if has := strings.Trim(string(text), "\x00 \t\r\n"); has != "" {
		return checkFormat(dir, has)
	}
	_ = os.WriteFile(path, []byte(format+"\n"), 0o600) // Without it the format is 1 too.
	return nil
}
