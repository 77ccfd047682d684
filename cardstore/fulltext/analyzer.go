// Package fulltext ranks documents by BM25.
//
// A [Document] and a [Query] are made from text alone, so the costly step needs
// no lock of the index. An [Index] keeps only counts, so a score depends on
// the documents that it holds and not on the order in which they came and went.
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

// A term stands for a stem by 48 bits of its hash, so no table of words has to
// be locked, counted or kept. Among a million terms, a word of a query is taken
// for another once in 280 million times.
type term uint64

// stopWord stands for every word that is too common to search for.
const stopWord term = 0

func termOf(stem string) term { return max(1, term(xxhash.Sum64String(stem)>>(64-termBits))) }

// An analyzer turns text into terms.
type analyzer struct {
	terms    []term
	overlaps int // terms that span others
	entries  []entry
	sorted   []entry
	encoded  []byte
	env      snowballstem.Env
	// stems remembers the terms of recent words, since stemming is most of the
	// work and most words recur.
	stems [stemCacheSize]struct {
		word uint64
		term term
	}
}

var analyzers = sync.Pool{New: func() any { return new(analyzer) }}

// A reading says which terms stand for a run of unspaced characters.
type reading bool

const (
	// asDocument gives each character and each pair, so that a query of any
	// length can find the run.
	asDocument reading = true
	// asQuery gives the pairs, which say more, or else the only character.
	asQuery reading = false
)

// analyze returns the terms of text, which are valid until the next call, and its
// length. A term that spans others does not make a text longer.
func (a *analyzer) analyze(text string, how reading) (terms []term, length int) {
	a.terms, a.overlaps = a.terms[:0], 0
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
			a.addWord(run)
		default:
			a.addUnspaced(run, how)
		}
		text = rest
	}
	return a.terms, len(a.terms) - a.overlaps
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
	if known.term != stopWord {
		a.terms = append(a.terms, known.term)
	}
}

func (a *analyzer) stem(word string) term {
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

func (a *analyzer) addUnspaced(run string, how reading) {
	previous := 0
	for at, r := range run {
		end := at + utf8.RuneLen(r)
		if how == asDocument || end-at == len(run) {
			a.terms = append(a.terms, termOf(run[at:end]))
		}
		if at > 0 {
			a.terms = append(a.terms, termOf(run[previous:end]))
			a.overlaps++
		}
		previous = at
	}
}
