// Package jsonscan walks the JSON text of a card without building a tree, and
// words its faults for the card's author.
package jsonscan

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MaxDepth bounds the nesting of a card as its author wrote it.
	MaxDepth = 64
	// MaxServedDepth allows for the wrappers that 1.0 puts around older fields.
	MaxServedDepth = MaxDepth + 4
)

// A Scanner walks JSON text without building anything. Beyond the syntax it
// refuses what two readers could take differently: duplicate keys, bad UTF-8
// and numbers out of range.
type Scanner struct {
	text     []byte
	dec      *jsontext.Decoder
	maxDepth int
}

// New returns a scanner that refuses nesting past maxDepth.
func New(text []byte, maxDepth int) *Scanner {
	// The decoder reads a bytes.Buffer in place.
	return &Scanner{text, jsontext.NewDecoder(bytes.NewBuffer(text)), maxDepth}
}

// NewLenient returns a scanner that allows duplicate keys and bad UTF-8, for checks
// that go on past them.
func NewLenient(text []byte) *Scanner { return &Scanner{text, LenientDecoder(text), MaxServedDepth} }

// LenientDecoder returns the decoder that [NewLenient] uses.
func LenientDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Peek returns the kind of the next token.
func (s *Scanner) Peek() jsontext.Kind { return s.dec.PeekKind() }

// Offset is where the last token or value ended.
func (s *Scanner) Offset() int { return int(s.dec.InputOffset()) }

// Errorf reports a fault at the token that comes next.
func (s *Scanner) Errorf(format string, args ...any) error {
	ahead := bytes.TrimLeft(s.text[s.Offset():], " \t\r\n:,")
	return &Error{len(s.text) - len(ahead), fmt.Sprintf(format, args...)}
}

// Raw returns the text of the next value, checked only for syntax.
func (s *Scanner) Raw() ([]byte, error) {
	value, err := s.dec.ReadValue()
	if err != nil {
		return nil, explain(err, s.text)
	}
	return s.text[s.Offset()-len(value) : s.Offset()], nil
}

// Token passes over the next token.
func (s *Scanner) Token() error {
	if _, err := s.dec.ReadToken(); err != nil {
		return explain(err, s.text)
	}
	return nil
}

// Container reads an object or an array, calling each until closer is next.
func (s *Scanner) Container(closer jsontext.Kind, each func() error) error {
	if s.dec.StackDepth() >= s.maxDepth {
		return s.Errorf("the card is nested over %d levels deep; flatten it", MaxDepth)
	}
	if err := s.Token(); err != nil {
		return err
	}
	for s.Peek() != closer {
		if err := each(); err != nil {
			return err
		}
	}
	return s.Token()
}

// Elements reads an array. each must read one value.
func (s *Scanner) Elements(each func() error) error { return s.Container(']', each) }

// Members reads an object. each gets a key, still quoted, and must read its value.
func (s *Scanner) Members(each func(quoted []byte) error) error {
	return s.Container('}', func() error {
		quoted, err := s.Raw()
		if err != nil {
			return err
		}
		return each(quoted)
	})
}

// Card reads the whole text as one object.
func (s *Scanner) Card(each func(quoted []byte) error) error {
	if s.Peek() != '{' {
		wrong := s.Errorf(`not a card; a card is one JSON object, such as {"name": "…", "url": "https://…"}`)
		if _, err := s.Raw(); err != nil {
			return err
		}
		return wrong
	}
	if err := s.Members(each); err != nil {
		return err
	}
	return s.End()
}

// End refuses anything but white space after the last value.
func (s *Scanner) End() error {
	if len(bytes.TrimLeft(s.text[s.Offset():], " \t\r\n")) > 0 {
		return s.Errorf("not valid JSON: text follows the last bracket; remove it, or put several cards in one array")
	}
	return nil
}

// Skip checks the next value and passes over it.
func (s *Scanner) Skip() error {
	switch s.Peek() {
	case '{':
		return s.Members(func([]byte) error { return s.Skip() })
	case '[':
		return s.Elements(s.Skip)
	case '0':
		literal, err := s.Raw()
		if err == nil && !fitsFloat(literal) {
			return &Error{s.Offset(), fmt.Sprintf("the number %.40s is out of the range that a signature can cover; write it as a string", literal)}
		}
		return err
	default:
		_, err := s.Raw()
		return err
	}
}

// Unquote returns the content of a string that a scanner has read.
func Unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	content, _ := jsontext.AppendUnquote(nil, quoted) // the scanner has validated it
	return content
}

// OffsetOf finds the value at a path of keys and indexes in valid JSON text.
func OffsetOf(text []byte, path []string) int {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	for _, step := range path {
		open, err := dec.ReadToken()
		inObject := open.Kind() == '{'
		for i := 0; err == nil; i++ {
			at := strconv.Itoa(i)
			if inObject {
				key, _ := dec.ReadToken() // an error recurs in SkipValue
				at = key.String()
			}
			if at == step {
				break
			}
			err = dec.SkipValue()
		}
	}
	return int(dec.InputOffset())
}

// fitsFloat reports whether a number survives RFC 8785, which knows only
// float64, without becoming infinite or zero.
func fitsFloat(literal []byte) bool {
	f, err := strconv.ParseFloat(string(literal), 64)
	if err != nil || f != 0 {
		return err == nil
	}
	rest := bytes.TrimLeft(literal, "-0.")
	return len(rest) == 0 || rest[0] == 'e' || rest[0] == 'E'
}
