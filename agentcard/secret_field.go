package agentcard

import (
	"strings"
	"unicode"
)

// A region is what the keys that lead to a value say of it.
type region struct {
	auth    bool // it is about authentication
	headers bool // its members are HTTP headers
	prose   bool // it is written for people
	demands bool // its lists are the scopes that a requirement demands
	scopes  bool // its strings are OAuth scopes, or describe them
	public  bool // it is a public key, or a proof that is there to be shown
}

// enter returns the region of the value under key.
func (in region) enter(key string) region {
	switch word, _ := lastWord(key); word {
	case "auth", "authentication", "authorization", "schemes", "scheme", "credential", "credentials", "secrets":
		in.auth = true
	case "security", "requirements":
		in.auth, in.demands = true, true
	case "headers":
		in.auth, in.headers = true, true
	case "description", "example", "examples", "instructions", "note", "notes", "summary", "hint", "documentation", "docs":
		in.prose = true
	case "scopes", "list":
		in.scopes = true
	case "signature", "signatures", "attestation", "attestations", "proof", "jws", "vc":
		in.public = true
	}
	in.public = in.public || strings.HasPrefix(key, "verifiable")
	return in
}

// neighbours is what the other members of an object say of one of them.
type neighbours struct {
	// valueName is the name that a member called "value" goes by, as in
	// {"name": "X-API-Key", "value": "…"} or "apiKey": {"value": "…"}.
	valueName string
	isJWK     bool
	// isPayment is set where a "token" is a currency.
	isPayment bool
}

func neighboursOf(scalars []scalar, parentKey string) neighbours {
	around := neighbours{valueName: parentKey}
	for _, s := range scalars {
		switch s.key {
		case "name", "key", "header", "headerName", "type", "Name", "Key":
			if !s.inList && secrecyOf(s.value) > secrecyOf(around.valueName) {
				around.valueName = s.value
			}
		case "kty":
			around.isJWK = true
		case "network", "chain", "chainId", "chain_id", "currency", "price", "amount", "payTo", "decimals":
			around.isPayment = true
		}
	}
	return around
}

// redactField returns a field's value without its secrets, and the kind of the
// first, or "" if it has none.
func redactField(s scalar, around neighbours, in region) (masked, kind string) {
	in = in.enter(s.key)
	if around.isJWK && isPrivateJWKMember(s.key) && !isPlaceholder(s.value) {
		return redacted, kindPrivateKey
	}
	if in.public && !strings.ContainsAny(s.value, " :=?") {
		// One signature in 262,144 starts with "sk-".
		return s.value, ""
	}
	value := s.value
	if word, _ := lastWord(s.key); word == "cookie" && in.headers {
		value = strings.ReplaceAll(value, "; ", ";")
	}
	if isSecretValue(value, fieldSecrecy(s, around, in)) {
		return redacted, kindCredential
	}
	// A2A 0.1 has a JSON object inside the string "authentication.credentials".
	if strings.HasPrefix(s.value, "{") && !in.prose {
		if secrets, err := findSecrets([]byte(s.value)); err == nil && len(secrets) > 0 {
			return string(mask([]byte(s.value), secrets)), secrets[0].kind
		} else if err == nil {
			return s.value, ""
		}
	}
	return redactText(s.value, fieldReading(s, in))
}

func isPrivateJWKMember(key string) bool {
	return key == "d" || key == "k" || key == "p" || key == "q" || key == "dp" || key == "dq" || key == "qi"
}

func fieldSecrecy(s scalar, around neighbours, in region) secrecy {
	name := s.key
	if name == "value" || name == "Value" || name == "default" || name == "const" {
		name = around.valueName
	}
	level := secrecyOf(name)
	switch {
	case level == never, in.scopes, in.demands && s.inList, level == unlessAsset && around.isPayment:
		return never
	case s.isNumber && (level < always || len(s.value) < minPINSize):
		return never
	case in.prose || s.inList:
		return min(level, ifRandom)
	case in.headers && s.key != "key":
		return max(level, always)
	case level == inAuthOnly && in.auth:
		return ifRandom
	}
	return level
}

func fieldReading(s scalar, in region) reading {
	switch word, before := lastWord(s.key); {
	case in.prose:
		return asProse
	case word == "url" && before == "" || word == "endpoint" || word == "interfaces":
		return asEndpoint
	case in.auth || !strings.Contains(s.value, " "):
		return asValue
	}
	return asProse
}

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

func secrecyOf(name string) secrecy {
	word, before := lastWord(name)
	noun, qualifier := cutSecretNoun(word)
	if noun == "" || hasAnyPrefix(name, "require", "needs", "supports") {
		return never
	}
	if qualifier == "" {
		qualifier, _ = lastWord(before)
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
	case "pass", "pwd", "passwd", "passphrase", "mnemonic", "credential", "credentials", "auth", "authorization", "cookie", "bearer", "jwt":
		return word, ""
	}
	for _, noun := range [...]string{"key", "token", "secret", "password"} {
		if qualifier, ok := strings.CutSuffix(word, noun); ok {
			return noun, qualifier
		}
	}
	return "", ""
}

// lastWord cuts the last run of ASCII letters, in lower case, off a name in any
// of camel, snake and kebab case.
func lastWord(name string) (word, before string) {
	end := len(name)
	for end > 0 && !isLetter(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && isLower(name[start-1]) {
		start--
	}
	if start == end {
		for start > 0 && isUpper(name[start-1]) {
			start--
		}
	} else if start > 0 && isUpper(name[start-1]) {
		start--
	}
	return strings.ToLower(name[start:end]), name[:start]
}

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

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
