package cardstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// explains checks a verdict and that its sentences hold each phrase, and returns them.
func (c *cache) explains(t tester, id string, q Query, want Verdict, phrases ...string) string {
	t.Helper()
	e := must(c.Why(id, q))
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
				checkAgreement(t, c, id, q, slices.ContainsFunc(found, func(m Match) bool { return m.Agent == id }))
			}
		}
	})
}

func checkAgreement(t tester, c *cache, id string, q Query, found bool) {
	e := must(c.Why(id, q))
	text := strings.Join(e.Sentences, "\n")
	equal(t, fmt.Sprintf("whether %+v returns %s, of which Why says\n%s", q, id, text), e.Verdict == VerdictReturned, found)
	causes := map[Verdict][]string{
		VerdictFiltered: {"fails the filter"}, VerdictDown: {"is down: "}, VerdictHidden: {"by the rule", "another machine's loopback"},
	}[e.Verdict]
	if causes != nil && !slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(text, cause) }) {
		t.Fatalf("%+v: %s has no cause in:\n%s", q, e.Verdict, text)
	}
	f := must(compile(q))
	for _, i := range c.Instances(id) {
		if i.shade == unshaded && f.admitsStatus(i.Status) {
			_, matches := f.match(&agent{id: id, eligible: []*Instance{i}})
			equal(t, fmt.Sprintf("whether %+v matches despite %q", q, f.mismatches(i)), len(f.mismatches(i)) == 0, matches)
		}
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
	for want, q := range map[string]Query{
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
		`status: the lookup takes only stale`:                   {Statuses: []Status{Stale}},
	} {
		if text := c.explains(t, "pay/scorer", q, VerdictFiltered, want); strings.Count(text, "fails the filter") != 1 {
			t.Errorf("%+v is blamed on more than one filter:\n%s", q, text)
		}
	}
}

func TestWhySuggestsNearNames(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("Fraud Scorer", "1")), f.publish(nodeS, 1, cardJSON("CI/CD Desk", "1")))
	for _, asked := range []string{"pay/fruad-scorer", "pay/fraudscorer", "support/fraud-scorer", "Pay/fraud-scorer", "fraud-scorer", "Fraud Scorer", "pay/scorer"} {
		c.explains(t, asked, Query{}, VerdictUnknown, "Did you mean pay/fraud-scorer?")
	}
	c.explains(t, "CI/CD Desk", Query{}, VerdictUnknown, "Did you mean support/ci-cd-desk?")
	c.explains(t, "pay/weather", Query{}, VerdictUnknown, "No agent has a similar name")
	c.explains(t, "pay/Fraud Scorer", Query{}, VerdictReturned)
	for _, asked := range []string{"", "/", "pay/" + strings.Repeat("x", 5000), strings.Repeat("x", 5000)} {
		if _, err := c.Why(asked, Query{}); !errors.Is(err, ErrInvalid) {
			t.Errorf("Why(%.20q) = %v, want it to be invalid", asked, err)
		}
	}
}

func TestWhyIsHonestAboutHowLongARecordTook(t *testing.T) {
	f := newForge()
	c := f.open(t)
	for i, test := range []struct {
		age    time.Duration
		origin Origin
		want   string
	}{
		{12 * time.Millisecond, Origin{Peer: nodeB}, "brought it 12ms later, give or take"},
		{time.Hour, Origin{Peer: nodeB, Reconciled: true}, "1h0m0s later, as this node caught up"},
		{-time.Second, Origin{Peer: nodeB}, "1s before it was signed"},
		{0, Origin{}, "signed on this node"},
	} {
		_, err := c.Admit([]*Claim{f.publish(nodeA, uint64(i+1), cardJSON("scorer", "1"), signedAt(f.now.Add(-test.age)))}, f.blobs, test.origin)
		check(err)
		c.explains(t, "pay/scorer", Query{}, VerdictReturned, test.want, "spiffe://acme/ns/pay/")
	}
	c.reopen()
	c.explains(t, "pay/scorer", Query{}, VerdictReturned, "from its disk")
	c.pass(Lease + time.Minute)
	c.explains(t, "pay/scorer", Query{}, VerdictReturned, "its lease ended at")
}

func TestARecordFromAnotherNamespaceChangesNoExplanationOfAKnownAgent(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("scorer", "1")), f.withdraw(nodeA, 1, "gone"), f.node(nodeS, 1, false))
	early := signedAt(f.now.Add(2 * MaxSkew))
	for name, verdict := range map[string]Verdict{"scorer": VerdictReturned, "gone": VerdictWithdrawn} {
		before := c.explains(t, "pay/"+name, Query{}, verdict)
		c.rejects(t, f.sign(nodeS, f.draft(nodeA, 9, cardJSON(name, "6"))), "signed a record of namespace pay")
		c.Needs(f.sign(nodeS, f.draft(nodeA, 9, cardJSON(name, "6"), early)))
		unsigned := f.publish(nodeA, 9, cardJSON(name, "6"), early)
		unsigned.Signed.Signature = nil
		c.Needs(unsigned)
		equal(t, "the explanation", c.explains(t, "pay/"+name, Query{}, verdict), before)
	}

	c.Needs(f.publish(nodeA, 2, cardJSON("scorer", "2"), early))
	c.explains(t, "pay/scorer", Query{}, VerdictReturned, "(early)", "NTP")
	c.admit(t, f.publish(nodeA, 3, cardJSON("scorer", "3")))
	if text := c.explains(t, "pay/scorer", Query{}, VerdictReturned); strings.Contains(text, "refused") {
		t.Errorf("a refusal outlives a later record:\n%s", text)
	}
}

func TestARevocationIsBlamedOnlyUntilTheAgentIsPublishedAgain(t *testing.T) {
	f := newForge()
	c := f.open(t)
	stolen := f.publish(nodeA, 1, cardJSON("scorer", "1"))
	c.admit(t, stolen, f.revokeKeyOf(nodeA))
	c.explains(t, "pay/scorer", Query{}, VerdictRevoked, "revoked its credential")
	c.reopen()
	c.explains(t, "pay/scorer", Query{}, VerdictRevoked, "revoked its credential")
	c.rejects(t, f.publish(nodeA, 1, cardJSON("unseen", "1")), "was revoked")
	c.explains(t, "pay/unseen", Query{}, VerdictRevoked, "from a revoked credential")

	delete(f.credentials, "pay")
	c.admit(t, f.publish(nodeA, 1, cardJSON("scorer", "2")), f.revokeKeyOf(nodeA))
	delete(f.credentials, "pay")
	c.admit(t, f.publish(nodeA, 1, cardJSON("scorer", "3")), f.withdraw(nodeA, 2, "scorer"))
	c.explains(t, "pay/scorer", Query{}, VerdictWithdrawn)
	c.pass(Lease + remembrance)
	c.explains(t, "pay/scorer", Query{}, VerdictUnknown)
}

func TestRefusalsAreRememberedWithinBounds(t *testing.T) {
	f := newForge()
	c := f.open(t)
	for i := range maxRefusals + 1 {
		record := f.instance(nodeA, 1, fmt.Sprint("agent-", i), peerv1.Instance_STATE_WITHDRAWN)
		signedAt(f.now.Add(2 * MaxSkew))(record)
		c.Needs(f.sign(nodeA, record))
	}
	c.explains(t, "pay/agent-0", Query{}, VerdictUnknown)
	c.explains(t, "pay/agent-1", Query{}, VerdictRefused, "only its sender's word")
	c.pass(refusalLife)
	c.explains(t, "pay/agent-1", Query{}, VerdictUnknown)
}

func TestDriftIsFoundAFewCardsAtATimeAndEndsWithItsCause(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA, nodeB)
	card := func(name, text string) []byte {
		return cardJSON(name, "1", fields{"description": text + strings.Repeat(".", driftBudget/2)})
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

func BenchmarkExplaining100000Agents(b *testing.B) {
	s := &Store{index: newIndex(), table: newTable(), now: time.Now}
	for i := range 100_000 {
		a := proseAgent(i, &agentcard.Facts{})
		s.index.replace(a.id, a)
	}
	b.Run("unknown", func(b *testing.B) {
		for b.Loop() {
			must(s.Why("team-1/agnet-5001", Query{}))
		}
	})
	b.Run("status", func(b *testing.B) {
		for b.Loop() {
			s.Size()
			s.Outages()
			s.OverQuota()
			s.Drifting()
		}
	})
}
