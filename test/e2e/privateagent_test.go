package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/testkit/agenttest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func posted(t *testing.T, n *Node, path, body string) string {
	t.Helper()
	answer, err := http.Post("http://"+n.API+path, "application/json", strings.NewReader(body))
	check(t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	check(t, err)
	return string(text)
}

func TestAPrivateAgentIsOrdinaryOnAMemberUntilItsAudienceNarrows(t *testing.T) {
	t.Parallel()
	const id, message = "hr/planner", `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"role":"user","messageId":"1","parts":[]}}}`
	f, protocol := newFleet(t, "acme"), agenttest.Protocols(false)[0]
	planner := protocol.Card("Planner", agenttest.Start(t, protocol).URL)
	publisher := start(t, f, Spec{Name: "publisher", Namespace: "hr"})
	outsider := start(t, f, Spec{Name: "outsider", Namespace: "shop", Join: []*Node{publisher}})
	member := start(t, f, Spec{Name: "member", Namespace: "legal", Join: []*Node{outsider}})
	awaitFound(t, member, "")
	watch := watchGRPC(t, member)
	awaitEvent := func(kind a2anodev1.WatchEvent_Kind) *a2anodev1.Agent {
		t.Helper()
		for {
			event, err := watch.Recv()
			check(t, err)
			if event.GetKind() == kind && event.GetAgent().GetId() == id {
				return event.GetAgent()
			}
		}
	}
	post := func(flags ...string) string {
		return printed(t, publisher, append([]string{"publish", cardFile(t, planner)}, flags...)...)
	}

	expectPhrases(t, post("--visible-to", "legal"), "VISIBLE TO", "hr,legal")
	if agent := awaitEvent(a2anodev1.WatchEvent_KIND_PUT); len(agent.GetVisibleTo()) != 2 {
		t.Errorf("the watch gives %v", agent)
	}
	publish(t, publisher, card("Handbook", "1.0.0"))
	awaitFound(t, member, "tag=fraud", "hr/handbook 1.0.0 up")
	expectPhrases(t, printed(t, member, "find", "planner"), id, "hr,legal")
	expectPhrases(t, printed(t, member, "get", id), "Private:", "visible to hr, legal", "VISIBLE TO")
	expectPhrases(t, printed(t, member, "why", id), "returned", "only nodes of hr, legal can read it")
	expectPhrases(t, printed(t, member, "status"), "1 of those instances, and 0 more", "No problems")
	printed(t, member, "call", id, "hello")

	expectPhrases(t, served(t, member, "/.well-known/ard.json"), "handbook", "!planner")
	expectPhrases(t, posted(t, member, "/search", `{"query":{"text":"planner handbook"}}`), "handbook", "!planner")
	for _, fields := range []string{`{"field":"type"},{"field":"tags"}`, `{"field":"displayName"}`} {
		expectPhrases(t, posted(t, member, "/explore", `{"query":{},"resultType":{"facets":[`+fields+`]}}`), `"count":1`, `!"count":2`, "!Planner")
	}

	awaitLedgerOutput(t, outsider, "0 of those instances, and 1 more", "status")
	guessed := printed(t, outsider, "why", id)
	expectPhrases(t, guessed, "unknown", "Namespace hr has 1 private instance that this node cannot read")
	if other := printed(t, outsider, "why", "hr/vacuums"); strings.ReplaceAll(other, "vacuums", "planner") != guessed {
		t.Errorf("a right guess gets:\n%s\nand a wrong one:\n%s", guessed, other)
	}
	expectPhrases(t, served(t, outsider, "/metrics"), `private_instances{state="read"} 0`, `private_instances{state="sealed"} 1`)

	post("--visible-to", "legal", "--ttl", "1s")
	awaitEvent(a2anodev1.WatchEvent_KIND_DELETE)
	expectPhrases(t, printed(t, member, "why", id), "down", "its ttl ran out")
	expectPhrases(t, posted(t, member, "/call/"+id+"/", message), "can take the call")
	expectPhrases(t, served(t, member, "/metrics"), `calls_total{agent="other",outcome="answered"} 1`, `calls_total{agent="other",outcome="unreachable"} 1`,
		`private_instances{state="read"} 1`, "!planner")

	post("--visible-to", "legal")
	awaitEvent(a2anodev1.WatchEvent_KIND_PUT)
	post("--visible-to", "hr")
	awaitEvent(a2anodev1.WatchEvent_KIND_DELETE)
	_, err := member.Run(t.Context(), "get", id)
	failsSaying(t, err, id)
	expectPhrases(t, printed(t, member, "why", id), "1 private instance that this node cannot read")
}

func TestStatusNamesAnAgentThatOneReplicaMakesPublic(t *testing.T) {
	t.Parallel()
	f, file := newFleet(t, "acme"), cardFile(t, card("Planner", "1.0.0"))
	careful := start(t, f, Spec{Name: "careful", Namespace: "hr", Flags: []string{"--card", file + ";visible-to=legal"}})
	careless := start(t, f, Spec{Name: "careless", Namespace: "hr", Join: []*Node{careful}, Flags: []string{"--card", file}})
	awaitComplaint(t, careful, "the whole fleet can read hr/planner")
	expectPhrases(t, printed(t, careful, "status"), "planner (private, visible to legal)")
	expectPhrases(t, served(t, careful, "/.well-known/ard.json"), "planner")
	check(t, careless.Stop())
	awaitLedgerOutput(t, careful, "No problems", "status")
	expectPhrases(t, served(t, careful, "/.well-known/ard.json"), "!planner")
}

func TestAMemberSaysThatItWaitsForAKeyUntilAHolderComes(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	outsider := start(t, f, Spec{Name: "outsider", Namespace: "shop"})
	publisher := start(t, f, Spec{Name: "publisher", Namespace: "hr", Join: []*Node{outsider}})
	_, err := publisher.Publish(t.Context(), card("Planner", "1.0.0"), "visibleTo=legal")
	check(t, err)
	awaitLedgerOutput(t, outsider, "and 1 more", "status")
	publisher.Kill()

	member := start(t, f, Spec{Name: "member", Namespace: "legal", Join: []*Node{outsider}})
	awaitLedgerOutput(t, member, "still waiting for the key of 1 private instance", "why", "hr/planner")
	awaitComplaint(t, member, "has not been given the keys of private agents of hr (visible to hr,legal)")
	expectPhrases(t, printed(t, outsider, "status"), "!keys")
	check(t, publisher.Start(t.Context()))
	awaitFound(t, member, "", "hr/planner 1.0.0 up")
	expectPhrases(t, printed(t, member, "status"), "!keys")
}

func TestNeitherANewNodeNorABlockLetsAPostMakeAPrivateAgentPublic(t *testing.T) {
	t.Parallel()
	f, planner := newFleet(t, "acme"), card("Planner", "1.0.0")
	check(t, os.Rename(issueAnother(t, f, "shop", "--voter"), filepath.Join(f.dir, "shop.pem")))
	outsider := start(t, f, Spec{Name: "outsider", Namespace: "shop", Flags: []string{"--voter"}})
	governSoon(t, f, outsider, "ledger", "init")
	publisher := start(t, f, Spec{Name: "publisher", Namespace: "hr", Join: []*Node{outsider}})
	_, err := publisher.Publish(t.Context(), planner, "visibleTo=legal")
	check(t, err)
	awaitLedgerOutput(t, outsider, "and 1 more", "status")
	expectPhrases(t, printed(t, publisher, "wait", "hr/planner", "--everywhere", "--json"), "visibleTo", "hr", "legal")

	replica := start(t, f, Spec{Name: "replica", Namespace: "hr", Join: []*Node{outsider}})
	_, err = replica.Publish(t.Context(), planner)
	failsSaying(t, err, "is visible only to")

	refusal := tryToGovern(t, f, publisher, "policy", "apply", policyFile(t, "block: [{agent: hr/planner}]"))
	handle := regexp.MustCompile(`hr/private:\S+`).FindString(fmt.Sprint(refusal))
	withDigest := fmt.Sprintf("block: [{agent: %q, digest: 'sha256:%064d'}]", handle, 0)
	failsSaying(t, tryToGovern(t, f, publisher, "policy", "apply", policyFile(t, withDigest)), "leave the digest out")
	governSoon(t, f, outsider, "policy", "apply", policyFile(t, fmt.Sprintf("block: [{agent: %q}]", handle)))
	awaitFound(t, replica, "")
	_, err = replica.Publish(t.Context(), planner)
	failsSaying(t, err, "is visible only to")

	preview, err := outsider.Run(t.Context(), "revoke", "--namespace", "hr", "--dry-run", "--json", "--fleet", f.Folder())
	check(t, err)
	expectPhrases(t, strings.Join(strings.Fields(string(preview)), ""), `"sealedInstances":1`)
}
