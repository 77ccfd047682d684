package fulltext

import (
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"github.com/kljensen/snowball/english"
)

// Weight estimates the bytes that the document takes once it is in an index. It
// is several times cheaper than analyzing it, and errs on the high side.
func (d *Document) Weight() int64 {
	var s scale
	for field := range d.fields {
		s.addText(field.Text, field.Section)
	}
	return int64(s.entries) * entryWeight
}

// A scale counts the words that may each become an entry. It stems none, and
// counts a word again once it has forgotten it.
type scale struct {
	entries int
	recent  [recentWords]uint64
}

func (s *scale) addText(text string, section int) {
	for text = normalize(text); text != ""; {
		if word, rest, ok := cutPlainWord(text); ok {
			s.addWord(word, section)
			text = rest
			continue
		}
		run, isWord, rest := nextRun(text)
		if text = rest; !isWord {
			s.entries += 2 * utf8.RuneCountInString(run)
			continue
		}
		for rest := run; rest != ""; {
			var part string
			part, rest = nextPart(rest)
			s.addWord(part, section)
		}
		s.addWord(run, section)
	}
}

func (s *scale) addWord(word string, section int) {
	hash := xxhash.Sum64String(word) + uint64(section)
	if known := &s.recent[hash%recentWords]; *known != hash && !english.IsStopWord(word) {
		*known = hash
		s.entries++
	}
}
