package agentcard

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// The bindings that the specification defines.
const (
	BindingJSONRPC  = "JSONRPC"
	BindingGRPC     = "GRPC"
	BindingHTTPJSON = "HTTP+JSON"
)

// Binding returns the specification's spelling of a protocol binding. One that
// it does not define is only trimmed.
func Binding(s string) string {
	switch fold(s) {
	case "jsonrpc", "jsonrpc2", "jsonrpc2.0", "jsonrpc/2.0", "jsonrpc+http", "http+jsonrpc":
		return BindingJSONRPC
	case "grpc":
		return BindingGRPC
	// "httpjson" is also what an unescaped "+" in a query string leaves.
	case "http+json", "httpjson", "http/json", "rest", "http+rest", "http/rest", "http+json/rest":
		return BindingHTTPJSON
	}
	return strings.TrimSpace(s)
}

// ProtocolVersion returns an A2A version as major.minor, which is all that
// decides compatibility. What is no version is only trimmed.
func ProtocolVersion(s string) string {
	if version, ok := majorMinor(s); ok {
		return version
	}
	return strings.TrimSpace(s)
}

func majorMinor(s string) (string, bool) {
	s = strings.TrimLeft(strings.TrimSpace(s), "vV")
	first, rest, _ := strings.Cut(s, ".")
	if i := strings.IndexAny(rest, ".-+"); i >= 0 {
		rest = rest[:i]
	}
	major, errMajor := strconv.ParseUint(first, 10, 8)
	minor, errMinor := strconv.ParseUint(cmp.Or(rest, "0"), 10, 8)
	if errMajor != nil || errMinor != nil || len(s) > maxVersionSize {
		return "", false
	}
	return strconv.FormatUint(major, 10) + "." + strconv.FormatUint(minor, 10), true
}

// Mode returns an input or output mode with its media type in lower case. Short
// names that stand for exactly one media type become that type.
func Mode(s string) string {
	s = strings.TrimSpace(s)
	mediaType, _, _ := strings.Cut(s, ";")
	lower := strings.ToLower(mediaType)
	switch lower {
	case "text":
		lower = "text/plain"
	case "json":
		lower = "application/json"
	case "markdown", "html", "csv":
		lower = "text/" + lower
	case "pdf":
		lower = "application/pdf"
	}
	return lower + s[len(mediaType):]
}

func capabilityFlag(word string) string {
	if name := capabilitiesShape.resolve([]byte(word)); name != "extensions" {
		return name
	}
	return ""
}

// ParseCapability returns a capability as [Facts] spells it.
func ParseCapability(s string) (string, error) {
	s = strings.TrimSpace(s)
	if name := capabilityFlag(s); name != "" {
		return name, nil
	}
	if u, err := url.Parse(s); err == nil && u.IsAbs() {
		return s, nil
	}
	return "", fmt.Errorf("%.80q is not a capability; choose from streaming, pushNotifications, stateTransitionHistory and extendedAgentCard, or give an extension's URI", s)
}

// The kinds of authentication.
const (
	authNone    = "none"
	authBearer  = "bearer"
	authBasic   = "basic"
	authAPIKey  = "apiKey"
	authOAuth   = "oauth2"
	authOpenID  = "openIdConnect"
	authMTLS    = "mtls"
	authUnknown = "unknown"
)

func authKind(word string) string {
	switch fold(word) {
	case "none", "public", "anonymous", "noauth":
		return authNone
	case "bearer", "bearerauth", "bearertoken", "bearerjwt", "httpbearer", "jwt":
		return authBearer
	case "basic", "basicauth", "httpbasic":
		return authBasic
	case "apikey", "apikeyauth", "xapikey":
		return authAPIKey
	case "oauth", "oauth2", "oauth2.0", "oauth2.1":
		return authOAuth
	case "openidconnect", "openid", "oidc":
		return authOpenID
	case "mtls", "mutualtls":
		return authMTLS
	}
	return authUnknown
}

// ParseAuth returns a kind of authentication as [Facts] spells it.
func ParseAuth(s string) (string, error) {
	if kind := authKind(s); kind != authUnknown {
		return kind, nil
	}
	return "", fmt.Errorf("%.80q is not a kind of authentication; choose from none, bearer, basic, apiKey, oauth2, openIdConnect and mtls", s)
}
