package agentcard

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A scanner walks JSON text without building anything. Beyond the syntax it
// refuses what two readers could take differently: duplicate keys, bad UTF-8
// and numbers out of range.
type scanner struct {
	text     []byte
	dec      *jsontext.Decoder
	maxDepth int
}

func newScanner(text []byte, maxDepth int) *scanner {
	// The decoder reads a bytes.Buffer in place.
	return &scanner{text, jsontext.NewDecoder(bytes.NewBuffer(text)), maxDepth}
}

// offset is where the last token or value ended.
func (s *scanner) offset() int { return int(s.dec.InputOffset()) }

// errorf reports a fault at the token that comes next.
func (s *scanner) errorf(format string, args ...any) error {
	ahead := bytes.TrimLeft(s.text[s.offset():], " \t\r\n:,")
	return &textError{len(s.text) - len(ahead), fmt.Sprintf(format, args...)}
}

// raw returns the text of the next value, checked only for syntax.
func (s *scanner) raw() ([]byte, error) {
	value, err := s.dec.ReadValue()
	if err != nil {
		return nil, explain(err, s.text)
	}
	return s.text[s.offset()-len(value) : s.offset()], nil
}

func (s *scanner) token() error {
	if _, err := s.dec.ReadToken(); err != nil {
		return explain(err, s.text)
	}
	return nil
}

// container reads an object or an array, calling each until closer is next.
func (s *scanner) container(closer jsontext.Kind, each func() error) error {
	if s.dec.StackDepth() >= s.maxDepth {
		return s.errorf("the card is nested over %d levels deep; flatten it", MaxDepth)
	}
	if err := s.token(); err != nil {
		return err
	}
	for s.dec.PeekKind() != closer {
		if err := each(); err != nil {
			return err
		}
	}
	return s.token()
}

// elements reads an array. each must read one value.
func (s *scanner) elements(each func() error) error { return s.container(']', each) }

// members reads an object. each gets a key, still quoted, and must read its value.
func (s *scanner) members(each func(quoted []byte) error) error {
	return s.container('}', func() error {
		quoted, err := s.raw()
		if err != nil {
			return err
		}
		return each(quoted)
	})
}

// card reads the whole text as one object.
func (s *scanner) card(each func(quoted []byte) error) error {
	if s.dec.PeekKind() != '{' {
		wrong := s.errorf(`not a card; a card is one JSON object, such as {"name": "…", "url": "https://…"}`)
		if _, err := s.raw(); err != nil {
			return err
		}
		return wrong
	}
	if err := s.members(each); err != nil {
		return err
	}
	return s.end()
}

func (s *scanner) end() error {
	if len(bytes.TrimLeft(s.text[s.offset():], " \t\r\n")) > 0 {
		return s.errorf("not valid JSON: text follows the last bracket; remove it, or put several cards in one array")
	}
	return nil
}

// skip checks the next value and passes over it.
func (s *scanner) skip() error {
	switch s.dec.PeekKind() {
	case '{':
		return s.members(func([]byte) error { return s.skip() })
	case '[':
		return s.elements(s.skip)
	case '0':
		literal, err := s.raw()
		if err == nil && !fitsFloat(literal) {
			return &textError{s.offset(), fmt.Sprintf("the number %.40s is out of the range that a signature can cover; write it as a string", literal)}
		}
		return err
	default:
		_, err := s.raw()
		return err
	}
}

// unquote returns the content of a string that a scanner has read.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	content, _ := jsontext.AppendUnquote(nil, quoted) // the scanner has validated it
	return content
}

// offsetOf finds the value at a path of keys and indexes in valid JSON text.
func offsetOf(text []byte, path []string) int {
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
