package e2e

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHeadersReachOnlyTheirOriginAndAreNeverShown(t *testing.T) {
	t.Parallel()
	guarded := func(token string) map[string]mockRoute {
		return map[string]mockRoute{"*": {
			Answers:  []mockAnswer{{Body: checkableCard("")}},
			Requires: map[string]string{"Authorization": token, "X-Team": "hush-team"},
		}}
	}
	agent := newMockAgent(t, guarded("hush-1"))
	other := newMockAgent(t, map[string]mockRoute{"*": {Answers: []mockAnswer{{}}}})
	redirecting := newMockAgent(t, cardRoutes(mockAnswer{Status: http.StatusFound, Headers: map[string]string{"Location": other.URL}}))
	file := sourceFile(t, "Authorization: hush-1\r\n")
	headers := ";interval=100ms;header=X-Team: hush-team;header-file=" + file
	n := followSources(t,
		agent.URL+";name=a;health="+other.URL+headers,
		cardFile(t, card("b", "1.0.0"))+";health="+agent.URL+headers,
		redirecting.URL+headers)
	awaitFound(t, n, "", "payments/a 1.0.0 up", "payments/b 1.0.0 up")

	agent.serve(guarded("hush-2"))
	shown := awaitSourceProblem(t, n, "refuses the credentials")
	evidence := filepath.Join(t.TempDir(), "release.yaml")
	printed, err := runOffline(t, "check", "--dev", "--evidence", evidence, agent.URL+headers)
	if err == nil || !strings.Contains(printed, "refuses the credentials") {
		t.Errorf("check with an old token printed:\n%s", printed)
	}
	manifest, err := os.ReadFile(evidence)
	check(t, err)

	check(t, os.WriteFile(file, []byte("Authorization: hush-2"), 0o600))
	agent.awaitAnswers(t, http.StatusOK, 4)
	awaitFound(t, n, "", "payments/a 1.0.0 up", "payments/b 1.0.0 up")
	_, err = runOffline(t, "check", "--dev", agent.URL+headers)
	check(t, err)

	if shown += printed + string(manifest) + n.Log(); strings.Contains(shown, "hush") {
		t.Errorf("a header's value is shown:\n%s", shown)
	}
	if other.saw("hush") {
		t.Error("a header went to another origin")
	}
}

func TestHeadersNeverPassThroughAProxyInTheClear(t *testing.T) {
	t.Parallel()
	proxy := newMockAgent(t, cardRoutes(mockAnswer{Body: card("Proxied", "1.0.0")}))
	agent := newMockAgent(t, cardRoutes(mockAnswer{Body: card("Direct", "1.0.0")}))
	// This address leads to loopback, yet is not exempt from the proxy.
	wildcard := strings.Replace(agent.URL, "127.0.0.1", "0.0.0.0", 1)
	n := start(t, newFleet(t, "acme"), Spec{
		Name: "sidecar", Namespace: "payments",
		Prefix: []string{"env", "HTTP_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy="},
		Flags:  []string{"--card", wildcard, "--card", wildcard + ";header=X-Key: hush"},
	})
	awaitFound(t, n, "", "payments/direct 1.0.0 up", "payments/proxied 1.0.0 up")
	if proxy.saw("hush") || !agent.saw("hush") {
		t.Error("the header did not go straight to the agent")
	}
}

func TestPrivateCAIsTrustedByRunAndCheck(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(newMockAgent(t, cardRoutes(mockAnswer{Body: checkableCard("")})))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	trusted := server.URL + ";ca=" + sourceFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	n := followSources(t, trusted, server.URL)
	awaitFound(t, n, "", "payments/scorer 1.0.0 up")
	awaitSourceProblem(t, n, "ca=FILE")
	_, err := runOffline(t, "check", trusted)
	check(t, err)
}

// checkableCard passes check, with members that each end in a comma.
func checkableCard(members string) []byte {
	return fmt.Appendf(nil, `{%s"name":"Scorer","description":"Scores payments.","version":"1.0.0",
		"supportedInterfaces":[{"url":"https://fraud.example/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}],
		"skills":[{"id":"score_fraud","name":"Score fraud","tags":["fraud"]}]}`, members)
}

func TestAgentsOfEitherA2AVersionArePublished(t *testing.T) {
	t.Parallel()
	speaking := func(version string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if cmp.Or(req.Header.Get("A2A-Version"), "0.3") != version {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			_, _ = w.Write(card("v"+version, "1.0.0"))
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	awaitFound(t, followSources(t, speaking("0.3"), speaking("1.0")), "", "payments/v0-3 1.0.0 up", "payments/v1-0 1.0.0 up")
}

func TestNodeOutlastsAnErrorInPlaceOfItsAgentsCard(t *testing.T) {
	t.Parallel()
	failing, serving := cardRoutes(mockAnswer{Body: []byte(`{"error":"no model"}`)}), cardRoutes(mockAnswer{Body: card("Scorer", "1.0.0")})
	t.Run("at start", func(t *testing.T) {
		agent := newMockAgent(t, failing)
		n := followSources(t, agent.URL, cardFile(t, card("Desk", "1.0.0")))
		awaitFound(t, n, "", "payments/desk 1.0.0 up")
		awaitSourceProblem(t, n, "not a card")
		agent.serve(serving)
		awaitFound(t, n, "", "payments/desk 1.0.0 up", "payments/scorer 1.0.0 up")
	})
	t.Run("later", func(t *testing.T) {
		agent := newMockAgent(t, serving)
		n := followSources(t, agent.URL)
		awaitFound(t, n, "", "payments/scorer 1.0.0 up")
		agent.serve(failing)
		awaitSourceAgent(t, n, "scorer", "down")
	})
}

// awaitSourceAgent waits until an agent of "payments" has a status, which may be "down".
func awaitSourceAgent(t *testing.T, n *Node, name, status string) {
	t.Helper()
	eventually(t, func() error {
		body, err := n.Get(t.Context(), "/v1/agents/payments/"+name)
		var answer struct{ Agent Agent }
		if err := cmp.Or(err, json.Unmarshal(body, &answer)); err != nil || answer.Agent.Status == status {
			return err
		}
		return fmt.Errorf("%s is %s, want %s", name, answer.Agent.Status, status)
	})
}

// signAsAuthor signs a card with a new key, and returns it with that key's JWKS.
func signAsAuthor(t *testing.T, text []byte) (signed []byte, jwks string) {
	t.Helper()
	f, path := newFleet(t, "partner"), filepath.Join(t.TempDir(), "jwks.json")
	key, err := f.Credential(t.Context(), "author")
	check(t, err)
	signed, err = output(f.binary.command(t.Context(), nil, "sign", cardFile(t, text), "--key", key, "--jwks-out", path))
	check(t, err)
	keys, err := os.ReadFile(path)
	check(t, err)
	return signed, string(keys)
}

func TestCardGoesDownWhenItsKeyLeavesTheJWKS(t *testing.T) {
	t.Parallel()
	signed, keys := signAsAuthor(t, checkableCard(""))
	_, otherKeys := signAsAuthor(t, checkableCard(""))
	agent, jwks := newMockAgent(t, map[string]mockRoute{"*": {Answers: []mockAnswer{{Body: signed}}}}), sourceFile(t, keys)
	sources := map[string]string{
		"a": agent.URL, "b": agent.URL + ";health=" + agent.URL,
		"c": cardFile(t, signed), "d": cardFile(t, signed) + ";health=" + agent.URL,
	}
	var flags []string
	for name, source := range sources {
		flags = append(flags, source+";name="+name+";jwks="+jwks)
	}
	n := followSources(t, flags...)
	for _, step := range []struct{ keys, status string }{{keys, "up"}, {otherKeys, "down"}, {keys, "up"}} {
		check(t, os.WriteFile(jwks, []byte(step.keys), 0o600))
		for name := range sources {
			awaitSourceAgent(t, n, name, step.status)
		}
		if _, err := runOffline(t, "check", agent.URL+";jwks="+jwks, "--dev"); (err == nil) != (step.status == "up") {
			t.Errorf("while the agent is %s, check gives %v", step.status, err)
		}
	}
}

func TestRemovedKeyTakesDownOnlyItsOwnCard(t *testing.T) {
	t.Parallel()
	kept, keptKeys := signAsAuthor(t, card("kept", "1.0.0"))
	gone, goneKeys := signAsAuthor(t, card("gone", "1.0.0"))
	var a, b struct{ Keys []json.RawMessage }
	check(t, cmp.Or(json.Unmarshal([]byte(keptKeys), &a), json.Unmarshal([]byte(goneKeys), &b)))
	jwks := sourceFile(t, fmt.Sprintf(`{"keys":[%s,%s]}`, a.Keys[0], b.Keys[0]))
	n := followSources(t, cardFile(t, fmt.Appendf(nil, "[%s,%s]", kept, gone))+";jwks="+jwks)
	awaitFound(t, n, "", "payments/gone 1.0.0 up", "payments/kept 1.0.0 up")
	check(t, os.WriteFile(jwks, []byte(keptKeys), 0o600))
	awaitFound(t, n, "", "payments/kept 1.0.0 up")
}

func TestUnauthorizedFetchAdvisesAHeader(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		n := followSources(t, newMockAgent(t, cardRoutes(mockAnswer{Status: status})).URL)
		if shown := awaitSourceProblem(t, n, "header-file="); strings.Contains(shown, "base URL") {
			t.Errorf("the advice is to give another URL: %s", shown)
		}
	}
}

func TestTimestampInACardIsAProblemAndNoReasonToPublish(t *testing.T) {
	t.Parallel()
	stamped := func(members string) map[string]mockRoute {
		var answers []mockAnswer
		for i := range 1000 {
			answers = append(answers, mockAnswer{Body: checkableCard(fmt.Sprintf(`%s"generatedAt":%d,`, members, i))})
		}
		return cardRoutes(answers...)
	}
	agent := newMockAgent(t, stamped(""))
	n := followSources(t, agent.URL)
	awaitSourceProblem(t, n, "generatedAt")
	held := awaitOneUp(t, n, "")
	// By the second answer from now, the node has acted on the first.
	agent.awaitAnswers(t, http.StatusOK, agent.answered(http.StatusOK)+2)
	if now := awaitOneUp(t, n, ""); now.Digest != held.Digest {
		t.Errorf("the card was published again:\n%s\n%s", held.Card, now.Card)
	}
	agent.serve(stamped(`"capabilities":{"streaming":true},`))
	awaitFound(t, n, "capability=streaming", "payments/scorer 1.0.0 up")
}

func TestSourceWithASecretIsRefusedByItsFileUnlessAllowed(t *testing.T) {
	t.Parallel()
	path := cardFile(t, checkableCard(`"apiKey":"k3y-0f-th3-d00r-12345",`))
	folder := filepath.Dir(path)
	_, err := newFleet(t, "acme").Start(t.Context(), Spec{Name: "strict", Namespace: "payments", Flags: []string{"--card", folder}})
	if got := fmt.Sprint(err); !strings.Contains(got, path) || !strings.Contains(got, "$.apiKey") || strings.Contains(got, "d00r") {
		t.Errorf("want a refusal that names the file and the field, and not the secret: %v", err)
	}
	awaitFound(t, followSources(t, folder+";allow-secrets=true"), "", "payments/scorer 1.0.0 up")
}
