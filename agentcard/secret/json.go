package secret

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// Find returns the secrets of a JSON value in the order of the text. With
// an error, they are those of the part that could be read.
func Find(text []byte) ([]Finding, error) { return region{}.find(text) }

func (in region) find(text []byte) ([]Finding, error) {
	f := finder{Scanner: jsonscan.NewLenient(text), source: string(text)}
	err := f.walk(step{}, in)
	f.judge(0, step{}, in)
	if err == nil {
		err = f.End()
	}
	slices.SortFunc(f.found, func(a, b Finding) int { return cmp.Compare(a.start, b.start) })
	return f.found, err
}

// A finder reads JSON once and builds no tree, since it runs at every
// publish.
type finder struct {
	*jsonscan.Scanner
	source string // the text, so that its strings need no copies
	path   []step
	// scalars are those of the open objects and lists. Each is judged when its
	// container closes, since a neighbour may say what it is.
	scalars    []scalar
	maskedKeys int
	found      []Finding
}

// A step leads to a member of an object or, if inList, to an element of the list
// that the key names.
type step struct {
	key    fieldName
	index  int
	inList bool
}

// A scalar is a string or a number.
type scalar struct {
	step
	value      string
	flag       string // the element before it, if that is an option such as --token
	isNumber   bool
	start, end int
}

// walk reads the value that at leads to.
func (f *finder) walk(at step, in region) error {
	kind := f.Peek()
	if kind != '{' && kind != '[' {
		s, err := f.scalar()
		if s.step = at; s.value != "" {
			f.scalars = append(f.scalars, s)
		}
		return err
	}
	f.path, in = append(f.path, at), in.enter(at.key)
	if kind == '{' {
		// Only the map right under "scopes" has scopes for keys. A deeper object has fields.
		in.scopes = at.key.word == "scopes" && !at.inList
	}
	first := len(f.scalars)
	var err error
	if kind == '{' {
		err = f.Container('}', func() error { return f.member(in) })
	} else {
		next := step{key: at.key, index: -1, inList: true}
		err = f.Elements(func() error { next.index++; return f.walk(next, in) })
	}
	f.judge(first, at, in)
	f.path = f.path[:len(f.path)-1]
	return err
}

func (f *finder) scalar() (scalar, error) {
	literal, err := f.Raw()
	if err != nil {
		return scalar{}, err
	}
	s := scalar{start: f.Offset() - len(literal), end: f.Offset()}
	switch text := f.source[s.start:s.end]; {
	case text[0] != '"':
		if s.isNumber = text[0] <= '9'; s.isNumber {
			s.value = text
		}
	case strings.Contains(text, `\`):
		s.value = string(jsonscan.Unquote(literal))
	default:
		s.value = text[1 : len(text)-1]
	}
	return s, nil
}

func (f *finder) member(in region) error {
	key, err := f.scalar()
	if err != nil {
		return err
	}
	var masked, kind string
	if in.known != nil {
		masked, kind = redactKnown(key.value, in.known)
	} else {
		masked, kind = redactText(key.value, asProse)
	}
	if kind != "" {
		// Two keys that differ only in their secrets must stay different.
		f.maskedKeys++
		key.value = masked + "-" + strconv.Itoa(f.maskedKeys)
		f.found = append(f.found, Finding{routeOf(f.path), kind, key.start, key.end, key.value})
	}
	return f.walk(step{key: splitName(key.value)}, in)
}

// judge takes the scalars from first on, which are those of the container that
// parent leads to.
func (f *finder) judge(first int, parent step, in region) {
	scalars := f.scalars[first:]
	around := neighboursOf(scalars, parent.key)
	for i, s := range scalars {
		if i > 0 && s.inList && isFlag(scalars[i-1].value) && !isFlag(s.value) {
			s.flag = scalars[i-1].value
		}
		masked, kind := redactField(s, around, in)
		if kind == "" && s.inList && s.index%2 == 1 && i > 0 {
			masked, kind = redactPair(scalars[i-1], s, parent.inList && len(scalars) == 2, in)
		}
		if kind != "" {
			f.found = append(f.found, Finding{routeOf(append(f.path, s.step)), kind, s.start, s.end, masked})
		}
	}
	f.scalars = f.scalars[:first]
}

// routeOf leaves out the first step, which leads to the root.
func routeOf(path []step) jsonscan.Route {
	var r jsonscan.Route
	for _, s := range path[1:] {
		if s.inList {
			r = append(r, s.index)
		} else {
			r = append(r, s.key.text)
		}
	}
	return r
}
