package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/explain"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"

	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// explains checks a verdict and that its sentences hold each phrase, and returns them.
func (c *cache) explains(t tester, id string, q catalog.Query, want explain.Verdict, phrases ...string) string {
	t.Helper()
	e := must(explain.Why(c.View, id, q))
	text := strings.Join(e.Sentences, "\n")
	if e.Verdict != want || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(text, p) }) {
		t.Fatalf("Why(%q, %+v) = %s:\n%s\nwant %s with %q", id, q, e.Verdict, text, want, phrases)
	}
	return text
}

func onlyOnLoopback() fields {
	return fields{"supportedInterfaces": []fields{endpoint("http://localhost:8000/", "JSONRPC", "1.0")}}
}

func TestWhyAgreesWithFindAndAlwaysNamesACause(t *testing.T) {
	f := newForge()
	c := f.open(t)
	sequence := uint64(0)
	rapid.Check(t, func(t *rapid.T) {
		c.hear(some(t, nodeA, nodeB, nodeS)...)
		for range 6 {
			sequence++
			switch p := drawProfile(t, one(t, "a", "b", "c")); one(t, 0, 1, 2, 3, 4, 5) {
			case 0:
				c.admit(t, f.withdraw(p.node, sequence, p.name))
			case 1:
				c.admit(t, f.publish(p.node, sequence, cardJSON(p.name, "1", onlyOnLoopback()), onLoopback(one[uint64](t, ownLoopback, 99))))
			default:
				c.admit(t, p.claim(f, sequence))
			}
		}
		c.admit(t, f.vouch(nodeV, f.rules(sequence, &peerv1.Rules{Reserve: []*peerv1.Reserve{{Tag: one(t, "tax", "unused"), Namespaces: []string{"support"}}}})))
		for range 20 {
			q := drawQuery(t)
			q.Text = one(t, "", "", "refund", "weather")
			found := must(c.Find(q)).Matches
			for _, id := range []string{"pay/a", "pay/b", "pay/c", "support/a", "support/b", "support/c"} {
				checkAgreement(t, c, id, q, slices.ContainsFunc(found, func(m cardstore.Match) bool { return m.Agent == id }))
			}
		}
	})
}

func checkAgreement(t tester, c *cache, id string, q catalog.Query, found bool) {
	e := must(explain.Why(c.View, id, q))
	text := strings.Join(e.Sentences, "\n")
	equal(t, fmt.Sprintf("whether %+v returns %s, of which Why says\n%s", q, id, text), e.Verdict == explain.VerdictReturned, found)
	causes := map[explain.Verdict][]string{
		explain.VerdictFiltered: {"fails the filter"}, explain.VerdictDown: {"is down: "}, explain.VerdictHidden: {"by the rule", "another machine's loopback"},
	}[e.Verdict]
	if causes != nil && !slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(text, cause) }) {
		t.Fatalf("%+v: %s has no cause in:\n%s", q, e.Verdict, text)
	}
	if len(c.Instances(id)) == 1 && found && strings.Contains(text, "fails the filter") {
		t.Fatalf("%+v returns it, and yet:\n%s", q, text)
	}
}

func TestWhyNamesEachFailedFilterAndWhatTheCardOffers(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA)
	c.admit(t, profile{
		node: nodeA, name: "scorer", region: "eu", major: 1, input: "text/plain", output: "image/png", auth: "bearer",
		capabilities: []string{"streaming"}, skills: [][]string{{"score", "fraud"}, {"refund", "tax"}},
		faces: [][2]string{{"JSONRPC", "1.0"}, {"HTTP+JSON", "0.3"}},
	}.claim(f, 1))
	for want, q := range map[string]catalog.Query{
		`namespace "support": it is in pay`:                     {Namespaces: []string{"support"}},
		`region "us": it runs in eu`:                            {Regions: []string{"us"}},
		`tag "risk": its tags are "fraud", "tax"`:               {Tags: []string{"Fraud", "Risk"}},
		`skill "pay": its skills are "refund", "score"`:         {Skill: "pay"},
		`its skill "score" has "fraud"`:                         {Tags: []string{"fraud", "tax"}},
		`its skill "refund" has "tax"`:                          {Tags: []string{"fraud"}, Skill: "refund"},
		`version ">=2": it has "v1"`:                            {Version: ">=2"},
		`capability "pushNotifications": it offers "streaming"`: {Capabilities: []string{"pushNotifications"}},
		`auth "none": it takes one of "bearer"`:                 {Auth: []string{"none"}},
		`inputMode "image/png": it offers "text/plain"`:         {InputMode: "image/png"},
		`outputMode "text/plain": it offers "image/png"`:        {OutputMode: "text/plain"},
		`its interfaces are "HTTP+JSON 0.3", "JSONRPC 1.0"`:     {Binding: "JSONRPC", ProtocolVersion: "0.3"},
		`describes it as "scorer: An agent."`:                   {Text: "weather"},
		`status: the lookup takes only stale`:                   {Statuses: []catalog.Status{catalog.Stale}},
	} {
		if text := c.explains(t, "pay/scorer", q, explain.VerdictFiltered, want); strings.Count(text, "fails the filter") != 1 {
			t.Errorf("%+v is blamed on more than one filter:\n%s", q, text)
		}
	}
}

func TestWhySuggestsNearNames(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("Fraud Scorer", "1")), f.publish(nodeS, 1, cardJSON("CI/CD Desk", "1")))
	for _, asked := range []string{"pay/fruad-scorer", "pay/fraudscorer", "support/fraud-scorer", "Pay/fraud-scorer", "fraud-scorer", "Fraud Scorer", "pay/scorer"} {
		c.explains(t, asked, catalog.Query{}, explain.VerdictUnknown, "Did you mean pay/fraud-scorer?")
	}
	c.explains(t, "CI/CD Desk", catalog.Query{}, explain.VerdictUnknown, "Did you mean support/ci-cd-desk?")
	c.explains(t, "pay/weather", catalog.Query{}, explain.VerdictUnknown, "No agent has a similar name")
	c.explains(t, "pay/Fraud Scorer", catalog.Query{}, explain.VerdictReturned)
	for _, asked := range []string{"", "/", "pay/" + strings.Repeat("x", 5000), strings.Repeat("x", 5000)} {
		if _, err := explain.Why(c.View, asked, catalog.Query{}); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("Why(%.20q) = %v, want it to be invalid", asked, err)
		}
	}
}

func TestWhySuggestsTheNearestOfManyLikeNames(t *testing.T) {
	t.Parallel()
	f := newForge()
	c := f.open(t)
	var records []*record.Unverified
	for i := range 1500 {
		records = append(records, f.publish(nodeA, 1, cardJSON(fmt.Sprintf("agent-%06d", i), "1")))
	}
	c.admit(t, records[1:]...)
	c.admit(t, records[0]) // in a small part of its own
	for _, number := range []string{"000000", "000077", "001499"} {
		c.explains(t, "pay/agnet-"+number, catalog.Query{}, explain.VerdictUnknown, "Did you mean pay/agent-"+number)
	}
}

func TestWhyIsHonestAboutHowLongARecordTook(t *testing.T) {
	f := newForge()
	c := f.open(t)
	for i, test := range []struct {
		age    time.Duration
		origin record.Origin
		want   string
	}{
		{12 * time.Millisecond, record.Origin{Peer: nodeB}, "brought it 12ms later, give or take"},
		{time.Hour, record.Origin{Peer: nodeB, Reconciled: true}, "1h0m0s later, as this node caught up"},
		{-time.Second, record.Origin{Peer: nodeB}, "1s before it was signed"},
		{0, record.Origin{}, "signed on this node"},
	} {
		_, err := c.Admit([]*record.Unverified{f.publish(nodeA, uint64(i+1), cardJSON("scorer", "1"), signedAt(f.now.Add(-test.age)))}, f.blobs, test.origin)
		check(err)
		c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictReturned, test.want, "spiffe://acme/ns/pay/")
	}
	c.reopen()
	c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictReturned, "from its disk")
	c.pass(record.Lease + time.Minute)
	c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictReturned, "its lease ended at")
}

func TestARecordFromAnotherNamespaceChangesNoExplanationOfAKnownAgent(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("scorer", "1")), f.withdraw(nodeA, 1, "gone"), f.node(nodeS, 1, false))
	early := signedAt(f.now.Add(2 * record.MaxSkew))
	for name, verdict := range map[string]explain.Verdict{"scorer": explain.VerdictReturned, "gone": explain.VerdictWithdrawn} {
		before := c.explains(t, "pay/"+name, catalog.Query{}, verdict)
		c.rejects(t, f.sign(nodeS, f.draft(nodeA, 9, cardJSON(name, "6"))), "signed a record of namespace pay")
		c.MissingBlobs(f.sign(nodeS, f.draft(nodeA, 9, cardJSON(name, "6"), early)))
		unsigned := f.publish(nodeA, 9, cardJSON(name, "6"), early)
		unsigned.Signed.Signature = nil
		c.MissingBlobs(unsigned)
		equal(t, "the explanation", c.explains(t, "pay/"+name, catalog.Query{}, verdict), before)
	}

	c.MissingBlobs(f.publish(nodeA, 2, cardJSON("scorer", "2"), early))
	c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictReturned, "(early)", "NTP")
	c.admit(t, f.publish(nodeA, 3, cardJSON("scorer", "3")))
	if text := c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictReturned); strings.Contains(text, "refused") {
		t.Errorf("a refusal outlives a later record:\n%s", text)
	}
}

func TestARevocationIsBlamedOnlyUntilTheAgentIsPublishedAgain(t *testing.T) {
	f := newForge()
	c := f.open(t)
	stolen := f.publish(nodeA, 1, cardJSON("scorer", "1"))
	c.admit(t, stolen, f.revokeKeyOf(nodeA))
	c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictRevoked, "revoked its credential")
	c.reopen()
	c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictRevoked, "revoked its credential")
	c.rejects(t, f.publish(nodeA, 1, cardJSON("unseen", "1")), "was revoked")
	c.explains(t, "pay/unseen", catalog.Query{}, explain.VerdictRevoked, "from a revoked credential")

	delete(f.credentials, "pay")
	c.admit(t, f.publish(nodeA, 1, cardJSON("scorer", "2")), f.revokeKeyOf(nodeA))
	delete(f.credentials, "pay")
	c.admit(t, f.publish(nodeA, 1, cardJSON("scorer", "3")), f.withdraw(nodeA, 2, "scorer"))
	c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictWithdrawn)
	c.pass(record.Lease + replica.TombstoneTTL)
	c.explains(t, "pay/scorer", catalog.Query{}, explain.VerdictUnknown)
}

func TestRefusalsAreRememberedWithinBounds(t *testing.T) {
	f := newForge()
	c := f.open(t)
	for i := range cardstore.MaxRefusals + 1 {
		rec := f.instance(nodeA, 1, fmt.Sprint("agent-", i), peerv1.Instance_STATE_WITHDRAWN)
		signedAt(f.now.Add(2 * record.MaxSkew))(rec)
		c.MissingBlobs(f.sign(nodeA, rec))
	}
	c.explains(t, "pay/agent-0", catalog.Query{}, explain.VerdictUnknown)
	c.explains(t, "pay/agent-1", catalog.Query{}, explain.VerdictRefused, "only its sender's word")
	c.pass(cardstore.RefusalLife)
	c.explains(t, "pay/agent-1", catalog.Query{}, explain.VerdictUnknown)
}

func TestDriftIsFoundAFewCardsAtATimeAndEndsWithItsCause(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA, nodeB)
	card := func(name, text string) []byte {
		return cardJSON(name, "1", fields{"description": text + strings.Repeat(".", cardstore.DriftBudget/2)})
	}
	for _, name := range []string{"a", "b"} {
		c.admit(t, f.publish(nodeA, 1, card(name, "one")), f.publish(nodeB, 1, card(name, "other")))
	}
	moved := fields{"supportedInterfaces": []fields{endpoint("https://other.example/a2a", "JSONRPC", "1.0")}}
	equal(t, "found by the first call", len(c.Drifting()), 1)
	c.admit(t, f.publish(nodeA, 1, cardJSON("c", "1")), f.publish(nodeB, 1, cardJSON("c", "1", moved)))
	equal(t, "found by the second", c.Drifting(), []string{"pay/a", "pay/b"})
	c.admit(t, f.withdraw(nodeB, 2, "a"))
	equal(t, "after a withdrawal", c.Drifting(), []string{"pay/b"})
}
