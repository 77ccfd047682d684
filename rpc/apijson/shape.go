package apijson

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/reflect/protoreflect"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// IsCard reports whether a string field holds a card, which is written as an object.
func IsCard(field protoreflect.FieldDescriptor) bool {
	return field.FullName() == "a2anode.v1.Agent.card"
}

// AlwaysWritten returns the sorted names of the members that a message has in every
// answer. It writes an empty one to find out, and so cannot differ from the encoder.
func AlwaysWritten(message protoreflect.MessageType) ([]string, error) {
	empty := message.New()
	if agent, ok := empty.Interface().(*a2anodev1.Agent); ok {
		agent.Card = "{}" // else it is the agent of a delete event
	}
	var e Encoder
	e.object(empty)
	var members map[string]jsontext.Value
	err := json.Unmarshal(e.buf, &members)
	return slices.Sorted(maps.Keys(members)), err
}
