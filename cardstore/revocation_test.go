package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"

	"strings"
	"testing"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func (f *forge) decree(rec *peerv1.Record) *record.Unverified {
	return must(record.SignAsRoot(f.authority, rec))
}

func (f *forge) revokeKeyOf(node string) *record.Unverified {
	return f.decree(record.RevokeKey(f.credential(node).Identity().KeyID, f.now))
}

func (c *cache) rejects(t tester, claim *record.Unverified, words string) {
	t.Helper()
	if err := c.offer(claim); err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want a refusal that says %q", err, words)
	}
}

func agentsIn(instances []catalog.Instance) (agents []string) {
	for _, instance := range instances {
		agents = append(agents, strings.TrimSpace(instance.Agent+" "+instance.HiddenBy))
	}
	return agents
}

func TestARevocationTakesWhatItsPreviewListedAndSurvivesACrash(t *testing.T) {
	f := newForge()
	c := f.open(t)
	leaked := f.publish(nodeA, 1, cardJSON("Leaked", "1.0.0"))
	c.admit(t, leaked, f.node(nodeA, 1, false), f.publish(nodeS, 1, cardJSON("Desk", "1.0.0")), f.node(nodeS, 1, false))
	revocation := f.revokeKeyOf(nodeA)
	instances, nodes, _ := c.WouldRevoke(revocation.GetRevocation())
	equal(t, "instances", agentsIn(instances), []string{"pay/leaked"})
	equal(t, "nodes", nodes, []string{nodeA})

	c.admit(t, revocation)
	for range 2 {
		c.rejects(t, leaked, "was revoked")
		c.finds(t, catalog.Query{}, "support/desk 1.0.0 stale@d")
		equal(t, "keys", len(c.Identities("pay")), 0)
		c.crash()
	}
}

func TestAThiefsSequenceNumbersGoWithItsKey(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.withdraw(nodeA, 1<<63, "scorer"), f.revokeKeyOf(nodeA))

	delete(f.credentials, "pay")
	c.admit(t, f.publish(nodeA, 1, cardJSON("Scorer", "1.0.0")))
	c.finds(t, catalog.Query{}, "pay/scorer 1.0.0 stale@a")
}

func TestANamespacesRevocationCoversOnlyWhatWasIssuedBefore(t *testing.T) {
	f := newForge()
	c := f.open(t)
	old := f.publish(nodeA, 1, cardJSON("Old", "1.0.0"))
	earlier := f.decree(record.RevokeNamespace("pay", f.now.Add(-time.Hour)))
	f.now = f.now.Add(time.Millisecond)
	c.admit(t, old, f.decree(record.RevokeNamespace("pay", f.now)), earlier)

	delete(f.credentials, "pay")
	c.admit(t, f.publish(nodeB, 1, cardJSON("New", "1.0.0")))
	c.rejects(t, old, "was revoked")
	c.finds(t, catalog.Query{}, "pay/new 1.0.0 stale@b")
}

func TestOnlyTheRootRevokes(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("Scorer", "1.0.0")))
	rec := record.RevokeNamespace("pay", f.now.Add(time.Hour))

	c.rejects(t, newForge().decree(rec), "root")
	c.rejects(t, f.sign(nodeS, rec), "root")
	c.finds(t, catalog.Query{}, "pay/scorer 1.0.0 stale@a")
}

func TestAMalformedRevocationIsNeverMade(t *testing.T) {
	f := newForge()
	for words, rec := range map[string]*peerv1.Record{
		"64 hex digits": record.RevokeKey("abc", f.now),
		"namespace":     record.RevokeNamespace("Pay", f.now),
		"before 1970":   record.RevokeNamespace("pay", time.Unix(-1, 0)),
		"both":          {Kind: &peerv1.Record_Revocation{Revocation: &peerv1.Revocation{KeyId: strings.Repeat("a", 64), Namespace: "pay"}}},
	} {
		if _, err := record.SignAsRoot(f.authority, rec); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error that says %q", err, words)
		}
	}
}
