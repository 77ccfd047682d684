package agentcard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// redacted takes a secret's place. It is valid in every part of a URL.
const redacted = "REDACTED"

const secretNames = `(?:api[_-]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|password|passwd|(?:access|auth|api|bearer|refresh|session)[_-]?token)`

// A secretPattern's first group is the secret.
type secretPattern struct {
	kind string
	re   *regexp.Regexp
	// random is set where the form alone proves little, so the secret must also
	// look like one.
	random bool
}

// secretPatterns are compiled at first use, so that a node pays nothing for them.
var secretPatterns = sync.OnceValue(func() []secretPattern {
	re := regexp.MustCompile
	return []secretPattern{
		{"a private key", re(`(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?)`), false},
		{"an AWS access key", re(`\b((?:AKIA|ASIA)[A-Z0-9]{16})\b`), false},
		{"a GitHub or GitLab token", re(`\b((?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,})`), false},
		{"a Slack token", re(`\b(xox[abprs]-[\w-]{10,})`), false},
		{"a Google API key", re(`\b(AIza[\w-]{35,})`), false},
		{"a JSON Web Token", re(`\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`), false},
		{"a password in a URL", re(`://[^\s/:@]*:([^\s/?#]+)@`), false},
		{"an API key", re(`\b((?:sk-|[sr]k_(?:live|test)_)[\w-]{16,})`), true},
		{"a credential", re(`(?i)\b(?:bearer|basic) +([\w.~+/=-]{16,})`), true},
		{"a credential in a URL", re(`(?i)[?&](?:key|token|sig|code|\w*` + secretNames + `)=([^\s&#"]{8,})`), true},
		{"a credential", re(`(?i)` + secretNames + `["']? *[:=] *["']?([^\s"'&,;]{8,})`), true},
	}
})

// Redact returns text without what looks like a secret.
func Redact(text string) string {
	return redactText(text, func(string) {})
}

func redactText(text string, found func(kind string)) string {
	for _, p := range secretPatterns() {
		var out strings.Builder
		kept := 0
		for _, m := range p.re.FindAllStringSubmatchIndex(text, -1) {
			if secret := text[m[2]:m[3]]; !isPlaceholder(secret) && (!p.random || looksRandom(secret)) {
				found(p.kind)
				out.WriteString(text[kept:m[2]] + redacted)
				kept = m[3]
			}
		}
		text = out.String() + text[kept:]
	}
	return text
}

// isPlaceholder knows what documentation writes in place of a secret.
func isPlaceholder(text string) bool {
	lower := strings.ToLower(text)
	return strings.ContainsAny(text[:1], "<{$[") ||
		slices.ContainsFunc([]string{"redacted", "your", "xxxx", "***", "...", "…"}, func(mark string) bool { return strings.Contains(lower, mark) })
}

// looksRandom tells a token from a word, a URL or the name of a variable.
func looksRandom(text string) bool {
	digits := strings.ContainsFunc(text, unicode.IsDigit)
	upper := 0
	for _, r := range text {
		if unicode.IsUpper(r) {
			upper++
		}
	}
	mixed := len(text) >= 20 && upper > len(text)/4 && text != strings.ToUpper(text)
	return len(text) >= 8 && (digits || mixed) && !strings.Contains(text, "://") && !strings.ContainsFunc(text, unicode.IsSpace)
}

// holdsSecret reports whether a field's name says that its value is one.
func holdsSecret(key, value string) bool {
	key = fold(key)
	named := slices.ContainsFunc([]string{"apikey", "accesskey", "privatekey", "secretkey", "secret", "password", "passwd", "credential", "credentials", "token"},
		func(suffix string) bool { return strings.HasSuffix(key, suffix) })
	// Cards that take payment name a "token" by its public contract address.
	address := strings.HasSuffix(key, "token") && strings.HasPrefix(value, "0x")
	return named && !address && looksRandom(value) && !isPlaceholder(value)
}

// redactTree takes the secrets out of v in place, keys included, and returns it.
func redactTree(at route, v any, found func(at route, kind string)) any {
	switch v := v.(type) {
	case string:
		text := redactText(v, func(kind string) { found(at, kind) })
		if key, _ := at[len(at)-1].(string); holdsSecret(key, text) {
			found(at, "a credential")
			return redacted
		}
		return text
	case []any:
		for i, element := range v {
			v[i] = redactTree(at.to(i), element, found)
		}
	case object:
		for _, key := range v.keys() {
			member := v[key]
			delete(v, key)
			key = redactText(key, func(kind string) { found(at, kind) })
			v[key] = member // found looks its path up.
			v[key] = redactTree(at.to(key), member, found)
		}
	}
	return v
}

func (l *linter) lintSecrets() {
	l.run(ruleSecret)
	redactTree(nil, l.written, func(at route, kind string) {
		l.warn(ruleSecret, at, fmt.Sprintf("this holds what looks like %s", kind), "remove it and rotate it: everyone in the fleet can read a card")
	})
}
