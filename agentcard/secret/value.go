package secret

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/a2a-node/a2a-node/agentcard/internal/ascii"
)

// isSecretValue judges a whole value by the secrecy of its name.
func isSecretValue(value string, level secrecy) bool {
	if level <= inAuthOnly {
		return false
	}
	value = strings.TrimSpace(value)
	if scheme, rest, ok := strings.Cut(value, " "); ok && isAuthScheme(scheme) {
		value, level = strings.TrimSpace(rest), max(level, always)
	}
	switch {
	case isPlaceholder(value) || isPublic(value):
		return false
	case strings.ContainsFunc(value, unicode.IsSpace):
		return level == passphrase && isPassphrase(value)
	case level == ifRandom:
		return looksRandom(value)
	case level == unlessAsset:
		return !isDescription(value) && !isAsset(value)
	}
	return !isDescription(value)
}

func isAuthScheme(word string) bool {
	for _, scheme := range [...]string{"Bearer", "Basic", "Token", "ApiKey", "Api-Key"} {
		if strings.EqualFold(word, scheme) {
			return true
		}
	}
	return false
}

// isPlaceholder knows what documentation and templates write in place of a value.
func isPlaceholder(text string) bool {
	if text == "" || text[0] == '<' || text[0] == '{' || strings.Trim(text[:1]+text[len(text)-1:], "[]()") == "" || isVariable(text) {
		return true
	}
	lower := strings.ToLower(text)
	return ascii.ContainsAny(lower, "redacted", "xxxx", "***", "...", "…", "••", "${", "{{", "placeholder", "changeme", "change-me", "change_me") ||
		ascii.HasAnyPrefix(lower, "your", "replace", "insert", "%7b", "%3c", "$(") ||
		ascii.ContainsAny(lower, "_your", "-your") || strings.HasSuffix(lower, "_here") || strings.HasSuffix(lower, "-here") ||
		strings.Trim(lower, "x*?-_.") == ""
}

// isVariable reports whether text names an environment variable that holds a
// secret, as $KEY, %KEY% and ACME_API_KEY do.
func isVariable(text string) bool {
	name := strings.Trim(text, "$%")
	if !ascii.IsVariableName(name) {
		return false
	}
	if text[0] == '$' || text[0] == '%' && text[len(text)-1] == '%' {
		return true
	}
	return name == "PASSWORD" || strings.Contains(name, "_") && ascii.IsUpper(name[len(name)-1]) && splitName(name).secrecy() != never
}

// isPublic reports whether a value is a public key or an address, or says where
// a secret is kept.
func isPublic(value string) bool {
	return strings.Contains(value, "://") || isChainAddress(value) || isMailAddress(value) ||
		ascii.HasAnyPrefix(value, "env:", "env.", "process.env", "os.environ", "file:", "vault:", "arn:", "urn:", "did:", "mailto:", "projects/", "#/", "./", "~/") ||
		value[0] == '/' && !looksRandom(value) ||
		// SubjectPublicKeyInfo in base64, multibase Ed25519, and Stripe's publishable keys.
		ascii.HasAnyPrefix(value, "MCowBQ", "MFkwEw", "MHYwEA", "MIIBIjAN", "MIICIjAN", "z6Mk", "pk_live_", "pk_test_")
}

func isChainAddress(value string) bool {
	digits, ok := strings.CutPrefix(value, "0x")
	return ok && len(digits) <= 40 && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

func isMailAddress(value string) bool {
	user, host, _ := strings.Cut(value, "@")
	return strings.Contains(host, ".") && !strings.Contains(user, ":") && !looksRandom(value) && value == strings.ToLower(value)
}

// isAsset reports whether a "token" is a currency's symbol.
func isAsset(value string) bool {
	const longestSymbol = 5
	return len(value) <= longestSymbol && strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" ||
		slices.Contains([]string{"usdc", "usdt", "eth", "btc", "sol", "dai"}, value)
}

// isDescription reports whether a value without spaces tells of a secret, as
// "optional", "client_credentials" and "X-API-Key" do, rather than being one.
func isDescription(value string) bool {
	if strings.HasPrefix(strings.ToLower(value), "x-") && !looksRandom(value) || strings.ContainsFunc(value, isUnspacedScript) {
		return true
	}
	for word := range strings.FieldsFuncSeq(value, ascii.IsWordGap) {
		if !isTerm(word) {
			return false
		}
	}
	return true
}

// isUnspacedScript reports whether r is of a script whose prose has no spaces.
func isUnspacedScript(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// isPassphrase tells a few words that are a password from a sentence about one.
func isPassphrase(value string) bool {
	return value == strings.ToLower(value) && !strings.HasSuffix(value, ".") && !slices.ContainsFunc(strings.FieldsFunc(value, ascii.IsWordGap), func(word string) bool {
		return isTerm(word) || word == "password" || word == "your"
	})
}

// looksRandom tells a token from words and technical terms: some part of it mixes
// letters with digits, or is too long or too mixed in case to be a word.
func looksRandom(text string) bool {
	if len(text) < minRandomSize || strings.ContainsFunc(text, isUnspacedScript) {
		return false
	}
	for part := range strings.FieldsFuncSeq(text, ascii.IsWordGap) {
		var lower, upper, digits int
		for i := range len(part) {
			switch c := part[i]; {
			case ascii.IsLower(c):
				lower++
			case ascii.IsUpper(c):
				upper++
			case ascii.IsDigit(c):
				digits++
			}
		}
		switch {
		case digits > 0 && lower+upper > 0 && len(part) >= 4 && !isTerm(part),
			digits >= 9,
			len(part) >= 16 && lower > 0 && upper > len(part)/4,
			len(part) >= 32:
			return true
		}
	}
	return false
}

// isTerm reports whether a word is one that people write about authentication,
// perhaps with a number, as in "oauth2", "RS256" and "256bit".
func isTerm(word string) bool {
	lower := strings.ToLower(word)
	stem := strings.Trim(lower, "0123456789")
	if stem == lower || stem == "" {
		return plainTerms()[lower]
	}
	return len(word)-len(stem) <= 5 && numberedTerms()[stem]
}

var (
	plainTerms = wordSet(`0 1 2 a an and as at be by for from if in is it no not of on or out per see the to via with yes
		true false null nil none na n empty unset unknown todo tbd example enabled disabled optional required recommended supported needed
		provided issued generated obtain obtained contact us support request demand band free paid public private anonymous include omit same origin
		string str text number integer int boolean bool object array opaque uuid hex value name id type format
		header headers query param parameter cookie body path env environment variable config vault runtime static dynamic custom external managed
		api key keys apikey token tokens accesstoken bearer bearertoken bearerauth apikeyauth basic basicauth digest http https auth authentication authorization
		oauth oidc openid connect openidconnect jwt jws jwks saml sso mtls tls mutual hmac signature signed certificate did wallet
		access refresh session subscription client credentials clientcredentials code user username service account identity workload role based
		iam aws gcp google azure entra ocp apim`)
	numberedTerms = wordSet(`oauth auth base sha md rs es hs ps ed x l p v aes rsa utf rfc erc eip bip sigv uuidv ntlmv argon pbkdf int uint web
		bit bits byte bytes char chars fa h d min days`)
)

// wordSet builds its set at first use.
func wordSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}
