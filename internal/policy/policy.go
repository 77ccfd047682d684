// Package policy reads a fleet's policy from YAML.
//
// A slip in a policy leaves a card in lookups that its author meant to hide. So
// the reader passes over nothing: what it cannot take as a rule, it refuses,
// with the line.
package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

var (
	errTooLarge = fmt.Errorf("it is larger than the limit of %d KiB: block a namespace rather than each of its agents", MaxSize>>10)
	errEmpty    = errors.New(`it is empty: to lift every rule, write "block: []"`)
)

// Read returns the rules of a policy, with its text in UTF-8. They name no
// predecessor yet.
func Read(r io.Reader) (*peerv1.Rules, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxSize:
		return nil, errTooLarge
	}
	if err := checkEncoding(text); err != nil {
		return nil, err
	}
	root, err := parse(text)
	if err != nil {
		return nil, withPasteAdvice(err, text)
	}
	rules, err := readRules(root, string(text))
	if err != nil {
		return nil, withPasteAdvice(err, text)
	}
	return rules, nil
}

// withPasteAdvice names what an editor or a web page has left in a file, which YAML's errors do not.
func withPasteAdvice(err error, text []byte) error {
	for _, mark := range []struct{ pattern, advice string }{
		{"(?m)^```", "is a Markdown fence: remove it"},
		{`(?m)^ *\t`, "is indented with a tab: use spaces"},
		{`[^\PZ ]`, "has a no-break or other special space: type a plain one"},
	} {
		if at := regexp.MustCompile(mark.pattern).FindIndex(text); at != nil {
			return fmt.Errorf("%w\n  line %d %s", err, lineAt(text, at[0]), mark.advice)
		}
	}
	return err
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// checkEncoding also refuses U+FFFD, which a decoder leaves in place of what it
// could not read.
func checkEncoding(text []byte) error {
	at := bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
	if at < 0 {
		return nil
	}
	return fmt.Errorf("line %d: the text is not UTF-8: save the file as UTF-8", lineAt(text, at))
}

// parse returns the content of the text's only document.
func parse(text []byte) (root *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errEmpty
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(text, err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(&document, `a second document starts here: remove the "---", and merge the two`)
		default:
			root = document.Content[0]
		}
	}
}

// syntaxError names the first line with which the text fails in this way. The
// library's own line is missing for some faults, and for others is that of the
// enclosing block.
func syntaxError(text []byte, err error) error {
	lines := bytes.SplitAfter(text, []byte("\n"))
	line := sort.Search(len(lines)-1, func(i int) bool {
		return faultOf(bytes.Join(lines[:i+1], nil)) == err.Error()
	})
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	return fmt.Errorf("line %d: bad YAML: %.200s", line+1, problem)
}

// faultOf returns the library's words on the first fault in text, if it has one.
func faultOf(text []byte) string {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		if err := decoder.Decode(new(yaml.Node)); err != nil {
			return err.Error()
		}
	}
}
