// Package openapi holds the OpenAPI description of the HTTP API.
//
// Its invariant: the document is never edited. scripts/generate derives it from the
// table of operations, the protos and package apijson.
package openapi

import _ "embed"

// Document is the description, in JSON. Nothing may change it.
//
//go:embed openapi.json
var Document []byte
