package secret

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// CheckEcho returns an error that wraps [ErrFound] if a card repeats a credential of the
// request header that it was fetched with. That needs no telling name or form in the card.
func CheckEcho(card []byte, name, value string) error {
	credentials := credentialsOf(name, value)
	if len(credentials) == 0 {
		return nil
	}
	text, _ := jsonscan.Decode(card) // The card's reader refuses what cannot be decoded.
	if secrets, _ := (region{known: credentials}).find(text); len(secrets) > 0 {
		return fmt.Errorf("%w: the value of the header %s, at $%s; have the agent leave it out, since everyone in the fleet can read a card",
			ErrFound, name, secrets[0].At)
	}
	return nil
}

// publicHeaderWords end the names of headers that route a request or describe its sender.
// An agent builds its card from those.
var publicHeaderWords = wordSet(`host forwarded for prefix path uri url origin referer agent version id tenant project account
	org organization workspace team name namespace region environment deployment revision`)

// credentialsOf returns the secret parts of a header's value. It leaves out those that are
// so short or plain that a card could have them by chance.
func credentialsOf(name, value string) (credentials []string) {
	field := splitName(name)
	named := field.secrecy() != never
	if !named && publicHeaderWords()[field.word] {
		return nil
	}
	for _, part := range partsOf(field, value) {
		distinct := looksRandom(part) || len(part) >= minPlainCredentialSize && !isDescription(part)
		if named && distinct || len(part) >= minTokenSize && looksRandom(part) {
			credentials = append(credentials, part, url.QueryEscape(part))
		}
	}
	return slices.Compact(credentials)
}

func partsOf(name fieldName, value string) (parts []string) {
	if name.word == "cookie" {
		for cookie := range strings.SplitSeq(value, ";") {
			if _, content, _ := strings.Cut(cookie, "="); looksRandom(content) {
				parts = append(parts, strings.Trim(content, `" `))
			}
		}
		return parts
	}
	scheme, rest, ok := strings.Cut(value, " ")
	if !ok || !isAuthScheme(scheme) && name.word != "authorization" {
		return []string{value}
	}
	parts = []string{strings.TrimSpace(rest)}
	if pair, err := base64.StdEncoding.DecodeString(parts[0]); err == nil && strings.EqualFold(scheme, "basic") {
		user, password, _ := strings.Cut(string(pair), ":")
		if parts = append(parts, password); password == "" {
			parts = append(parts, user) // Some services take their key as the user.
		}
	}
	return parts
}

// redactKnown is redactText for a search for these values alone.
func redactKnown(text string, known []string) (masked, kind string) {
	for _, value := range known {
		if strings.Contains(text, value) {
			text, kind = strings.ReplaceAll(text, value, Redacted), kindCredential
		}
	}
	return text, kind
}
