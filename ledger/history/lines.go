package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

type line struct {
	number int
	text   []byte
}

// A lineReader reads the lines that are not blank, however the file was saved.
type lineReader struct {
	scanner *bufio.Scanner
	number  int
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineSize)
	return &lineReader{scanner: scanner}
}

func (l *lineReader) next() (line, error) {
	for l.number++; l.scanner.Scan(); l.number++ {
		if text := bytes.TrimSpace(l.scanner.Bytes()); len(text) > 0 {
			return line{l.number, bytes.Clone(text)}, nil
		}
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, line{number: l.number}.blame(fmt.Errorf("it is over the limit of %d MiB", maxLineSize>>20))
	case err != nil:
		return line{}, err
	}
	return line{}, io.EOF
}

// rest yields the lines up to the end, or to an error.
func (l *lineReader) rest(yield func(line, error) bool) {
	for {
		next, err := l.next()
		if errors.Is(err, io.EOF) || !yield(next, err) || err != nil {
			return
		}
	}
}

// blame adds the line's number to an error, if there is one.
func (l line) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", l.number, err)
}
