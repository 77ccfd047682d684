package agentcard_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/a2a-node/a2a-node/agentcard"
)

func TestPayloadACoversAllButSignaturesAndPayloadBOnlyTheSchema(t *testing.T) {
	card := []byte(`{"signatures":[], "url":"u", "name":"é", "description":"", "x":{"signatures":1.50},
		"capabilities":{"streaming":false,"extensions":[{"required":false,"params":{"f":false,"z":0,"e":[{},null,""]}}]}}`)
	a, errA := agentcard.PayloadA(card)
	b, errB := agentcard.FormB.Payload(card)
	if err := errors.Join(errA, errB); err != nil {
		t.Fatal(err)
	}
	const wantA = `{"capabilities":{"extensions":[{"params":{"e":[{},null,""],"f":false,"z":0},"required":false}],"streaming":false},"description":"","name":"é","url":"u","x":{"signatures":1.5}}`
	const wantB = `{"capabilities":{"extensions":[{"params":{"f":false,"z":0}}],"streaming":false},"name":"é"}`
	if string(a) != wantA || string(b) != wantB {
		t.Errorf("A = %s\nB = %s", a, b)
	}
}

// sample returns JSON that sets every field of m, and what payload B keeps of it.
// Each boolean is false, which only a field with presence keeps.
func sample(m protoreflect.MessageDescriptor) (given, kept string) {
	if m.FullName() == "google.protobuf.Struct" {
		return `{"k":1}`, `{"k":1}`
	}
	var all, signed []string
	for i := range m.Fields().Len() {
		f := m.Fields().Get(i)
		format, value := `%q:%s`, f
		if f.IsMap() {
			format, value = `%q:{"k":%s}`, f.MapValue()
		} else if f.IsList() {
			format = `%q:[%s]`
		}
		given, kept := `"s"`, `"s"`
		if value.Kind() == protoreflect.BoolKind {
			given, kept = "false", "false"
		} else if value.Message() != nil {
			given, kept = sample(value.Message())
		}
		all = append(all, fmt.Sprintf(format, f.JSONName(), given))
		if f.Name() != "signatures" && (kept != "false" || f.HasPresence()) {
			signed = append(signed, fmt.Sprintf(format, f.JSONName(), kept))
		}
	}
	slices.Sort(signed)
	return "{" + strings.Join(all, ",") + "}", "{" + strings.Join(signed, ",") + "}"
}

func TestPayloadBKnowsEveryFieldOfTheProto(t *testing.T) {
	card, want := sample((&a2apb.AgentCard{}).ProtoReflect().Descriptor())
	if got, err := agentcard.FormB.Payload([]byte(card)); string(got) != want || err != nil {
		t.Errorf("%v\n got %s\nwant %s", err, got, want)
	}
}

func TestReplacingSignaturesKeepsThePayload(t *testing.T) {
	card := []byte(`{ "signatures": [{"protected":"p","signature":"1","note":1}], "name": "a" }`)
	signed, err := agentcard.ReplaceSignatures(card, agentcard.Signature{Protected: "q", Signature: "2", Header: []byte(`{"k": 1}`)})
	const want = `{"name":"a","signatures":[{"protected":"q","signature":"2","header":{"k":1}}]}`
	if string(signed) != want || err != nil {
		t.Fatalf("got %s, %v", signed, err)
	}
	if sigs, err := agentcard.Signatures(signed); err != nil || len(sigs) != 1 || string(sigs[0].Header) != `{"k":1}` {
		t.Errorf("got %v, %v", sigs, err)
	}
	if _, err := agentcard.ReplaceSignatures(card, make([]agentcard.Signature, 33)...); !errors.Is(err, agentcard.ErrTooLarge) {
		t.Errorf("33 signatures: got %v, want ErrTooLarge", err)
	}
	_, err = agentcard.Signatures([]byte(`{"signatures":"x"}`))
	wantError(t, err, "not a list")
}
