package secret

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/a2a-node/a2a-node/agentcard/internal/ascii"
)

// The kinds of secret that have no well-known prefix.
const (
	kindCredential  = "a credential"
	kindPrivateKey  = "a private key"
	kindURLPassword = "a password in a URL"
	kindURLToken    = "a credential in a URL"
)

// A reading says how literally a text is meant. In prose, "?token=mine" is an
// example, and only what looks random is a secret.
type reading int

const (
	asProse reading = iota
	asValue
	asEndpoint
)

// redactText returns text without its secrets, and the kind of the first, or ""
// if it has none.
func redactText(text string, how reading) (masked, kind string) {
	t := textFinder{text: text, how: how}
	var out strings.Builder
	kept := 0
	for i := 0; i < len(text); {
		var s span
		s, i = t.at(i)
		if s.kind != "" {
			out.WriteString(text[kept:s.start])
			out.WriteString(Redacted)
			kind, kept, i = cmp.Or(kind, s.kind), s.end, s.end
		}
	}
	if kind == "" {
		return text, ""
	}
	return out.String() + text[kept:], kind
}

// A span is a secret within a text, or none if it has no kind.
type span struct {
	kind       string
	start, end int
}

// A textFinder goes through a text word by word. It uses no regular expressions,
// which would cost more than the card's signature.
type textFinder struct {
	text string
	how  reading
	// judged is where the last value that was found harmless ends. Nothing before
	// it is judged as a value again, which keeps the time linear.
	judged int
}

// at returns the secret that the word at i is or introduces, and where the next
// word may start.
func (t *textFinder) at(i int) (s span, next int) {
	for i < len(t.text) && !isWordByte(t.text[i]) {
		i++
	}
	end := wordEnd(t.text, i)
	word, rest := t.text[i:end], t.text[end:]
	if len(word) >= minPrefixedSize {
		if kind, size := prefixedToken(word, rest); kind != "" {
			return span{kind, i, i + size}, end
		}
	}
	if rest == "" {
		return span{}, end
	}
	switch {
	case word == "-----BEGIN":
		s = t.privateKey(i)
	case strings.HasPrefix(rest, "://"):
		s = t.userinfo(end + len("://"))
	case i == 0 && rest[0] == ':' && t.how == asEndpoint && word != "mailto" && strings.Contains(rest, "@"):
		s = t.userinfo(0)
	case rest[0] == '.' && webhookPrefixes[word] != nil:
		s = t.webhook(end, webhookPrefixes[word])
	case rest[0] == '/' && i > 0 && t.text[i-1] == '/':
		s = t.pathSegment(word, end+1)
	case (word == "-u" || word == "--user") && rest[0] == ' ':
		s = t.userOption(end + 1)
	case end > t.judged && mayName(word, rest):
		s = t.namedValue(i, end)
	}
	return s, end
}

// mayName passes over most words of prose at little cost.
func mayName(word, rest string) bool {
	inSentence := len(rest) > 1 && rest[0] == ' ' && ascii.IsLetter(rest[1])
	return !inSentence || word[0] == 'B' || word[0] == 'b' || strings.HasPrefix(rest, " is ") || isFlag(word)
}

// isFlag reports whether word is a command's long option, whose value may come next.
func isFlag(word string) bool { return strings.HasPrefix(word, "--") && wordEnd(word, 0) == len(word) }

// userOption reads the USER:PASSWORD that curl takes after -u.
func (t *textFinder) userOption(from int) span {
	to := t.until(from, "")
	pair := strings.TrimRight(t.text[from:to], "\"'`.,")
	if _, password, _ := strings.Cut(pair, ":"); isSecretValue(password, ifRandom) {
		return span{kindCredential, from + len(pair) - len(password), from + len(pair)}
	}
	return span{}
}

func isWordByte(c byte) bool { return ascii.IsLetter(c) || ascii.IsDigit(c) || c == '_' || c == '-' }

func wordEnd(text string, i int) int {
	for i < len(text) && isWordByte(text[i]) {
		i++
	}
	return i
}

// until returns the index of the first of the stop bytes or of white space, from i.
func (t *textFinder) until(i int, stops string) int {
	for i < len(t.text) && t.text[i] > ' ' && strings.IndexByte(stops, t.text[i]) < 0 {
		i++
	}
	return i
}

// tokenPrefixes are those that issuers put on their tokens so that they can be found.
var tokenPrefixes = []struct {
	kind     string
	minSize  int
	prefixes []string
}{
	{"a GitHub or GitLab token", 24, []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"}},
	{"a Slack token", 15, []string{"xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"}},
	{"a Google credential", 35, []string{"AIza", "GOCSPX-"}},
	{"an API key", 19, []string{"sk-", "sk_", "rk_live_", "rk_test_", "whsec_"}},
	{"an API key", 30, []string{"hf_", "npm_", "pypi-", "gsk_", "xai-", "pplx-", "tvly-", "nvapi-", "lsv2_", "shpat_", "dop_v1_", "dckr_pat_", "r8_"}},
}

// prefixedToken returns the kind and size of the token that starts with word, if
// its form gives it away.
func prefixedToken(word, rest string) (kind string, size int) {
	if strings.HasPrefix(word, "eyJ") && strings.HasPrefix(rest, ".eyJ") {
		claimsEnd := wordEnd(rest, len("."))
		if strings.HasPrefix(rest[claimsEnd:], ".") && wordEnd(rest, claimsEnd+1)-claimsEnd > minRandomSize {
			return "a JSON Web Token", len(word) + wordEnd(rest, claimsEnd+1)
		}
	}
	if len(word) == 20 && ascii.HasAnyPrefix(word, "AKIA", "ASIA") && word == strings.ToUpper(word) && !strings.ContainsAny(word, "_-") && !isPlaceholder(word) {
		return "an AWS access key", len(word)
	}
	for _, p := range tokenPrefixes {
		if len(word) >= p.minSize && ascii.HasAnyPrefix(word, p.prefixes...) && (looksRandom(word) || hasLongPart(word)) && !isPlaceholder(word) {
			return p.kind, len(word)
		}
	}
	return "", 0
}

// hasLongPart tells a token from a name such as "sk-learn-model-selection".
func hasLongPart(word string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(word, ascii.IsWordGap), func(part string) bool { return len(part) >= minTokenSize })
}

// privateKey reads a PEM block. A header with no key after it is prose.
func (t *textFinder) privateKey(start int) span {
	const label, dashes = "PRIVATE KEY", "-----"
	header := t.text[start+len(dashes) : min(start+maxPEMHeaderSize, len(t.text))]
	header, _, closed := strings.Cut(header, dashes)
	if !closed || !strings.Contains(header, label) || start < t.judged {
		return span{}
	}
	body := start + len(header) + 2*len(dashes)
	key, after, ended := strings.Cut(t.text[body:], dashes)
	end := body + len(key)
	t.judged = end
	if !slices.ContainsFunc(strings.Fields(key), func(line string) bool { return len(line) >= 16 && looksRandom(line) }) {
		return span{}
	}
	if footer, _, closed := strings.Cut(after, dashes); ended && closed && strings.HasPrefix(footer, "END") {
		end += len(footer) + 2*len(dashes)
	}
	return span{kindPrivateKey, start, end}
}

// namedValue reads what follows the word from start to end, as in "?token=…",
// "password: …", "the API key is …", "--token …" and "Bearer …".
func (t *textFinder) namedValue(start, end int) span {
	name, rest := t.text[start:end], t.text[end:]
	// The text before may qualify the name, as in "API key" and "?auth.token".
	qualified := t.text[max(0, start-maxQualifierSize):end]
	if rest[0] == '=' {
		if i := strings.LastIndexAny(qualified, "?&#; "); i >= 0 && qualified[i] != ' ' {
			name, _ = url.QueryUnescape(qualified[i+1:])
			return t.parameter(name, end+1)
		}
	}
	if rest[0] == ' ' && (strings.EqualFold(name, "bearer") || strings.EqualFold(name, "basic")) {
		if s := t.afterScheme(name, end+1); s.kind != "" {
			return s
		}
	}
	gap := separatorSize(rest)
	if gap == 0 && rest[0] == ' ' && isFlag(name) && !strings.HasPrefix(rest, " -") {
		gap = len(rest) - len(strings.TrimLeft(rest, " \"'"))
	}
	// A word between colons is a part of a name, as in an ARN.
	if gap == 0 || ascii.IsDigit(name[0]) || start > 0 && t.text[start-1] == ':' {
		return span{}
	}
	level := splitName(qualified).secrecy()
	if level <= inAuthOnly {
		return span{}
	}
	from := end + gap
	if word := wordEnd(t.text, from); strings.HasPrefix(t.text[word:], " ") && isAuthScheme(t.text[from:word]) {
		from, level = word+1, max(level, always)
	}
	to := t.until(from, "\"'`&,;?)")
	t.judged = to
	if t.how == asProse || to < len(t.text) && t.text[to] == ' ' || rest[0] == ' ' {
		level = ifRandom
		to = from + len(strings.TrimRight(t.text[from:to], ".!:"))
	}
	if !isSecretValue(t.text[from:to], level) {
		return span{}
	}
	return span{kindCredential, from, to}
}

// separatorSize measures what stands between a name and its value, or returns 0.
func separatorSize(rest string) int {
	i := 0
	skip := func(set string) {
		for n := 0; n < 2 && i < len(rest) && strings.IndexByte(set, rest[i]) >= 0; n++ {
			i++
		}
	}
	if strings.HasPrefix(rest, " is ") {
		i = len(" is")
	} else {
		if skip(`"' `); i == len(rest) || rest[i] != ':' && rest[i] != '=' {
			return 0
		}
		i++
	}
	skip(" :")
	skip("\"'`")
	return i
}

// afterScheme reads what follows "Bearer" or "Basic".
func (t *textFinder) afterScheme(scheme string, from int) span {
	to := t.until(from, "\"'`,;)")
	value := strings.TrimRight(t.text[from:to], ".")
	if strings.EqualFold(scheme, "basic") {
		pair, err := base64.StdEncoding.DecodeString(value)
		if err == nil && strings.Contains(string(pair), ":") && !strings.ContainsFunc(string(pair), func(r rune) bool { return r > unicode.MaxASCII || r < ' ' }) {
			return span{kindCredential, from, from + len(value)}
		}
		if len(value) < minTokenSize {
			return span{}
		}
	}
	if !isSecretValue(value, ifRandom) {
		return span{}
	}
	return span{kindCredential, from, from + len(value)}
}
