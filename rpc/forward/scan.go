package forward

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is that of result.task.status.state.
const maxDepth = 4

// A scanner finds the short values of JSON objects that pass through in pieces. A decoder would
// hold each string whole, and an artifact may be any size.
//
// It checks nothing, and takes a string that a colon follows for a name. What is in arrays, or
// deeper than maxDepth, is skipped.
type scanner struct {
	to valueSink

	depth int
	// path has the name of the open member at each depth, which is noName in an array.
	path              [maxDepth]name
	inString, escaped bool
	// token is the text since the last separator. Past maxValueSize it stops growing.
	token []byte
}

// A valueSink takes what a [scanner] finds.
type valueSink interface {
	// value takes a member's JSON text, which is not checked and is valid only for the call.
	value(path []name, text []byte)
	// end follows each outermost object or array.
	end()
}

func (s *scanner) scan(data []byte) {
	for len(data) > 0 {
		if s.inString {
			data = s.scanString(data)
			continue
		}
		switch c := data[0]; c {
		case ' ', '\t', '\r', '\n':
		case '{', '[':
			s.depth++
			s.beginMember(noName)
		case ':':
			s.beginMember(nameOf(s.token))
		case ',':
			s.endMember()
		case '}', ']':
			s.endMember()
			if s.depth = max(0, s.depth-1); s.depth == 0 {
				s.to.end()
			}
		default:
			s.inString = c == '"'
			s.keep(data[:1])
		}
		data = data[1:]
	}
}

// scanString looks only for quotes, and then back for what escapes them, since escapes may be many.
func (s *scanner) scanString(data []byte) (rest []byte) {
	text, rest, hasQuote := bytes.Cut(data, []byte{'"'})
	backslashes := len(text) - len(bytes.TrimRight(text, `\`))
	escapes := backslashes%2 == 1 != (s.escaped && backslashes == len(text))
	s.escaped, s.inString = escapes && !hasQuote, escapes || !hasQuote
	s.keep(data[:len(data)-len(rest)])
	return rest
}

// isWanted reports whether the scanner is among the members of known names.
func (s *scanner) isWanted() bool {
	if s.depth == 0 || s.depth > maxDepth {
		return false
	}
	for _, outer := range s.path[:s.depth-1] {
		if outer == noName {
			return false
		}
	}
	return true
}

func (s *scanner) keep(text []byte) {
	if s.isWanted() {
		s.token = append(s.token, text[:min(len(text), maxValueSize+1-len(s.token))]...)
	}
}

func (s *scanner) beginMember(n name) {
	if s.token = s.token[:0]; 0 < s.depth && s.depth <= maxDepth {
		s.path[s.depth-1] = n
	}
}

func (s *scanner) endMember() {
	if len(s.token) > 0 && len(s.token) <= maxValueSize && s.path[s.depth-1] != noName {
		s.to.value(s.path[:s.depth], s.token)
	}
	s.beginMember(noName)
}

// unquote returns "" for any other JSON than a string.
func unquote(text []byte) string {
	plain, err := jsontext.AppendUnquote(make([]byte, 0, 64), text)
	if err != nil {
		return ""
	}
	return string(plain)
}

// An eventScanner passes the data of server-sent events to a scanner.
type eventScanner struct {
	*scanner
	// matched is how much of dataField the line began with, or -1 if it is another.
	matched int
}

const dataField = "data:"

func (e *eventScanner) scan(data []byte) {
	for len(data) > 0 {
		end := bytes.IndexByte(data, '\n')
		line := data
		if end >= 0 {
			line = data[:end]
		}
		for ; len(line) > 0 && 0 <= e.matched && e.matched < len(dataField); line = line[1:] {
			if e.matched++; line[0] != dataField[e.matched-1] {
				e.matched = -1
			}
		}
		if e.matched == len(dataField) {
			e.scanner.scan(line)
		}
		if end < 0 {
			return
		}
		e.matched, data = 0, data[end+1:]
	}
}
