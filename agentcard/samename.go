package agentcard

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// SameName reports whether two cards' names differ only in case and spacing, where
// hyphens and underscores count as spacing. [NameOf] drops far more, and so gives
// "C++ Helper" and "C# Helper" one id.
func SameName(a, b string) bool { return a == b || FoldName(a) == FoldName(b) }

// FoldName returns a card's name as [SameName] compares it.
func FoldName(title string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Pc, unicode.Cf) {
			return -1
		}
		return dropUntypable(unicode.ToLower(r))
	}, title))
}
