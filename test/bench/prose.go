package main

import (
	"math/rand/v2"
	"strings"
)

const (
	vocabularySize = 30_000

	// The commonest words are English, commonest first. The rest are made up.
	functionWords = `the and to of a for with in from on that or by it is as an each this can`
	contentWords  = `agent data request returns customer report service user order payment account search document
		analysis review status support text information result task create manage update check provides generate
		product price market risk invoice email schedule policy contract record file image model query summary
		detail history list content language process team project event message transaction balance shipping
		inventory forecast weather travel booking flight hotel claim fraud score credit loan tax budget expense
		approval ticket incident alert metric log deploy cluster database schema code test build release security
		audit identity access token network latency translate extract classify validate monitor recommend compare
		estimate track route plan answer question research source citation news trend campaign lead sales vendor
		supplier warehouse delivery refund subscription billing payroll employee candidate interview calendar
		meeting patient clinical legal compliance region currency exchange portfolio asset quote chart table`
)

// An author writes prose whose words follow Zipf's law, as real text does.
type author struct {
	random            *rand.Rand
	ranks             *rand.Zipf
	function, content []string
}

func newAuthor(seed, stream int) *author {
	random := rand.New(rand.NewPCG(uint64(seed), uint64(stream)))
	return &author{random, rand.NewZipf(random, 1.05, 2.7, vocabularySize-1), strings.Fields(functionWords), strings.Fields(contentWords)}
}

func (a *author) word() string {
	rank := int(a.ranks.Uint64())
	if rank < len(a.function) {
		return a.function[rank]
	}
	return a.term(rank - len(a.function))
}

// keyword returns a word that a person might search for or tag with.
func (a *author) keyword() string {
	for {
		if rank := int(a.ranks.Uint64()); rank >= len(a.function) {
			return a.term(rank - len(a.function))
		}
	}
}

// term returns the content word of a rank. Rarer words are longer.
func (a *author) term(rank int) string {
	if rank < len(a.content) {
		return a.content[rank]
	}
	const consonants, vowels, endings = "bcdfghklmnprstv", "aeiou", "kmnptx"
	var word []byte
	for rest := rank; rest > 0; rest /= len(consonants) * len(vowels) {
		word = append(word, consonants[rest%len(consonants)], vowels[rest/len(consonants)%len(vowels)])
	}
	return string(append(word, endings[rank%len(endings)]))
}

// prose returns sentences of exactly size bytes in all.
func (a *author) prose(size int) string {
	var text strings.Builder
	for text.Len() < size {
		first := a.word()
		text.WriteString(strings.ToUpper(first[:1]) + first[1:])
		for range 6 + a.random.IntN(12) {
			text.WriteString(" " + a.word())
		}
		text.WriteString(". ")
	}
	return text.String()[:size-1] + "."
}
