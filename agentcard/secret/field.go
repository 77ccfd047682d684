package secret

import "strings"

// A region is what the keys that lead to a value say of it.
type region struct {
	auth    bool // it is about authentication
	headers bool // its members are HTTP headers
	prose   bool // it is written for people
	demands bool // its lists are the scopes that a requirement demands
	scopes  bool // its strings are OAuth scopes, or describe them
	quoted  bool // it is JSON within a string
	public  bool // it is a public key, or a proof that is there to be shown
	// known, unless it is nil, has the only values to look for.
	known []string
}

// enter returns the region of the value under key.
func (in region) enter(key fieldName) region {
	switch key.word {
	case "auth", "authentication", "authorization", "schemes", "scheme", "credential", "credentials", "secrets":
		in.auth = true
	case "security", "requirements":
		in.auth, in.demands = true, true
	case "headers":
		in.auth, in.headers = true, true
	case "description", "example", "examples", "instructions", "note", "notes", "summary", "hint", "documentation", "docs":
		in.prose = true
	case "scopes":
		in.scopes = true
	case "signature", "signatures", "attestation", "attestations", "proof", "jws", "vc":
		in.public = true
	}
	in.public = in.public || strings.HasPrefix(key.text, "verifiable")
	return in
}

// neighbours is what the other members of an object say of one of them.
type neighbours struct {
	// valueName is the name that a member called "value" goes by, as in
	// {"name": "X-API-Key", "value": "…"} or "apiKey": {"value": "…"}.
	valueName fieldName
	isJWK     bool
	// isPayment is set where a "token" is a currency.
	isPayment bool
}

func neighboursOf(scalars []scalar, parentKey fieldName) neighbours {
	around := neighbours{valueName: parentKey}
	for _, s := range scalars {
		switch s.key.text {
		case "name", "key", "header", "headerName", "type", "Name", "Key":
			if name := splitName(s.value); !s.inList && name.secrecy() > around.valueName.secrecy() {
				around.valueName = name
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
	if in.known != nil {
		return redactKnown(s.value, in.known)
	}
	in = in.enter(s.key)
	if around.isJWK && isPrivateJWKMember(s.key.text) && !isPlaceholder(s.value) {
		return Redacted, kindPrivateKey
	}
	// Beside a signature may lie the key that makes it, but a "credential" there is a proof.
	namesSecret := s.key.secrecy() >= always && !strings.HasPrefix(s.key.word, "credential")
	if in.public && !namesSecret && !strings.ContainsAny(s.value, " :=?") {
		// One signature in 262,144 starts with "sk-".
		return s.value, ""
	}
	value := s.value
	if s.key.word == "cookie" && in.headers {
		value = strings.ReplaceAll(value, "; ", ";")
	}
	if isSecretValue(value, fieldSecrecy(s, around, in)) {
		return Redacted, kindCredential
	}
	// A2A 0.1 has a JSON object inside the string "authentication.credentials".
	if strings.HasPrefix(s.value, "{") && !in.prose && !in.quoted {
		in.quoted = true
		if secrets, err := in.find([]byte(s.value)); err == nil && len(secrets) > 0 {
			return string(Replace([]byte(s.value), secrets)), secrets[0].Kind
		} else if err == nil {
			return s.value, ""
		}
	}
	return redactText(s.value, fieldReading(s, in))
}

// redactPair is redactField for an element that the one before it may name: in a pair
// within a list, as in [["Authorization", "Bearer …"]], or in a flat list of headers.
func redactPair(name, s scalar, nested bool, in region) (masked, kind string) {
	isHeader := in.headers || s.key.word == "header"
	if !nested && !isHeader {
		return s.value, ""
	}
	// Any other list may hold only names, so there a value must also look random.
	s.key, s.inList = splitName(name.value), !nested || !isHeader
	if s.inList && !hasLongPart(s.value) && !strings.Contains(s.value, " ") {
		return s.value, ""
	}
	return redactField(s, neighbours{}, in)
}

func isPrivateJWKMember(key string) bool {
	return key == "d" || key == "k" || key == "p" || key == "q" || key == "dp" || key == "dq" || key == "qi"
}

func fieldSecrecy(s scalar, around neighbours, in region) secrecy {
	name := s.key
	if name.before == "" && (name.word == "value" || name.word == "default" || name.word == "const") {
		name = around.valueName
	} else if name.word == "value" {
		name = splitName(name.before)
	}
	level := name.secrecy()
	switch {
	case s.flag != "" && splitName(s.flag).secrecy() > inAuthOnly:
		return ifRandom
	case level == never, (in.scopes || in.demands && s.inList) && !hasLongPart(s.value), level == unlessAsset && around.isPayment:
		return never
	case s.isNumber && (level < always || len(s.value) < minPINSize):
		return never
	case in.prose || in.scopes || s.inList:
		return min(level, ifRandom)
	case in.headers && s.key.text != "key":
		return max(level, always)
	case level == inAuthOnly && in.auth:
		return ifRandom
	}
	return level
}

func fieldReading(s scalar, in region) reading {
	switch word := s.key.word; {
	case in.prose:
		return asProse
	case word == "url" && s.key.before == "" || word == "endpoint" || word == "interfaces":
		return asEndpoint
	case in.auth || !strings.Contains(s.value, " "):
		return asValue
	}
	return asProse
}
