package agentcard

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrSecret marks the error of [CheckSecrets].
var ErrSecret = errors.New("it holds a secret")

// redacted takes a secret's place. It is valid in every part of a URL.
const redacted = "REDACTED"

// CheckSecrets returns an error that wraps [ErrSecret] if a card, original or
// served, holds a password, a token or a private key. The error gives the path
// and the kind of each, and never a value. What is not JSON is left for [Read]
// to refuse. The time taken is linear in the card's size.
func CheckSecrets(card []byte) error {
	text, err := decodeText(card, math.MaxInt)
	if err != nil {
		return err
	}
	secrets, _ := findSecrets(text)
	if len(secrets) == 0 {
		return nil
	}
	var places []string
	for _, s := range secrets[:min(len(secrets), maxNamedSecrets)] {
		places = append(places, s.kind+" at $"+s.at.String())
	}
	if more := len(secrets) - len(places); more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%w: %s; remove it and rotate it, since everyone in the fleet can read a card", ErrSecret, strings.Join(places, ", "))
}

// MaskSecrets returns the card, in UTF-8, with "REDACTED" in place of each secret
// that [CheckSecrets] finds, and nothing else changed. If there is none it
// returns card itself.
func MaskSecrets(card []byte) []byte {
	text, err := decodeText(card, math.MaxInt)
	if err != nil {
		text = card
	}
	secrets, err := findSecrets(text)
	if err != nil {
		// Text that is not JSON has no fields to go by.
		if masked := Redact(string(text)); masked != string(text) {
			return []byte(masked)
		}
	}
	if len(secrets) == 0 {
		return card
	}
	return mask(text, secrets)
}

// Redact returns text, such as a URL or a message, without its secrets.
func Redact(text string) string {
	masked, _ := redactText(text, asValue)
	return masked
}

// A secret is a key or a value of a JSON text that must not be published.
type secret struct {
	at         route
	kind       string
	start, end int    // of the JSON token
	masked     string // the string to put there
}

// mask applies secrets, which are in the order of the text.
func mask(text []byte, secrets []secret) []byte {
	out, kept := make([]byte, 0, len(text)), 0
	for _, s := range secrets {
		// The only error is for bad UTF-8, which is written as U+FFFD.
		out, _ = jsontext.AppendQuote(append(out, text[kept:s.start]...), s.masked)
		kept = s.end
	}
	return append(out, text[kept:]...)
}

func (l *linter) lintSecrets(secrets []secret) {
	l.run(ruleSecret)
	for _, s := range secrets {
		l.fail(ruleSecret, s.at, "this holds what looks like "+s.kind,
			"remove it and rotate it, since everyone in the fleet can read a card, or pass --allow-secrets if it is public")
	}
}
