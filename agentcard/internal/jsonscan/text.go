package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8 without a byte order mark. The result may be
// data itself.
func Decode(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("{")) {
		return data, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("cannot decode the text: %w; save it as UTF-8", err)
	}
	return text, nil
}

// An Error is a fault at a byte offset. WithLine words it for people.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// WithLine puts the line in front of a Error whose offset counts from
// text[base]. Other errors, and nil, pass through.
func WithLine(err error, text []byte, base int) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	before := text[:min(base+fault.Offset, len(text))]
	breaks := bytes.Count(before, []byte("\n")) + bytes.Count(before, []byte("\r")) - bytes.Count(before, []byte("\r\n"))
	return fmt.Errorf("line %d: %s", breaks+1, fault.Message)
}

// explain turns the JSON decoder's error into a cause and a fix.
func explain(err error, text []byte) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New(`it is empty; a card is a JSON object with a "name" and an endpoint`)
	case !ok:
		return err
	}
	offset := min(int(syntax.ByteOffset), len(text))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return &Error{offset, fmt.Sprintf("duplicate key %.80q; clients disagree on which one counts, so remove one", syntax.JSONPointer.LastToken())}
	}
	return &Error{offset, "not valid JSON: " + syntaxCause(syntax.Err, text, offset)}
}

func syntaxCause(err error, text []byte, offset int) string {
	r, size := utf8.DecodeRune(text[offset:])
	next := bytes.TrimSpace(text[offset+size:])
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "it ends too early; close every bracket and quote, or check that the file is whole"
	case bytes.IndexByte(text, 0) >= 0:
		return "it has NUL bytes, as UTF-16 without a byte order mark does; save it as UTF-8"
	case r == utf8.RuneError && size == 1:
		return "the text is not UTF-8; save it as UTF-8"
	case r == ',' && len(next) > 0 && (next[0] == '}' || next[0] == ']'),
		(r == '}' || r == ']') && bytes.HasSuffix(bytes.TrimSpace(text[:offset]), []byte(",")):
		return "a trailing comma; remove it"
	case r == '/' || r == '#':
		return "a comment; remove it"
	case strings.ContainsRune("'‘’“”", r):
		return fmt.Sprintf(`the quote mark %c; use "`, r)
	case r == '`':
		return "a Markdown code fence; remove it"
	case r == '<':
		return "it looks like HTML or XML; check that the file or URL is the card's"
	}
	return fmt.Sprintf("%v; correct it there", err)
}
