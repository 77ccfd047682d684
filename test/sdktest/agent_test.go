package sdktest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// common has what the SDKs encode in different ways: text outside ASCII, numbers,
// defaults and empty values.
const common = `"name":"Café Desk","description":"Prices a load: 对账 😀","version":"1.0.0",
	"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],
	"skills":[{"id":"quote","name":"Quote","description":"Prices a load.","tags":["freight"],"examples":[]}],
	"capabilities":{"streaming":false,"extensions":[{"uri":"urn:limits","required":false,"params":{"pallets":5,"tolerance":0.00001,"rate":2.0,"grams":1e16}}]}`

const (
	onlyCurrent = `,"supportedInterfaces":[{"url":"ORIGIN/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]`
	alsoOld     = `,"supportedInterfaces":[{"url":"ORIGIN/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"},
		{"url":"ORIGIN/a2a","protocolBinding":"JSONRPC","protocolVersion":"0.3"},{"url":"ORIGIN/rest","protocolBinding":"HTTP+JSON","protocolVersion":"0.3"}]`
	onlyOld = `,"url":"ORIGIN/a2a","protocolVersion":"0.3.0"`

	bearer = `,"securitySchemes":{"jwt":{"httpAuthSecurityScheme":{"scheme":"bearer"}}},"securityRequirements":[{"schemes":{"jwt":{}}}]`
	oauth  = `,"securitySchemes":{"id":{"oauth2SecurityScheme":{"flows":{"clientCredentials":{"tokenUrl":"https://id.example/token","scopes":{"read":"Read"}}}}}},
		"securityRequirements":[{"schemes":{"id":{"list":["read"]}}}]`
	oldAPIKey = `,"securitySchemes":{"key":{"type":"apiKey","in":"header","name":"X-Key"}},"security":[{"key":[]}]`
)

// An agent is an SDK's server, with the file of the keys that it signs with.
type agent struct{ origin, jwks string }

func (s sdk) startAgent(t *testing.T, members, mode string) agent {
	t.Helper()
	cmd := s.command(t, "agent", "{"+common+members+"}", mode)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.
	var ready struct {
		Origin string
		JWKS   json.RawMessage
	}
	check(t, json.NewDecoder(stdout).Decode(&ready))
	a := agent{ready.Origin, filepath.Join(t.TempDir(), "jwks.json")}
	check(t, os.WriteFile(a.jwks, ready.JWKS, 0o600))
	return a
}

// wantPublished starts a node on the source, and returns the agent once it is up
// and found by its kind of authentication.
func wantPublished(t *testing.T, source, auth string) (*e2e.Node, e2e.Agent) {
	t.Helper()
	node, err := startNode(t, "--card", source)
	check(t, err)
	var found []e2e.Agent
	check(t, e2e.Await(t.Context(), func() (err error) {
		if found, err = node.Find(t.Context(), "status=up&tag=freight"); err == nil && len(found) != 1 {
			err = fmt.Errorf("found %d agents", len(found))
		}
		return err
	}))
	if matching, err := node.Find(t.Context(), "auth="+auth); err != nil || len(matching) != 1 {
		t.Fatalf("auth=%s finds %d agents, %v; the card is %s", auth, len(matching), err, found[0].Card)
	}
	return node, found[0]
}

func TestACardThatAnSDKServesAndSignsIsVerifiedAndPublished(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		sdk                 sdk
		members, mode, auth string
	}{
		"Python":                    {python, onlyCurrent + oauth, "", "oauth2"},
		"Python with 0.3 too":       {python, alsoOld + bearer, "", "bearer"},
		"Python 1.1":                {python11, alsoOld + oauth, "", "oauth2"},
		"Python 0.3":                {python03, onlyOld + oldAPIKey, "", "apiKey"},
		"JavaScript":                {javascript, onlyCurrent, "", "none"},
		"JavaScript in JSON form":   {javascript, onlyCurrent + bearer, "toJSON", "bearer"},
		"JavaScript legacyCompat":   {javascript, onlyCurrent, "legacyCompat", "none"},
		"JavaScript serves 0.3 too": {javascript, alsoOld, "legacyCompat", "none"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := tc.sdk.startAgent(t, tc.members, tc.mode)
			if printed, err := run(t, "", "verify", a.origin, "--jwks", a.jwks); err != nil {
				t.Fatalf("%v: %s", err, printed)
			}
			node, found := wantPublished(t, a.origin+";jwks="+a.jwks, tc.auth)

			original, err := node.Run(t.Context(), "get", found.ID, "--original")
			check(t, err)
			for _, change := range [][2]string{{"/a2a", "/other"}, {"Prices", "Steals"}, {"pallets", "crates"}} {
				printed, err := run(t, strings.ReplaceAll(string(original), change[0], change[1]), "verify", "-", "--jwks", a.jwks)
				if err == nil || !strings.Contains(printed, "is not as the key") {
					t.Errorf("with %s for %s: %s", change[1], change[0], printed)
				}
			}
			for _, caller := range []sdk{python, javascript} {
				if got := caller.read(t, node, found.CardURL)[0]; got.mismatch(found.Card) != nil || len(got.Logged) > 0 {
					t.Errorf("%s reads %+v from %s", caller, got, found.Card)
				}
			}
		})
	}
}

func TestAJavaScriptAgentOfVersion03IsPublished(t *testing.T) {
	t.Parallel()
	a := javascript.startAgent(t, onlyOld+oldAPIKey, "0.3")
	if _, found := wantPublished(t, a.origin, "apiKey"); found.ProtocolVersion != "0.3" || found.URL != a.origin+"/a2a" {
		t.Errorf("found %+v", found)
	}
}

// The JavaScript SDK serves its own form of a scheme, and leaves that out of what it signs.
func TestAJavaScriptAgentsSchemesAreReadButNotVouchedFor(t *testing.T) {
	t.Parallel()
	for auth, members := range map[string]string{"bearer": bearer, "oauth2": oauth} {
		t.Run(auth, func(t *testing.T) {
			t.Parallel()
			a := javascript.startAgent(t, onlyCurrent+members, "")
			node, found := wantPublished(t, a.origin, auth)
			if got := python.read(t, node, found.CardURL)[0]; len(got.Schemes) != 1 {
				t.Errorf("a caller reads %+v from %s", got, found.Card)
			}
			if printed, err := run(t, "", "verify", a.origin, "--jwks", a.jwks); err != nil || !strings.Contains(printed, "/securitySchemes") {
				t.Errorf("verify does not list the schemes as unsigned: %v: %s", err, printed)
			}
			// A node that refuses a card at its start may exit or go on. It says why in its log.
			strict, _ := startNode(t, "--card", a.origin+";jwks="+a.jwks)
			check(t, e2e.Await(t.Context(), func() error {
				if !strings.Contains(strict.Log(), "AgentCard.toJSON") {
					return fmt.Errorf("no refusal in %s", strict.Log())
				}
				return nil
			}))
		})
	}
}
