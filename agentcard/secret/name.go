package secret

import (
	"strings"

	"github.com/a2a-node/a2a-node/agentcard/internal/ascii"
)

// A secrecy is how surely a name, of a field, a header or a parameter, says that
// its value is a secret.
type secrecy int

const (
	never       secrecy = iota
	inAuthOnly          // as "key", which has other uses elsewhere
	ifRandom            // as "auth", which more often names a method
	unlessAsset         // as "token", which may be a currency
	always              // as "apiKey"
	passphrase          // as "password", whose value may have spaces too
)

// A fieldName is cut before its last word, which says the most of its value.
type fieldName struct{ text, before, word string }

func splitName(name string) fieldName {
	// A long name would be read again for each element of its list.
	word, before := ascii.LastWord(name[max(0, len(name)-maxQualifierSize):])
	return fieldName{name, before, word}
}

// trailingQualifiers follow a secret's name to give its form or its use, as in
// "privateKeyHex" and "API_KEY_PROD".
var trailingQualifiers = wordSet(`string hex base b pem list prod production staging dev test live primary secondary`)

func (name fieldName) secrecy() secrecy {
	if !trailingQualifiers()[name.word] {
		return name.nounSecrecy()
	}
	if splitName(name.before).nounSecrecy() >= always {
		return ifRandom
	}
	return never
}

// nounSecrecy takes the last word for the noun.
func (name fieldName) nounSecrecy() secrecy {
	noun, qualifier := cutSecretNoun(name.word)
	if noun == "" || ascii.HasAnyPrefix(name.text, "require", "needs", "supports") {
		return never
	}
	if qualifier == "" {
		qualifier, _ = ascii.LastWord(name.before)
	}
	switch qualifier {
	case "public", "pub", "publishable", "site", "verifiable", "verification", "page", "next", "continuation", "idempotency",
		"has", "is", "use", "uses", "no", "max", "per":
		return never
	}
	switch noun {
	case "password", "passwd", "passphrase", "pwd", "mnemonic":
		return passphrase
	case "secret", "credential", "credentials":
		return always
	case "key", "token":
		return qualifiedSecrecy(noun, qualifier)
	case "pass":
		return unlessAsset
	}
	return ifRandom
}

func qualifiedSecrecy(noun, qualifier string) secrecy {
	switch qualifier {
	case "api", "xapi", "access", "auth", "oauth", "authorization", "bearer", "refresh", "session", "security", "secret", "private", "subscription",
		"functions", "master", "admin", "app", "bot", "client", "license", "shared", "hmac", "jwt", "id", "sas", "service", "webhook", "static":
		return always
	case "":
		if noun == "token" {
			return unlessAsset
		}
	case "payment", "pay", "reward", "native", "governance", "staking", "base", "quote", "accepted", "supported":
		return never
	}
	if noun == "token" {
		return ifRandom
	}
	return inAuthOnly
}

// cutSecretNoun splits "accesstoken" into "token" and "access". It returns no
// noun for a word that names no secret.
func cutSecretNoun(word string) (noun, qualifier string) {
	switch word {
	case "keys", "tokens", "secrets", "passwords":
		return word[:len(word)-1], ""
	case "pass", "pwd", "passwd", "passphrase", "mnemonic", "credential", "credentials", "auth", "authorization", "cookie", "bearer", "jwt", "pat":
		return word, ""
	}
	for _, noun := range [...]string{"key", "token", "secret", "password"} {
		if qualifier, ok := strings.CutSuffix(word, noun); ok {
			return noun, qualifier
		}
	}
	return "", ""
}
