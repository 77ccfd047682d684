// Package ascii takes apart the ASCII names and words in a card, for the checks
// that judge them by their looks.
package ascii

import (
	"slices"
	"strings"
)

// IsLower reports whether c is one of a to z.
func IsLower(c byte) bool { return 'a' <= c && c <= 'z' }

// IsUpper reports whether c is one of A to Z.
func IsUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// IsDigit reports whether c is one of 0 to 9.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLetter reports whether c is a letter of either case.
func IsLetter(c byte) bool { return IsLower(c) || IsUpper(c) }

// IsVariableName reports whether name is written as an environment variable's is.
func IsVariableName(name string) bool {
	return name != "" && !IsDigit(name[0]) && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// IsWordGap reports whether r separates words.
func IsWordGap(r rune) bool { return strings.ContainsRune(" -_.,:;/+=()|", r) }

// LastWord cuts the last run of ASCII letters, in lower case, off a name in any
// of camel, snake and kebab case.
func LastWord(name string) (word, before string) {
	end := len(name)
	for end > 0 && !IsLetter(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && IsLower(name[start-1]) {
		start--
	}
	if start == end {
		for start > 0 && IsUpper(name[start-1]) {
			start--
		}
	} else if start > 0 && IsUpper(name[start-1]) {
		start--
	}
	return strings.ToLower(name[start:end]), name[:start]
}

// ContainsAny reports whether text has one of parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// HasAnyPrefix reports whether text starts with one of prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
