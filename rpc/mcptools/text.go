package mcptools

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

const ellipsis = "…"

// clean returns text as one line of visible characters that takes at most size
// bytes in a JSON string, and whether it had to cut it.
//
// A run of hidden characters becomes one U+FFFD, not escapes, which a model can
// decode. "<" becomes "‹", since hosts fence a result in with tags.
func clean(text string, size int) (cleaned string, cut bool) {
	return cleanWith(text, size, harmless, " \ufffd")
}

// cleanLines is clean for a reply, whose lines and indentation may have a meaning.
func cleanLines(text string, size int) (cleaned string, cut bool) {
	return cleanWith(strings.ReplaceAll(text, "\r\n", "\n"), size, func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return harmless(r)
	}, "\ufffd")
}

// cleanWith replaces each rune, and keeps one of each run of those in once.
func cleanWith(text string, size int, replace func(rune) rune, once string) (cleaned string, cut bool) {
	var out strings.Builder
	out.Grow(max(0, min(len(text), size)))
	size -= len(ellipsis)
	var last rune
	for _, r := range strings.TrimSpace(text) {
		r = replace(r)
		if r == last && strings.ContainsRune(once, r) {
			continue
		}
		if size -= encodedSize(r); size < 0 {
			return out.String() + ellipsis, true
		}
		out.WriteRune(r)
		last = r
	}
	return out.String(), false
}

func harmless(r rune) rune {
	switch {
	case r == '<':
		return '‹'
	case ' ' <= r && r <= '~':
	case unicode.IsSpace(r):
		return ' '
	case hidden(r):
		return utf8.RuneError
	}
	return r
}

// hidden reports whether a person who reviews a card may not see r. Some such
// characters count as letters or marks.
func hidden(r rune) bool {
	const brailleBlank = '\u2800'
	return !unicode.IsGraphic(r) || r == brailleBlank ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// encodedSize is the size of a harmless rune in a JSON string.
func encodedSize(r rune) int {
	if r == '"' || r == '\\' || r == '\n' || r == '\t' {
		return 2
	}
	return utf8.RuneLen(r)
}

// encode cannot fail, since results hold only cleaned text, flags and counts.
func encode(result any) []byte {
	text, _ := json.Marshal(result)
	return text
}
