package agentcard

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// In 1.0 a security scheme is an object with exactly one of these members. In
// 0.x it has a "type", and the same fields one level up.
const (
	apiKeyWrapper = "apiKeySecurityScheme"
	httpWrapper   = "httpAuthSecurityScheme"
	oauthWrapper  = "oauth2SecurityScheme"
	openIDWrapper = "openIdConnectSecurityScheme"
	mtlsWrapper   = "mtlsSecurityScheme"
)

// A scheme is a security scheme in any dialect.
type scheme struct {
	given   object
	wrapper string // empty if the type is unknown
	body    object // the wrapper's fields, from wherever the author put them
}

// readScheme reads a respelled scheme, or a word such as "bearer".
func readScheme(v any) scheme {
	given, ok := v.(object)
	if !ok {
		given = object{}
		given.set("type", v)
	}
	s := scheme{given: given, body: object{}}
	for _, wrapper := range []string{apiKeyWrapper, httpWrapper, oauthWrapper, openIDWrapper, mtlsWrapper} {
		if given[wrapper] == nil {
			continue
		}
		body, ok := given[wrapper].(object)
		if !ok || s.wrapper != "" {
			return scheme{given: given}
		}
		s.wrapper, s.body = wrapper, maps.Clone(body)
	}
	word := given.text("type", "scheme")
	if s.wrapper = cmp.Or(s.wrapper, wrapperFor(word)); s.wrapper == "" {
		return s
	}
	for key := range schemeShape.fields[s.wrapper].shape.fields {
		if s.body[key] == nil {
			s.body.set(key, given[key])
		}
	}
	switch kind := authKind(word); {
	case s.wrapper == apiKeyWrapper:
		s.body["location"] = strings.ToLower(cmp.Or(s.body.text("location"), given.text("in")))
	case s.wrapper == httpWrapper && s.body["scheme"] == nil && (kind == authBearer || kind == authBasic):
		s.body["scheme"] = kind
	}
	return s
}

func wrapperFor(word string) string {
	switch kind := authKind(word); {
	case kind == authBearer, kind == authBasic, fold(word) == "http", fold(word) == "httpauth":
		return httpWrapper
	case kind == authAPIKey:
		return apiKeyWrapper
	case kind == authOAuth:
		return oauthWrapper
	case kind == authOpenID:
		return openIDWrapper
	case kind == authMTLS:
		return mtlsWrapper
	}
	return ""
}

// kind is what a caller must present. It is never authNone.
func (s scheme) kind() string {
	switch s.wrapper {
	case apiKeyWrapper:
		return authAPIKey
	case httpWrapper:
		return httpKind(s.body.text("scheme"))
	case oauthWrapper:
		return authOAuth
	case openIDWrapper:
		return authOpenID
	case mtlsWrapper:
		return authMTLS
	}
	return authUnknown
}

func httpKind(name string) string {
	if kind := authKind(name); kind == authBearer || kind == authBasic {
		return kind
	}
	return authUnknown
}

// served returns the scheme in both spellings at once, or nil if it lacks
// something that 1.0 requires and only its author knows.
func (s scheme) served() object {
	out, body := maps.Clone(s.given), maps.Clone(s.body)
	maps.Copy(out, knownFields(body, s.wrapper))
	complete := false
	switch s.wrapper {
	case apiKeyWrapper:
		out["type"], out["in"] = "apiKey", body["location"]
		delete(out, "location")
		complete = body.text("name") != "" && slices.Contains([]string{"header", "query", "cookie"}, body.text("location"))
	case httpWrapper:
		out["type"], complete = "http", body.text("scheme") != ""
	case oauthWrapper:
		flows, _ := s.flows()
		out["type"], complete = "oauth2", len(flows) == 1 // see splitFlows
	case openIDWrapper:
		out["type"], complete = "openIdConnect", body.text("openIdConnectUrl") != ""
	case mtlsWrapper:
		out["type"], complete = "mutualTLS", true
	}
	if !complete {
		return nil
	}
	out[s.wrapper] = body
	return out
}

func knownFields(body object, wrapper string) object {
	known := object{}
	for key, v := range body {
		if wrapper != "" && schemeShape.fields[wrapper].shape.fields[key].shape != nil {
			known[key] = v
		}
	}
	return known
}

// texts returns the strings and numbers of a list.
func texts(list []any) []string {
	var out []string
	for _, v := range list {
		if text, ok := asText(v); ok {
			out = append(out, text)
		}
	}
	return out
}
