package agentcard_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

// checkClean holds that a card's clean form is 1.0, is its own clean form, reads
// the same in the Go SDK, and asks callers for the same credentials.
func checkClean(t *testing.T, c *agentcard.Card) {
	t.Helper()
	clean, _, err := c.Clean()
	if err != nil {
		t.Fatal(err)
	}
	facts, err := agentcard.Describe(clean)
	if err != nil {
		t.Fatalf("%v in %s", err, clean)
	}
	checkSDKAgrees(t, clean, facts)
	again, changes, err := read(t, string(clean)).Clean()
	if err != nil || !bytes.Equal(again, clean) || len(changes) > 0 {
		t.Errorf("cleaning\n%s\nagain gives %v, %v and\n%s", clean, err, changes, again)
	}
	if got := findings(string(clean), agentcard.LintOptions{}); strings.Contains(got, "old-dialect") || strings.Contains(got, "field-nonstandard") {
		t.Errorf("%s in %s", got, clean)
	}
	if _, served := serve(t, string(c.Original()), agentcard.Placement{}); !reflect.DeepEqual(served.Auth, facts.Auth) {
		t.Errorf("authentication went from %v to %v in %s", served.Auth, facts.Auth, clean)
	}
}

func TestCleanNamesAllThatItTakes(t *testing.T) {
	for members, want := range map[string]string{
		`"signatures":[{"protected":"a","signature":"b"}]`:    ".signatures dropped: they do not hold",
		`"capabilities":{"state_transition_history":true}`:    ".capabilities.state_transition_history dropped",
		`"additionalInterfaces":[{"url":"TODO"}]`:             ".additionalInterfaces[0].url dropped this interface",
		`"defaultInputModes":["text"]`:                        `.defaultInputModes[0] rewritten as "text/plain"`,
		`"iconUrl":{"small":"a"}`:                             `.iconUrl does not fit A2A 1.0, and is kept as "x-iconUrl"`,
		`"authentication":{"schemes":["bearer"],"note":"hi"}`: ".authentication removed",
		endpointAt("grpcs://a.example", "GRPC"):               `.supportedInterfaces[0].url rewritten as "a.example:443"`,
		twoFlows:                                              "gives each OAuth flow a scheme of its own",
	} {
		_, changes, err := read(t, amended(t, members)).Clean()
		if got := fmt.Sprint(changes); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s\n got %s, %v\nwant %s", members, got, err, want)
		}
	}
}

func TestCleanKeepsSignaturesOfACardThatItDoesNotChange(t *testing.T) {
	clean, _, _ := read(t, faultless).Clean()
	signed, err := agentcard.ReplaceSignatures(clean, agentcard.Signature{Protected: "a", Signature: "b"})
	if err != nil {
		t.Fatal(err)
	}
	again, changes, _ := read(t, string(signed)).Clean()
	if kept, _ := agentcard.Signatures(again); len(kept) != 1 || len(changes) > 0 {
		t.Errorf("got %v and %s", changes, again)
	}
}
