package agentcard

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// A Digest is the SHA-256 of a card's RFC 8785 form, less its signatures.
// Encoding, spacing and key order do not change it.
type Digest [sha256.Size]byte

const digestPrefix = "sha256:"

// String returns "sha256:" and the digest in hex.
func (d Digest) String() string { return digestPrefix + hex.EncodeToString(d[:]) }

// ParseDigest is the inverse of [Digest.String].
func ParseDigest(s string) (Digest, error) {
	digits, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(s)), digestPrefix)
	sum, err := hex.DecodeString(digits)
	if !ok || err != nil || len(sum) != sha256.Size {
		return Digest{}, fmt.Errorf("%.80q is not a digest; write %q and 64 hex digits", s, digestPrefix)
	}
	return Digest(sum), nil
}

// NameOf turns a card's "name" into the agent's name: NFC, in lower case, with
// one hyphen for each inner run of characters other than letters, marks and
// digits. Letters and marks that nobody can type are left out.
func NameOf(title string) string {
	title = strings.Map(dropUntypable, title)
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(title)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r)
	})
	// Some letters compose with a mark only in lower case.
	return norm.NFC.String(strings.Join(words, "-"))
}

// dropUntypable drops what is invisible, such as the variation selector after
// an emoji, and the keycap that makes an emoji of a digit.
func dropUntypable(r rune) rune {
	const keycap = '\u20e3'
	if r == keycap || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return -1
	}
	return r
}

// checkedName is NameOf for a title that has to name an agent.
func checkedName(title string) (string, error) {
	name := NameOf(title)
	switch {
	case title == "":
		return "", fmt.Errorf(`the card has no name; add one as a string, such as "name": %q`, "Fraud Scorer")
	case name == "":
		return "", fmt.Errorf("the name %.80q has no letter or digit; add one", title)
	case len(name) > MaxNameSize:
		return "", fmt.Errorf("the name %.40q… is over %d bytes; shorten it", title, MaxNameSize)
	}
	return name, nil
}

// Identify returns the name and digest that [Read] gives the same bytes, at a
// fraction of the cost.
func Identify(original []byte) (name string, digest Digest, err error) {
	text, err := decodeText(original, MaxSize)
	if err != nil {
		return "", Digest{}, err
	}
	name, digest, err = identify(text)
	return name, digest, jsonscan.WithLine(err, text, 0)
}

func identify(text []byte) (string, Digest, error) {
	parts, err := split(nil, text, MaxDepth)
	if err != nil {
		return "", Digest{}, err
	}
	name, err := checkedName(parts.title)
	if err != nil {
		return "", Digest{}, &jsonscan.Error{Offset: parts.titleOffset, Message: err.Error()}
	}
	payload, err := canonical(parts.unsigned)
	return name, sha256.Sum256(payload), err
}
