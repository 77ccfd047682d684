package secret

import (
	"net/url"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard/internal/ascii"
)

// userinfo reads the authority of a URL, which starts at start.
func (t *textFinder) userinfo(start int) span {
	end := t.until(start, `/?#"`)
	user, password, hasPassword := strings.Cut(t.text[start:end], ":")
	if at := strings.LastIndexByte(t.text[start:end], '@'); at >= 0 {
		user, password, _ = strings.Cut(t.text[start:start+at], ":")
	} else if hasPassword && user != "" && user[0] != '[' && strings.Trim(password, "0123456789") != "" {
		// What follows the colon is no port, so it may be a password with a "/" in it.
		window := textFinder{text: t.text[:min(end+maxPasswordSize, len(t.text))]}
		if at = window.until(end, `@"`); !strings.HasPrefix(window.text[at:], "@") {
			return span{}
		}
		password = t.text[start+len(user)+1 : at]
	} else {
		return span{}
	}
	end = start + len(user)
	if password != "" {
		end += len(":") + len(password)
	}
	isExample := t.how == asProse && slices.Contains([]string{"password", "pass", "passwd", "pwd", "pw", "secret", "token"}, strings.ToLower(password))
	switch {
	case len(user) >= minTokenSize && looksRandom(user) && !isPlaceholder(user):
		return span{kindURLToken, start, end}
	case !isPlaceholder(password) && !isExample:
		return span{kindURLPassword, end - len(password), end}
	}
	return span{}
}

// webhookPrefixes lead to paths that are credentials. Each is cut after a word of its host.
var webhookPrefixes = map[string][]string{
	"slack":      {".com/services/", ".com/workflows/", ".com/triggers/"},
	"discord":    {".com/api/webhooks/", ".com/api/v9/webhooks/", ".com/api/v10/webhooks/"},
	"discordapp": {".com/api/webhooks/"},
	"telegram":   {".org/bot", ".org/file/bot"},
	"office":     {".com/webhook/", ".com/webhookb2/"},
	"office365":  {".com/webhook/"},
	"zapier":     {".com/hooks/catch/", ".com/hooks/standard/", ".com/api/mcp/s/"},
	"feishu":     {".cn/open-apis/bot/v2/hook/"},
	"larksuite":  {".com/open-apis/bot/v2/hook/"},
	"ifttt":      {".com/use/"},
}

// webhook reads a URL whose path is its credential, if one of the prefixes is at i.
func (t *textFinder) webhook(i int, prefixes []string) span {
	for _, prefix := range prefixes {
		if start := i + len(prefix); strings.HasPrefix(t.text[i:], prefix) && start > t.judged {
			t.judged = t.until(start, `?#"')`)
			if path := t.text[start:t.judged]; looksRandom(path) && !isPlaceholder(path) {
				return span{kindURLToken, start, t.judged}
			}
		}
	}
	return span{}
}

// pathSegment reads the segment at from, if the one before names a secret, as in "/api-key/…".
// A bare "token" or "key" more often leads to an asset or a public key.
func (t *textFinder) pathSegment(before string, from int) span {
	name := splitName(before)
	afterWith := before == "key" && strings.HasSuffix(t.text[:from], "/with/key/") // IFTTT's form
	// A plural names a collection, whose members have ids.
	if !afterWith && (name.secrecy() < always || strings.HasSuffix(name.word, "s") || name.word == "credential") {
		return span{}
	}
	if value := t.text[from:wordEnd(t.text, from)]; len(value) >= minTokenSize && isSecretValue(value, ifRandom) {
		return span{kindURLToken, from, from + len(value)}
	}
	return span{}
}

// parameter reads the value of a URL's parameter, which starts at from.
func (t *textFinder) parameter(name string, from int) span {
	to := t.until(from, `&#;?"'`)
	t.judged = to
	if t.how == asProse {
		to = from + len(strings.TrimRight(t.text[from:to], ".,:!)`"))
	}
	value := t.text[from:to]
	if unescaped, err := url.QueryUnescape(value); err == nil && strings.Contains(value, "%") {
		// It may be a URL with a secret of its own, as a redirect is.
		if _, kind := redactText(strings.ReplaceAll(unescaped, "%", ""), t.how); kind != "" {
			return span{kindURLToken, from, to}
		}
	}
	if !isSecretValue(value, t.parameterSecrecy(name, value)) {
		return span{}
	}
	return span{kindURLToken, from, to}
}

func (t *textFinder) parameterSecrecy(name, value string) secrecy {
	level := splitName(name).secrecy()
	switch word, before := ascii.LastWord(name); {
	case word == "sig" || word == "signature" || word == "hmac" || word == "jsessionid" || word == "pw":
		level = always
	case word == "code" && before == "" || word == "sessionid" || word == "session" || word == "ticket":
		// Azure Functions take their key as "code".
		if len(value) >= minTokenSize {
			level = ifRandom
		}
	case t.how == asEndpoint && (level == ifRandom || word == "key" && before == ""):
		level = unlessAsset
	case level == inAuthOnly && (word == "key" && before == "" || len(value) >= minTokenSize):
		level = ifRandom
	}
	if t.how == asProse {
		return min(level, ifRandom)
	}
	return level
}
