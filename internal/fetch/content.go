package fetch

import (
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A content is how much an answer looks like a card. Whether it is a good card
// is for agentcard to say.
type content int

const (
	notCard   content = iota // a web page, an error, or other JSON
	maybeCard                // JSON that is broken, or has a name and no field peculiar to cards
	card
)

// outline has the top-level fields that tell a card from other JSON.
type outline struct {
	Name, URL                                    jsontext.Value
	Skills, Capabilities, SupportedInterfaces    jsontext.Value
	Error, Errors, Message, Detail, Status, Code jsontext.Value
}

func contentOf(body []byte) content {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if err != nil {
		return notCard
	}
	switch jsontext.Value(text).Kind() {
	case '{':
		text = slices.Concat([]byte("["), text, []byte("]"))
	case '[':
	default:
		return notCard
	}
	var list []outline
	if json.Unmarshal(text, &list, json.MatchCaseInsensitiveNames(true)) != nil || len(list) == 0 {
		return maybeCard
	}
	return list[0].content()
}

func (o outline) content() content {
	has := func(fields ...jsontext.Value) bool {
		return slices.ContainsFunc(fields, func(v jsontext.Value) bool { return v != nil })
	}
	switch {
	case has(o.Skills, o.SupportedInterfaces), has(o.URL) && has(o.Capabilities):
		return card
	case !has(o.Name), has(o.Error, o.Errors, o.Message, o.Detail), has(o.Status, o.Code) && !has(o.URL, o.Capabilities):
		return notCard
	}
	return maybeCard
}

const (
	// versionHeader is A2A-Version. Without it a server takes its client for 0.3.
	versionHeader   = "A2a-Version"
	protocolVersion = "1.0"
)

// refusesVersion reports whether another A2A-Version may get a better answer.
// JSON-RPC servers refuse with status 200.
func (r Response) refusesVersion() bool {
	switch r.Status {
	case http.StatusBadRequest, http.StatusNotAcceptable, http.StatusPreconditionFailed, http.StatusUnprocessableEntity,
		http.StatusUpgradeRequired, http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return true
	}
	var answer struct {
		Error struct {
			Code int `json:"code"`
		} `json:"error"`
	}
	const versionNotSupported = -32009
	return json.Unmarshal(r.Body, &answer) == nil && answer.Error.Code == versionNotSupported
}
