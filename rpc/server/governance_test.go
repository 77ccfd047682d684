package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apijson"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func byRoot(t *testing.T, fleet *nodetest.Fleet, rec *peerv1.Record) *peerv1.SignedRecord {
	claim, err := record.SignAsRoot(fleet.Authority, rec)
	must(t, err)
	return claim.Signed
}

func revocationBody(t *testing.T, fleet *nodetest.Fleet, rec *peerv1.Record) string {
	body, err := apijson.Marshal(&a2anodev1.RevokeRequest{Revocation: byRoot(t, fleet, rec)})
	must(t, err)
	return string(body)
}

func firstRules(text string) *peerv1.Record {
	return &peerv1.Record{Sequence: 1, SignedAt: time.Now().UnixMilli(), Kind: &peerv1.Record_Rules{Rules: &peerv1.Rules{Text: text}}}
}

func TestARevocationNeedsTheRootAndNoTokenButNotFromAnotherSite(t *testing.T) {
	fleet := nodetest.NewFleet(t)
	n := fleet.Start("support")
	a := apiOf(t, n)
	apiOf(t, fleet.Start("payments", nodetest.Joining(n))).publish([]byte(scorer))
	nodetest.Eventually(t, "the card arrives", func() bool { return a.get("/v1/agents").page().Total == 1 })
	rec := record.RevokeNamespace("payments", time.Now())
	body := revocationBody(t, fleet, rec)

	const post = "POST /v1/revocations"
	a.call(post, body, "Origin: https://other.example").refused(http.StatusForbidden, "Origin")
	a.call(post, body, "Host: other.example").refused(http.StatusForbidden, "Host")
	a.write(post, revocationBody(t, nodetest.NewFleet(t), rec)).refused(http.StatusBadRequest, "not signed by the root")
	a.call(post, revocationBody(t, fleet, firstRules(""))).refused(http.StatusBadRequest, "not a revocation")
	a.call(post, `{}`).refused(http.StatusBadRequest, "holds no revocation")
	a.call(post, `{"revoke":{}}`).refused(http.StatusBadRequest, "unknown field")
	a.call(post, strings.Repeat(" ", 513<<10)).refused(http.StatusRequestEntityTooLarge, "512 KiB")
	a.call(post+"/preview", `{}`).refused(http.StatusBadRequest, "name a credential or a namespace")
	a.call(post+"/preview", `{"credentialId":"abc"}`).refused(http.StatusBadRequest, "64 hex digits")

	for _, r := range []answer{a.call(post+"/preview", `{"namespace":"payments"}`), a.call(post, body)} {
		var effect struct{ Instances []struct{ Agent string } }
		if r.decode(&effect); len(effect.Instances) != 1 || effect.Instances[0].Agent != "payments/fraud-scorer" {
			t.Errorf("got %s, want the one instance", r.body)
		}
	}
	if names := a.get("/v1/agents").page().names(); names != "" {
		t.Errorf("%s is still served", names)
	}
}

func TestAFleetWithNoLedgerSaysSo(t *testing.T) {
	a := startAPI(t)
	if got, want := a.get("/v1/policy").ok(), `{"version":0,"id":"","text":"","hidden":[]}`+"\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := a.get("/v1/ledger").ok(); !strings.Contains(got, `"founded":false`) || !strings.Contains(got, `"voters":[]`) {
		t.Errorf("got %s", got)
	}
	a.get("/v1/history").refused(http.StatusConflict, "no ledger")
	a.get("/v1/history?agent=scorer").refused(http.StatusBadRequest, "NAMESPACE/NAME")
	a.get("/v1/history?agnet=a/b").refused(http.StatusBadRequest, "agnet")
}

func TestOfTwoLargePoliciesWithOnePredecessorExactlyOneWins(t *testing.T) {
	fleet := nodetest.NewFleet(t)
	n := fleet.Start("voters", func(cfg *node.Config) {
		cfg.Voter, cfg.Credential = true, fleet.Credential(ca.Request{Namespace: "voters", Voter: true})
	})
	governance := a2anodev1.NewGovernanceClient(apiOf(t, n).dial())
	var draft *a2anodev1.CharterDraft
	nodetest.Eventually(t, "the node drafts a charter", func() bool {
		draft, _ = governance.DraftCharter(t.Context(), &a2anodev1.DraftCharterRequest{Action: a2anodev1.DraftCharterRequest_ACTION_INIT})
		return draft != nil
	})
	_, err := governance.EnactCharter(t.Context(), &a2anodev1.EnactCharterRequest{Charter: byRoot(t, fleet, draft.GetDraft())})
	must(t, err)

	var outcomes [2]codes.Code
	var racers sync.WaitGroup
	for i, letter := range []string{"a", "b"} {
		request := &a2anodev1.ApplyPolicyRequest{Rules: byRoot(t, fleet, firstRules(strings.Repeat(letter, 192<<10)))}
		racers.Go(func() {
			_, err := governance.ApplyPolicy(t.Context(), request)
			outcomes[i] = status.Code(err)
		})
	}
	racers.Wait()
	if min(outcomes[0], outcomes[1]) != codes.OK || max(outcomes[0], outcomes[1]) != codes.FailedPrecondition {
		t.Errorf("the applies ended with %v", outcomes)
	}

	var indexes []string
	for line := range strings.Lines(apiOf(t, n).get("/v1/history").ok()) {
		var entry peerv1.Entry
		must(t, apijson.Unmarshal([]byte(line), &entry))
		indexes = append(indexes, fmt.Sprint(entry.GetIndex()))
	}
	if got := strings.Join(indexes, " "); got != "1 2" {
		t.Errorf("the history has the entries %q, want the charter and one policy", got)
	}
}
