// Package fulltext ranks documents by BM25.
//
// It turns text into terms and counts into scores, and keeps no index. A score depends
// on the documents that are searched, and not on the order in which they came and went.
package fulltext

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	stemmer "github.com/blevesearch/snowballstem/english"
	"github.com/cespare/xxhash/v2"
	"github.com/kljensen/snowball/english"
	"golang.org/x/text/cases"
)

// A Term stands for a stem by 48 bits of its hash, so no table of words has to
// be locked, counted or kept. Among a million terms, a word of a query is taken
// for another once in 280 million times.
type Term uint64

// stopWord stands for every word that is too common to search for.
const stopWord Term = 0

func termOf(stem string) Term { return max(1, Term(xxhash.Sum64String(stem)>>(64-termBits))) }

// An analyzer turns text into terms.
type analyzer struct {
	terms    []Term
	overlaps int // terms that span others
	how      reading
	entries  []entry
	env      snowballstem.Env
	// stems remembers the terms of recent words, since stemming is most of the
	// work and most words recur.
	stems [stemCacheSize]struct {
		word uint64
		term Term
	}
}

var analyzers = sync.Pool{New: func() any { return new(analyzer) }}

// A reading says what text is analyzed as.
type reading uint8

const (
	// asQuery gives the pairs of an unspaced run, which say more than its
	// characters, or else the only character.
	asQuery reading = iota
	// asDocument gives each character and each pair, so that a query of any
	// length can find the run.
	asDocument
	// asKeywords is asDocument, with every stop word taken for an acronym.
	asKeywords
)

// analyze returns the terms of text, which are valid until the next call, and its
// length. A term that spans others does not make a text longer.
func (a *analyzer) analyze(text string, how reading) (terms []Term, length int) {
	a.terms, a.overlaps, a.how = a.terms[:0], 0, how
	for text = normalize(text); text != ""; {
		if word, rest, ok := cutPlainWord(text); ok {
			a.addStem(word)
			text = rest
			continue
		}
		run, isWord, rest := nextRun(text)
		switch {
		case run == "":
		case isWord:
			rest = a.addWordAndSign(run, rest)
		default:
			a.addUnspaced(run)
		}
		text = rest
	}
	return a.terms, len(a.terms) - a.overlaps
}

// addWordAndSign adds a word, with the sign that follows it in C++ or C#, and returns
// the text after that. A lone letter is another name than the one with a sign.
func (a *analyzer) addWordAndSign(word, after string) (rest string) {
	sign, rest := cutSign(after)
	if sign != "" {
		a.terms = append(a.terms, termOf(strings.ToLower(word)+sign))
		if len(word) == 1 {
			return rest
		}
		a.overlaps++
	}
	a.addWord(word)
	return rest
}

// addWord adds the parts of a word, and the whole if it has several, so that
// YouTube is found by youtube.
func (a *analyzer) addWord(word string) {
	parts := 0
	for rest := word; rest != ""; parts++ {
		var part string
		part, rest = nextPart(rest)
		a.addStem(part)
	}
	if parts > 1 {
		before := len(a.terms)
		a.addStem(strings.ReplaceAll(word, "_", ""))
		a.overlaps += len(a.terms) - before
	}
}

func (a *analyzer) addStem(word string) {
	hash := xxhash.Sum64String(word)
	known := &a.stems[hash%stemCacheSize]
	if known.word != hash {
		known.word, known.term = hash, a.stem(word)
	}
	switch {
	case known.term != stopWord:
		a.terms = append(a.terms, known.term)
	case isAcronym(word):
		a.terms = append(a.terms, termOf(strings.ToLower(word)))
	case a.how == asKeywords:
		a.terms = append(a.terms, termOf(strings.ToLower(word)))
		a.overlaps++
	}
}

func (a *analyzer) stem(word string) Term {
	if isASCII(word) {
		word = strings.ToLower(word)
	} else {
		word = normalize(cases.Fold().String(word))
	}
	switch {
	case english.IsStopWord(word):
		return stopWord
	case len(word) > maxStemmedSize:
		return termOf(word)
	}
	a.env.SetCurrent(word)
	stemmer.Stem(&a.env)
	return termOf(a.env.Current())
}

func (a *analyzer) addUnspaced(run string) {
	previous := 0
	for at, r := range run {
		end := at + utf8.RuneLen(r)
		if a.how != asQuery || end-at == len(run) {
			a.terms = append(a.terms, termOf(run[at:end]))
		}
		if at > 0 {
			a.terms = append(a.terms, termOf(run[previous:end]))
			a.overlaps++
		}
		previous = at
	}
}
