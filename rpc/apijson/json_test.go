package apijson_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apijson"
)

func ExampleMarshal() {
	data, _ := apijson.Marshal(&a2anodev1.ListPeersResponse{Peers: []*a2anodev1.Peer{
		{Id: "payments/5c1e", Name: "eu-1", Region: "eu", Address: "10.0.3.7:7420", InContact: true},
	}})
	fmt.Println(string(data))
	// Output: {"peers":[{"id":"payments/5c1e","name":"eu-1","region":"eu","address":"10.0.3.7:7420","inContact":true,"self":false,"voter":false,"links":[]}]}
}

// Agents are written by hand, so a new field could be missed or mixed up.
func TestJSONHasEveryFieldAsProtojsonDoes(t *testing.T) {
	for _, message := range []proto.Message{
		&a2anodev1.FindResponse{}, &a2anodev1.GetResponse{}, &a2anodev1.PublishResponse{},
		&a2anodev1.WithdrawResponse{}, &a2anodev1.ListPeersResponse{}, &a2anodev1.Status{}, &a2anodev1.WhyResponse{}, &a2anodev1.Agent{}, &a2anodev1.ListTagsResponse{},
		&a2anodev1.ListNamespacesResponse{},
	} {
		fill(message.ProtoReflect())
		ours, err := apijson.Marshal(message)
		must(t, err)
		theirs := strings.ReplaceAll(protojson.Format(message), `"[\"card\"]"`, `["card"]`)
		var got, want any
		must(t, json.Unmarshal(ours, &got))
		must(t, json.Unmarshal([]byte(theirs), &want))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %s\nwant %s", ours, theirs)
		}
	}
}

// Each response is written three times: empty, with empty messages in its lists, and full.
func TestAnswersKeepTheirBytes(t *testing.T) {
	var got []string
	for _, message := range []proto.Message{
		&a2anodev1.FindResponse{}, &a2anodev1.GetResponse{}, &a2anodev1.PublishResponse{}, &a2anodev1.WithdrawResponse{},
		&a2anodev1.ListPeersResponse{}, &a2anodev1.Status{}, &a2anodev1.WhyResponse{}, &a2anodev1.Agent{}, &a2anodev1.Rollout{},
		&a2anodev1.Fleet{}, &a2anodev1.Revocation{}, &a2anodev1.RootUpdate{}, &a2anodev1.Policy{}, &a2anodev1.PolicyPreview{}, &a2anodev1.Ledger{},
	} {
		for _, prepare := range []func(protoreflect.Message){func(protoreflect.Message) {}, addEmptyItems, fill} {
			m := message.ProtoReflect().New()
			prepare(m)
			data, err := apijson.Marshal(m.Interface())
			must(t, err)
			got = append(got, string(data))
		}
	}
	golden, err := os.ReadFile("testdata/answers.jsonl")
	must(t, err)
	want := strings.FieldsFunc(string(golden), func(r rune) bool { return r == '\r' || r == '\n' })
	if !slices.Equal(got, want) {
		t.Errorf("the answers differ from testdata/answers.jsonl:\n%s", strings.Join(got, "\n"))
	}
}

func addEmptyItems(m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); field.IsList() {
			list := m.Mutable(field).List()
			list.Append(list.NewElement())
		}
	}
}

// fill gives each field a value of its own.
func fill(m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		switch {
		case field.IsList():
			list := m.Mutable(field).List()
			list.Append(sample(field, list.NewElement()))
			list.Append(sample(field, list.NewElement()))
		case field.Name() != "nanos":
			m.Set(field, sample(field, m.NewField(field)))
		}
	}
}

func sample(field protoreflect.FieldDescriptor, empty protoreflect.Value) protoreflect.Value {
	switch field.Kind() {
	case protoreflect.MessageKind:
		fill(empty.Message())
		return empty
	case protoreflect.StringKind:
		if field.Name() == "card" {
			return protoreflect.ValueOf(`["card"]`)
		}
		return protoreflect.ValueOf(string(field.Name()) + " \"é\\\n\x1b")
	case protoreflect.Int32Kind:
		return protoreflect.ValueOf(int32(field.Number()))
	case protoreflect.Uint32Kind:
		return protoreflect.ValueOf(uint32(field.Number()))
	case protoreflect.Uint64Kind:
		return protoreflect.ValueOf(uint64(1)<<63 + uint64(field.Number()))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(2.5)
	case protoreflect.Int64Kind:
		return protoreflect.ValueOf(int64(1_800_000_000))
	default:
		return protoreflect.ValueOf(true)
	}
}

func TestEventIsOneLineHoweverAPeerSpacedItsCard(t *testing.T) {
	data, err := apijson.Marshal(&a2anodev1.WatchEvent{Agent: &a2anodev1.Agent{Id: "a/b", Card: "{\r\n\n\"name\":\r\"b\"}"}})
	if err != nil || strings.ContainsAny(string(data), "\r\n") || !json.Valid(data) {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestJSONRefusesWhatIsNoResponse(t *testing.T) {
	if data, err := apijson.Marshal(&a2anodev1.FindRequest{}); err == nil {
		t.Errorf("got %s", data)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
