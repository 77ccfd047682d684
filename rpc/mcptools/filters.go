package mcptools

import (
	"cmp"

	"github.com/google/jsonschema-go/jsonschema"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// filters are the arguments that the lookups share.
type filters struct {
	Text            string   `json:"text,omitempty" jsonschema:"The task in a few words, such as: score a payment for fraud. Matched against names, descriptions, tags and examples."`
	MinConfidence   *float64 `json:"minConfidence,omitempty" jsonschema:"With text, leaves out agents that are less likely than this to fit it. Lower it only if the user asks to see poor matches."`
	Tags            []string `json:"tags,omitempty" jsonschema:"One skill has all these tags. Use tags that list_tags or a result has shown; do not guess."`
	Skill           string   `json:"skill,omitempty" jsonschema:"That same skill has this id."`
	Version         string   `json:"version,omitempty" jsonschema:"A semantic version range, such as ^2 or >=1.4.0."`
	Namespaces      []string `json:"namespaces,omitempty" jsonschema:"Published by any of these teams."`
	Fleets          []string `json:"fleets,omitempty" jsonschema:"Of any of these fleets. Leave it out for this organisation's own agents; name a partner only if the user asks for that partner."`
	Regions         []string `json:"regions,omitempty" jsonschema:"Runs in any of these regions."`
	Capabilities    []string `json:"capabilities,omitempty" jsonschema:"Has all of these: streaming, pushNotifications, stateTransitionHistory, extendedAgentCard or extension URIs."`
	Auth            []string `json:"auth,omitempty" jsonschema:"What the caller can present, of: none, bearer, basic, apiKey, oauth2, openIdConnect, mtls."`
	Binding         string   `json:"binding,omitempty" jsonschema:"Offers this transport: JSONRPC, GRPC or HTTP+JSON."`
	ProtocolVersion string   `json:"protocolVersion,omitempty" jsonschema:"Speaks this version of A2A, such as 1.0 or 0.3."`
	InputMode       string   `json:"inputMode,omitempty" jsonschema:"Takes this media type, such as application/pdf."`
	OutputMode      string   `json:"outputMode,omitempty" jsonschema:"Gives this media type."`
	Statuses        []string `json:"statuses,omitempty" jsonschema:"Any of up, stale and down. The default is up and stale."`
}

func (in filters) query() *a2anodev1.Query {
	floor := cmp.Or(in.MinConfidence, new(a2anodev1.DefaultMinConfidence))
	if in.Text == "" || *floor == 0 { // Some models fill in every argument.
		floor = nil
	}
	return &a2anodev1.Query{
		Text: in.Text, MinConfidence: floor, Skills: &a2anodev1.SkillFilter{Tags: in.Tags, Id: in.Skill}, Version: in.Version,
		Namespaces: in.Namespaces, Fleets: in.Fleets, Regions: in.Regions, Capabilities: in.Capabilities, Auth: in.Auth,
		Binding: in.Binding, ProtocolVersion: in.ProtocolVersion, InputMode: in.InputMode, OutputMode: in.OutputMode,
		Statuses: in.Statuses,
	}
}

// lookupSchema is for an input that has filters and a limit.
func lookupSchema[In any](usual, most int) *jsonschema.Schema {
	schema := schemaOf[In]()
	limit, floor := schema.Properties["limit"], schema.Properties["minConfidence"]
	limit.Minimum, limit.Maximum, limit.Default = new(1.0), new(float64(most)), encode(usual)
	floor.Minimum, floor.Maximum = new(0.0), new(1.0)
	floor.Description += " The default is " + string(encode(a2anodev1.DefaultMinConfidence)) + "."
	return schema
}

// schemaOf infers the schema of a tool's input or output. A member is given one type, and not also
// null, since some models' APIs take no union of types.
func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // T is one of this package's types.
	}
	for _, property := range schema.Properties {
		if len(property.Types) == 2 && property.Types[0] == "null" {
			property.Type, property.Types = property.Types[1], nil
		}
	}
	return schema
}
