package compat

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A mask gives a fixed placeholder for values of one form. A value of any other
// form or type stays as it is, and so fails the comparison.
type mask struct {
	form        *regexp.Regexp
	placeholder string
	fields      []string
}

// masks cover what differs from run to run, and what a release may reword.
var masks = []mask{
	{regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$`), "<time>", []string{"lastContact", "signedAt", "recordedAt", "issuedBefore"}},
	{regexp.MustCompile(`^\d{13}$`), "<Unix milliseconds>", []string{"recordedAt"}},
	{regexp.MustCompile(`^(?s).*\S.*$`), "<sentence>", []string{"message", "error", "notice", "hint"}},
	{regexp.MustCompile(`^\S+$`), "<token>", []string{"nextPageToken", "pageToken"}},
	{regexp.MustCompile(`^[0-9a-f]{64}$`), "<hash>", []string{"head", "hash"}},
	{regexp.MustCompile(`^[A-Za-z0-9+/]{20,}=*$`), "<base64>", []string{"record", "signature", "previous", "chain", "body"}},
	{regexp.MustCompile(`^(http://<[^>]+>/agents/[^/]+/[^/]+)/.+/$`), "$1/<opaque>/", []string{"cardUrl", "url"}},
}

// masked returns a field's JSON value with placeholders in it. names replaces the
// ids and addresses of this run.
func masked(field string, value any, names *strings.Replacer) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any)
		for name, member := range value {
			object[name] = masked(name, member, names)
		}
		return object
	case []any:
		return maskedList(field, value, names)
	case string:
		value = names.Replace(value)
		for _, m := range masks {
			if slices.Contains(m.fields, field) && m.form.MatchString(value) {
				return m.form.ReplaceAllString(value, m.placeholder)
			}
		}
		return value
	case float64:
		if field == "score" && value > 0 {
			return "<positive number>"
		}
	}
	return value
}

func maskedList(field string, list []any, names *strings.Replacer) any {
	allStrings := !slices.ContainsFunc(list, func(item any) bool { _, ok := item.(string); return !ok })
	switch {
	case field == "problems" && allStrings:
		return "<any number of sentences>"
	case field == "explanation" && allStrings && len(list) > 0:
		return "<sentences>"
	case field == "signatures":
		return signers(list)
	}
	items := make([]any, len(list))
	for i, item := range list {
		items[i] = masked(field, item, names)
	}
	return items
}

// signers returns the distinct protected headers of a card's signatures. How many
// signatures a key makes, and in which order, depends on what the SDKs verify.
func signers(signatures []any) any {
	headers := make(map[string]any)
	for _, signature := range signatures {
		object, _ := signature.(map[string]any)
		protected, _ := object["protected"].(string)
		value, _ := object["signature"].(string)
		text, err := base64.RawURLEncoding.DecodeString(protected)
		var header any
		if err != nil || json.Unmarshal(text, &header) != nil || value == "" {
			return signatures
		}
		headers[protected] = map[string]any{"<protected>": header}
	}
	distinct := []any{}
	for _, protected := range slices.Sorted(maps.Keys(headers)) {
		distinct = append(distinct, headers[protected])
	}
	return distinct
}
