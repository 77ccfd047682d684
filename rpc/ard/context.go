package ard

import (
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	baseContextURL = "https://agenticresourcediscovery.org/context/v1"
	ardNamespace   = "https://agenticresourcediscovery.org/ns#"
)

// A termContext is a query's JSON-LD context, on top of ARD's base context. It
// maps terms and prefixes to IRIs. A term that the query sets to null maps to "".
type termContext map[string]string

func baseContext() termContext {
	context := termContext{"@vocab": ardNamespace, "ard": ardNamespace, "type": ardNamespace + "mediaType"}
	for term := range strings.FieldsSeq("identifier publisher displayName description url version tags capabilities representativeQueries updatedAt metadata trustManifest") {
		context[term] = ardNamespace + term
	}
	return context
}

// readContext takes the URL of the base context, an object of definitions, or a
// list of those. A node fetches no URL that a caller names.
func readContext(value jsontext.Value) (termContext, error) {
	layers := []jsontext.Value{value}
	if value.Kind() == '[' {
		if err := json.Unmarshal(value, &layers); err != nil {
			return nil, err
		}
	}
	context := baseContext()
	for _, layer := range layers {
		var url string
		switch {
		case len(layer) == 0, layer.Kind() == 'n':
			context = baseContext()
		case layer.Kind() == '{':
			if err := context.define(layer); err != nil {
				return nil, err
			}
		case json.Unmarshal(layer, &url) == nil && url == baseContextURL:
			maps.Copy(context, baseContext())
		default:
			return nil, fmt.Errorf(`cannot use %.80q in @context: give prefixes in place, as {"PREFIX":"IRI"}, since this registry fetches no context`, layer)
		}
	}
	return context, nil
}

func (c termContext) define(layer jsontext.Value) error {
	var definitions map[string]jsontext.Value
	if err := json.Unmarshal(layer, &definitions); err != nil {
		return err
	}
	for term, definition := range definitions {
		if term == "@version" {
			continue
		}
		var expanded struct {
			IRI string `json:"@id"`
		}
		isKeyword := strings.HasPrefix(term, "@") && term != "@vocab"
		if isKeyword || json.Unmarshal(definition, &expanded.IRI) != nil && (json.Unmarshal(definition, &expanded) != nil || expanded.IRI == "") {
			return fmt.Errorf(`cannot use %.80q in @context: give a term or a prefix, with an IRI or {"@id":"IRI"}`, term)
		}
		c[term] = expanded.IRI
	}
	return nil
}

// resolve returns the field of an entry that a filter's key names, such as
// "metadata.region". A term of another vocabulary is foreign, and comes back as its IRI.
func (c termContext) resolve(key string) (field string, foreign bool) {
	iri := c.expand(key, maxDefinitionDepth)
	if term, path, ok := strings.Cut(key, "."); ok && !strings.Contains(key, "://") {
		if iri = c.expand(term, maxDefinitionDepth); iri != "" {
			iri += "." + path
		}
	}
	switch name, ours := strings.CutPrefix(iri, ardNamespace); {
	case !ours:
		return iri, iri != ""
	case name == "mediaType":
		return "type", false
	default:
		return name, false
	}
}

// expand returns "" for a term that has no IRI, as with a prefix that nothing binds.
func (c termContext) expand(term string, depth int) string {
	definition, defined := c[term]
	prefix, suffix, hasPrefix := strings.Cut(term, ":")
	switch {
	case depth == 0, term == "":
		return ""
	case hasPrefix && (strings.HasPrefix(suffix, "//") || prefix == "urn"):
		return term
	case defined:
		return c.expand(definition, depth-1)
	case !hasPrefix:
		prefix, suffix = "@vocab", term
	}
	if namespace := c.expand(c[prefix], depth-1); namespace != "" {
		return namespace + suffix
	}
	return ""
}
