package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/a2a-node/a2a-node/rpc/apijson"
)

// A mapping is a way to write a message as text.
type mapping int

const (
	// inAnswer is package apijson's.
	inAnswer mapping = iota
	// inProtoJSON is protobuf's own, in which bodies and signed records are written.
	inProtoJSON
	// inQuery is that of a query string.
	inQuery
)

// An origin is what a named schema was made from.
type origin struct {
	message protoreflect.FullName
	mapping mapping
}

// descriptor finds a message, field or method, with its comments.
func (g *generator) descriptor(name string) protoreflect.Descriptor {
	found, err := g.files.FindDescriptorByName(protoreflect.FullName(name))
	if err != nil {
		panic(fmt.Sprintf("cannot find %s: %v", name, err))
	}
	return found
}

// define names a schema, and returns a reference to it.
func (g *generator) define(name string, s *schema) *schema {
	g.document.Components.Schemas[name] = s
	return reference(name)
}

func reference(name string) *schema { return &schema{Ref: "#/components/schemas/" + name} }

// message returns the schema of a message, or a reference to it.
func (g *generator) message(message protoreflect.MessageDescriptor, m mapping) *schema {
	switch message.FullName() {
	case "google.protobuf.Timestamp":
		return &schema{Type: "string", Format: "date-time"}
	case "google.protobuf.Duration":
		return &schema{Type: "string", Description: "A duration with its unit, such as 30s."}
	}
	name, from := string(message.Name()), origin{message.FullName(), m}
	if earlier, ok := g.origins[name]; ok {
		if earlier != from {
			g.check(fmt.Errorf("the schema %s would stand for both %v and %v", name, earlier, from))
		}
		return reference(name)
	}
	g.origins[name] = from
	s := &schema{Type: "object", Description: comment(message), Properties: make(map[string]*schema)}
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		s.Properties[field.JSONName()] = g.field(field, m)
		s.PropertyOrder = append(s.PropertyOrder, field.JSONName())
	}
	if m == inAnswer {
		s.Required = g.alwaysWritten(message)
	}
	return g.define(name, s)
}

func (g *generator) alwaysWritten(message protoreflect.MessageDescriptor) (members []string) {
	compiled, err := protoregistry.GlobalTypes.FindMessageByName(message.FullName())
	if err == nil {
		members, err = apijson.AlwaysWritten(compiled)
	}
	g.check(err)
	return members
}

func (g *generator) field(field protoreflect.FieldDescriptor, m mapping) *schema {
	s := g.value(field, m)
	if field.IsList() {
		s = &schema{Type: "array", Items: s}
	}
	if !apijson.IsCard(field) { // whose comment is about its form in gRPC
		s.Description = strings.TrimSpace(comment(field) + " " + s.Description)
	}
	return s
}

// value returns the schema of one value of a field.
func (g *generator) value(field protoreflect.FieldDescriptor, m mapping) *schema {
	kind := field.Kind()
	is64Bit := slices.Contains([]protoreflect.Kind{protoreflect.Int64Kind, protoreflect.Uint64Kind}, kind)
	switch {
	case apijson.IsCard(field):
		return reference("Card")
	case kind == protoreflect.MessageKind && !field.IsMap():
		return g.message(field.Message(), m)
	case kind == protoreflect.StringKind:
		return &schema{Type: "string"}
	case kind == protoreflect.BoolKind:
		return &schema{Type: "boolean"}
	case kind == protoreflect.DoubleKind:
		return &schema{Type: "number"}
	case is64Bit && m == inProtoJSON:
		return &schema{Type: "string", Format: kind.String()}
	case is64Bit, kind == protoreflect.Int32Kind, kind == protoreflect.Uint32Kind:
		return &schema{Type: "integer", Format: kind.String()}
	case kind == protoreflect.BytesKind && m == inProtoJSON:
		return &schema{Type: "string", ContentEncoding: "base64"}
	}
	g.check(fmt.Errorf("%s is of a type that has no schema yet", field.FullName()))
	return new(schema)
}

var underscoredLetter = regexp.MustCompile(`_[a-z]`)

// comment returns what a proto says above a declaration, on one line, with fields named as in JSON.
func comment(d protoreflect.Descriptor) string {
	text := strings.Join(strings.Fields(d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments), " ")
	return underscoredLetter.ReplaceAllStringFunc(text, func(match string) string { return strings.ToUpper(match[1:]) })
}

// A member is one of an object that no proto describes.
type member struct {
	name   string
	schema *schema
}

// object returns the schema of an object that always has these members.
func object(description string, members ...member) *schema {
	s := &schema{Type: "object", Description: description, Properties: make(map[string]*schema)}
	for _, m := range members {
		s.Properties[m.name] = m.schema
		s.Required = append(s.Required, m.name)
	}
	s.PropertyOrder = s.Required
	return s
}

// foreign returns the schema of an object whose members another specification defines.
func foreign(description string) *schema {
	return &schema{Type: "object", Description: description, AdditionalProperties: new(schema)}
}

func text(description string) *schema { return &schema{Type: "string", Description: description} }
