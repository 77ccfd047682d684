package cardstore

import (
	"strings"
	"testing"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func (f *forge) decree(record *peerv1.Record) *Claim { return must(SignAsRoot(f.authority, record)) }

func (f *forge) revokeKeyOf(node string) *Claim {
	return f.decree(RevokeKey(f.credential(node).Identity().KeyID, f.now))
}

func (c *cache) rejects(t tester, claim *Claim, words string) {
	t.Helper()
	if err := c.offer(claim); err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want a refusal that says %q", err, words)
	}
}

func agentsIn(instances []*Instance) (agents []string) {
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
	equal(t, "instances", agentsIn(c.WouldRevoke(revocation.GetRevocation())), []string{"pay/leaked"})
	equal(t, "nodes", c.WouldCutOff(revocation.GetRevocation()), []string{nodeA})

	c.admit(t, revocation)
	for range 2 {
		c.rejects(t, leaked, "was revoked")
		c.finds(t, Query{}, "support/desk 1.0.0 stale@d")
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
	c.finds(t, Query{}, "pay/scorer 1.0.0 stale@a")
}

func TestANamespacesRevocationCoversOnlyWhatWasIssuedBefore(t *testing.T) {
	f := newForge()
	c := f.open(t)
	old := f.publish(nodeA, 1, cardJSON("Old", "1.0.0"))
	earlier := f.decree(RevokeNamespace("pay", f.now.Add(-time.Hour)))
	f.now = f.now.Add(time.Millisecond)
	c.admit(t, old, f.decree(RevokeNamespace("pay", f.now)), earlier)

	delete(f.credentials, "pay")
	c.admit(t, f.publish(nodeB, 1, cardJSON("New", "1.0.0")))
	c.rejects(t, old, "was revoked")
	c.finds(t, Query{}, "pay/new 1.0.0 stale@b")
}

func TestOnlyTheRootRevokes(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("Scorer", "1.0.0")))
	record := RevokeNamespace("pay", f.now.Add(time.Hour))

	c.rejects(t, newForge().decree(record), "root")
	c.rejects(t, f.sign(nodeS, record), "root")
	c.finds(t, Query{}, "pay/scorer 1.0.0 stale@a")
}

func TestAMalformedRevocationIsNeverMade(t *testing.T) {
	f := newForge()
	for words, record := range map[string]*peerv1.Record{
		"64 hex digits": RevokeKey("abc", f.now),
		"namespace":     RevokeNamespace("Pay", f.now),
		"before 1970":   RevokeNamespace("pay", time.Unix(-1, 0)),
		"both":          revoke(&peerv1.Revocation{KeyId: strings.Repeat("a", 64), Namespace: "pay"}, f.now),
	} {
		if _, err := SignAsRoot(f.authority, record); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error that says %q", err, words)
		}
	}
}
