// Package secret finds passwords, tokens and private keys in a card, and masks
// them. It judges by a field's name and a value's looks, and nothing that it
// returns repeats a secret.
package secret

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// ErrFound marks the error of [Check].
var ErrFound = errors.New("it holds a secret")

// Redacted takes a secret's place. It is valid in every part of a URL.
const Redacted = "REDACTED"

// Check returns an error that wraps [ErrFound] if a card, original or
// served, holds a password, a token or a private key. The error gives the path
// and the kind of each, and never a value. What is not JSON is left for the card's
// reader to refuse. The time taken is linear in the card's size.
func Check(card []byte) error {
	text, err := jsonscan.Decode(card)
	if err != nil {
		return err
	}
	secrets, _ := Find(text)
	if len(secrets) == 0 {
		return nil
	}
	var places []string
	for _, s := range secrets[:min(len(secrets), maxNamedSecrets)] {
		places = append(places, s.Kind+" at $"+s.At.String())
	}
	if more := len(secrets) - len(places); more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%w: %s; remove it and rotate it, since everyone in the fleet can read a card", ErrFound, strings.Join(places, ", "))
}

// Mask returns the card, in UTF-8, with "REDACTED" in place of each secret
// that [Check] finds, and nothing else changed. If there is none it
// returns card itself.
func Mask(card []byte) []byte {
	text, err := jsonscan.Decode(card)
	if err != nil {
		text = card
	}
	secrets, err := Find(text)
	if err != nil {
		// Text that is not JSON has no fields to go by.
		if masked := Redact(string(text)); masked != string(text) {
			return []byte(masked)
		}
	}
	if len(secrets) == 0 {
		return card
	}
	return Replace(text, secrets)
}

// Redact returns text, such as a URL or a message, without its secrets.
func Redact(text string) string {
	masked, _ := redactText(text, asValue)
	return masked
}

// A Finding is a key or a value of a JSON text that must not be published.
type Finding struct {
	At         jsonscan.Route
	Kind       string // such as "a credential in a URL"
	start, end int    // of the JSON token
	masked     string // the string to put there
}

// Replace returns text without the secrets that [Find] found in it.
func Replace(text []byte, secrets []Finding) []byte {
	out, kept := make([]byte, 0, len(text)), 0
	for _, s := range secrets {
		// The only error is for bad UTF-8, which is written as U+FFFD.
		out, _ = jsontext.AppendQuote(append(out, text[kept:s.start]...), s.masked)
		kept = s.end
	}
	return append(out, text[kept:]...)
}
