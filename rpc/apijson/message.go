// Package apijson is the JSON form of the API's messages, for HTTP and the command line.
//
// Its invariant: a card goes out as the very bytes that were signed.
package apijson

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Marshal returns a response as the HTTP API gives it, less the newline that ends
// an HTTP answer. A WatchEvent gives the data of its server-sent event, which is
// always one line. An Agent gives its object.
func Marshal(message proto.Message) ([]byte, error) {
	var e Encoder
	if err := e.Message(message); err != nil {
		return nil, err
	}
	return e.buf, nil
}

// Unmarshal reads a request of the Governance service as the HTTP API takes it.
func Unmarshal(data []byte, request proto.Message) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	return protojson.Unmarshal(text, request)
}

// Message appends what [Marshal] returns.
func (e *Encoder) Message(message proto.Message) error {
	switch m := message.(type) {
	case *a2anodev1.GetOriginalResponse:
		e.buf = append(e.buf, m.GetOriginal()...)
	case *a2anodev1.GetKeysResponse:
		e.Raw(m.GetJwks())
	case *a2anodev1.WatchEvent:
		e.Event(m)
	case *peerv1.Entry, *a2anodev1.RevokeRequest:
		return e.signed(m)
	case *a2anodev1.Agent, *a2anodev1.FindResponse, *a2anodev1.ListTagsResponse, *a2anodev1.ListNamespacesResponse,
		*a2anodev1.GetResponse, *a2anodev1.WhyResponse, *a2anodev1.Rollout,
		*a2anodev1.PublishResponse, *a2anodev1.WithdrawResponse, *a2anodev1.PruneResponse, *a2anodev1.DrainResponse, *a2anodev1.ListPeersResponse, *a2anodev1.Status,
		*a2anodev1.Fleet, *a2anodev1.Revocation, *a2anodev1.RootUpdate, *a2anodev1.Partner, *a2anodev1.Partners,
		*a2anodev1.Policy, *a2anodev1.PolicyPreview, *a2anodev1.Ledger:
		e.object(m.ProtoReflect())
	default:
		return fmt.Errorf("%T is not a message of the HTTP API", message)
	}
	return nil
}

// signed writes a message that programs read back, in protobuf's own mapping,
// less the spaces that protojson adds at random.
func (e *Encoder) signed(message proto.Message) error {
	text, err := protojson.Marshal(message)
	if err == nil {
		e.buf, err = jsontext.AppendFormat(e.buf, text)
	}
	return err
}

// omittedIfEmpty are the fields, besides times, that are left out when they are not set.
var omittedIfEmpty = []protoreflect.FullName{
	"a2anode.v1.FindResponse.departed", "a2anode.v1.Status.isolated", "a2anode.v1.Status.model",
	"a2anode.v1.Status.partners", "a2anode.v1.PartnerLink.reason", "a2anode.v1.Partner.suspended",
	"a2anode.v1.GetResponse.matches", "a2anode.v1.Instance.hidden_by", "a2anode.v1.Source.error", "a2anode.v1.AffectedInstance.rule",
	"a2anode.v1.Instance.visible_to", "a2anode.v1.Source.visible_to", "a2anode.v1.Counts.private_instances", "a2anode.v1.Counts.sealed_instances",
}

// leadingFields are written first, in this order. Other fields follow as they are declared.
var leadingFields = map[protoreflect.FullName][]protoreflect.Name{
	"a2anode.v1.Instance":   {"node", "node_id", "region", "status", "last_contact"},
	"a2anode.v1.Peer":       {"id", "name", "region", "address", "in_contact", "last_contact", "self", "voter"},
	"a2anode.v1.Revocation": {"credential_id", "namespace", "issued_before", "revoked_before", "nodes"},
}

// object writes a message from its descriptor. Unlike protojson it leaves cards
// and 64-bit numbers unquoted, and gives times in whole seconds.
func (e *Encoder) object(m protoreflect.Message) {
	switch m := m.Interface().(type) {
	case *a2anodev1.Agent:
		e.agent(m)
		return
	case *timestamppb.Timestamp:
		e.time("", m)
		return
	}
	e.Raw(`{`)
	separator := ""
	for _, field := range fieldsInOrder(m.Descriptor()) {
		if !m.Has(field) && isOptional(field) {
			continue
		}
		e.text(separator, field.JSONName())
		e.Raw(`:`)
		e.value(m.Get(field))
		separator = ","
	}
	e.Raw(`}`)
}

func (e *Encoder) value(value protoreflect.Value) {
	switch v := value.Interface().(type) {
	case protoreflect.Message:
		e.object(v)
	case protoreflect.List:
		e.Raw(`[`)
		for i := range v.Len() {
			if i > 0 {
				e.Raw(`,`)
			}
			e.value(v.Get(i))
		}
		e.Raw(`]`)
	case string:
		e.quote(v)
	default: // a number or a bool
		e.buf = fmt.Append(e.buf, v)
	}
}

func fieldsInOrder(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	declared, leading := message.Fields(), leadingFields[message.FullName()]
	fields := make([]protoreflect.FieldDescriptor, 0, declared.Len())
	for _, name := range leading {
		fields = append(fields, declared.ByName(name))
	}
	for i := range declared.Len() {
		if field := declared.Get(i); !slices.Contains(leading, field.Name()) {
			fields = append(fields, field)
		}
	}
	return fields
}

func isOptional(field protoreflect.FieldDescriptor) bool {
	isTime := field.Message() != nil && field.Message().FullName() == "google.protobuf.Timestamp"
	return isTime || slices.Contains(omittedIfEmpty, field.FullName())
}
