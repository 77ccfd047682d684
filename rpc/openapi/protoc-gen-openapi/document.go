package main

import "github.com/google/jsonschema-go/jsonschema"

// These are the objects of OpenAPI 3.1, as far as the document uses them.
type (
	schema = jsonschema.Schema

	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       info                            `json:"info"`
		Servers    []server                        `json:"servers"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	info struct {
		Title       string `json:"title"`
		Version     string `json:"version"`
		Description string `json:"description"`
	}
	server struct {
		URL string `json:"url"`
	}
	components struct {
		Schemas         map[string]*schema        `json:"schemas"`
		SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
	}
	securityScheme struct {
		Type        string `json:"type"`
		Scheme      string `json:"scheme"`
		Description string `json:"description"`
	}
	operation struct {
		ID          string              `json:"operationId"`
		Description string              `json:"description"`
		Security    []requirement       `json:"security"`
		Parameters  []parameter         `json:"parameters,omitempty"`
		RequestBody *requestBody        `json:"requestBody,omitempty"`
		Responses   map[string]response `json:"responses"`
	}
	requirement map[string][]string
	parameter   struct {
		Name        string  `json:"name"`
		In          string  `json:"in"`
		Description string  `json:"description,omitempty"`
		Required    bool    `json:"required,omitzero"`
		Schema      *schema `json:"schema"`
	}
	requestBody struct {
		Required bool    `json:"required"`
		Content  content `json:"content"`
	}
	response struct {
		Description string  `json:"description"`
		Content     content `json:"content,omitempty"`
	}
	content   map[string]mediaType
	mediaType struct {
		Schema *schema `json:"schema"`
	}
)

func newDocument() *document {
	return &document{
		OpenAPI: "3.1.0",
		Info: info{
			Title:       "a2a-node",
			Version:     "1",
			Description: "The HTTP API of a node. Answers may gain members in a later release. A request with an unknown parameter or member is refused.",
		},
		Servers: []server{{"/"}},
		Paths:   make(map[string]map[string]operation),
		Components: components{
			Schemas: make(map[string]*schema),
			SecuritySchemes: map[string]securityScheme{
				"apiToken":  {"http", "bearer", "The file api-token in the node's data folder."},
				"readToken": {"http", "bearer", "The file read-token in the node's data folder. A read over loopback needs no token."},
			},
		},
	}
}

func asJSON(s *schema) content { return content{"application/json": {s}} }
