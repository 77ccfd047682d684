package fulltext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A class is what a character is to the splitting of text.
type class uint8

const (
	space class = iota
	// unspaced is a character of a script whose words cannot be told apart
	// without a dictionary.
	unspaced
	// The rest make up words.
	underscore
	digit
	lower // and letters that have no case
	upper
	mark
)

// classify returns the class and size of the first character of s.
func classify(s string) (class, int) {
	if s == "" {
		return space, 0
	}
	switch c := s[0]; {
	case 'a' <= c && c <= 'z':
		return lower, 1
	case 'A' <= c && c <= 'Z':
		return upper, 1
	case '0' <= c && c <= '9':
		return digit, 1
	case c == '_':
		return underscore, 1
	case c < utf8.RuneSelf:
		return space, 1
	}
	r, size := utf8.DecodeRuneInString(s)
	return classOf(r), size
}

func classOf(r rune) class {
	switch {
	// Unicode gives the long vowel mark no script, since both kana use it.
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return unspaced
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLetter(r):
		return lower
	case unicode.IsNumber(r):
		return digit
	case unicode.IsMark(r):
		return mark
	}
	return space
}

// normalize gives text in NFKC, less the characters that a reader cannot see.
func normalize(text string) string {
	if isASCII(text) {
		return text
	}
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		const zeroWidthSpace = '\u200b'
		if r != zeroWidthSpace && unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, text))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// cutPlainWord cuts small ASCII letters and the space after them from the start of
// text. Most of prose is such words, and no other rule applies to them.
func cutPlainWord(text string) (word, rest string, ok bool) {
	end := 0
	for end < len(text) && 'a' <= text[end] && text[end] <= 'z' {
		end++
	}
	if end == 0 || end == len(text) || text[end] != ' ' {
		return "", text, false
	}
	return text[:end], text[end+1:], true
}

// nextRun cuts the first word, or run of unspaced characters, from text. The
// run is empty if there is none.
func nextRun(text string) (run string, isWord bool, rest string) {
	first, size := classify(text)
	for size > 0 && (first == space || first == mark || first == underscore) {
		text = text[size:]
		first, size = classify(text)
	}
	isWord = first != unspaced
	end := size
	for {
		next, size := classify(text[end:])
		if next == space || (next != unspaced) != isWord {
			return text[:end], isWord, trimClitic(text[end:])
		}
		end += size
	}
}

// cutSign cuts the ++, + or # that ends a name from the start of text. Before a
// letter such a sign joins two words, as in HTTP+JSON.
func cutSign(text string) (sign, rest string) {
	for _, sign := range [...]string{"++", "+", "#", "♯"} {
		if rest, found := strings.CutPrefix(text, sign); found {
			if next, _ := classify(rest); next >= lower || next == digit && sign == "+" {
				break
			}
			return strings.Replace(sign, "♯", "#", 1), rest
		}
	}
	return "", text
}

// isAcronym tells IT and WHO from it and who.
func isAcronym(word string) bool { return len(word) > 1 && word == strings.ToUpper(word) }

// trimClitic drops the tail of an English contraction from the start of text.
func trimClitic(text string) string {
	tail, found := strings.CutPrefix(text, "'")
	if !found {
		if tail, found = strings.CutPrefix(text, "’"); !found {
			return text
		}
	}
	for _, clitic := range [...]string{"s", "t", "d", "m", "ll", "re", "ve"} {
		if n := len(clitic); len(tail) >= n && strings.EqualFold(tail[:n], clitic) {
			if next, _ := classify(tail[n:]); next <= unspaced {
				return tail[n:]
			}
		}
	}
	return text
}

// nextPart cuts a word at its first underscore, change of case or edge of a number.
func nextPart(word string) (part, rest string) {
	last, end := classify(word)
	for end < len(word) {
		next, size := classify(word[end:])
		switch {
		case next == underscore:
			return word[:end], strings.TrimLeft(word[end:], "_")
		case next == mark:
			next = last
		case (last == digit) != (next == digit),
			last == lower && next == upper,
			last == upper && next == upper && endsAcronym(word[end+size:]):
			return word[:end], word[end:]
		}
		last, end = next, end+size
	}
	return word, ""
}

// endsAcronym reports whether the capital before rest begins a new part, as the
// R of PDFReader does and the F of PDFs does not.
func endsAcronym(rest string) bool {
	next, size := classify(rest)
	after, _ := classify(rest[size:])
	return next == lower && (rest[0] != 's' || after == lower)
}
