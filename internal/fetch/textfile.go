package fetch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A textFile is a small file that the user may change while it is in use.
type textFile struct {
	path   string // empty for none
	loaded bool
	text   string // as of the last load that succeeded
	isPipe bool   // so it can be read only once
}

// load calls use with the file's text, unless that has not changed.
func (f *textFile) load(use func(text string) error) error {
	if f.path == "" || f.loaded && f.isPipe {
		return nil
	}
	text, err := f.read()
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err // The caller names the file.
	}
	if err != nil || f.loaded && text == f.text {
		return err
	}
	if err := use(text); err != nil {
		return err
	}
	f.loaded, f.text = true, text
	return nil
}

func (f *textFile) read() (string, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	f.isPipe = info.Mode()&fs.ModeNamedPipe != 0
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		return "", fmt.Errorf("it is over %d MiB; name the right file", maxFileSize>>20)
	}
	return string(text), err
}

// trimmedLines splits text at any kind of line end, and trims each line.
func trimmedLines(text string) []string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}
