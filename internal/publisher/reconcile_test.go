package publisher

import (
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func TestRecordsFollowTheirSource(t *testing.T) {
	n := newFleet(t).node("a", "file")
	n.declare("file", true, card("x", "1"))
	n.declare("file", false, card("x", "1"))
	n.shows("x 1 down")
	equal(t, "revision after a change of health", n.record("x").GetInstance().GetRevision(), 1)
	n.declare("file", true, card("x", "2"))
	n.shows("x 2 up")
	equal(t, "revision after an edit", n.record("x").GetInstance().GetRevision(), 2)
	n.declare("file", true, card("renamed", "2"))
	n.shows("renamed 2 up")
	n.declare("file", true)
	n.shows()
}

func TestSourceDisplacesTheAPIButNotAnotherSource(t *testing.T) {
	n := newFleet(t).node("a")
	n.publish(card("x", "1"))
	n.declare("file", true, card("x", "2"))
	fails(t, n.Declare(Declaration{Source: "other", Cards: []*agentcard.Card{card("y", "1"), card("x", "3")}, Healthy: true}), fault.ErrConflict)
	n.reconcile()
	n.shows("x 2 up")
	n.restart()
	n.shows()
}

func TestSilentSourceKeepsItsAgentsAsDown(t *testing.T) {
	n := newFleet(t).node("a", "url")
	n.declare("url", true, card("x", "1"))
	n.restart("url")
	n.shows("x 1 down")
	fails(t, n.try(card("x", "2")), fault.ErrConflict)
	n.declare("url", true, card("x", "1"))
	n.shows("x 1 up")
}

func TestRecordsAreRenewedInTimeAndNoSooner(t *testing.T) {
	f := newFleet(t)
	n := f.node("a")
	n.publish(card("x", "1"))
	before := n.store.Inventory(record.Kinds(), f.now)
	f.pass(record.RenewAfter - time.Second)
	n.restart()
	equal(t, "the instance, renewed early", n.record("x").Time().Equal(f.now), false)

	f.pass(record.RenewAfter)
	n.reconcile()
	equal(t, "records good for another lease", len(n.store.Inventory(record.Kinds(), f.now.Add(record.Lease-time.Second))), len(before))
	equal(t, "revision", n.record("x").GetInstance().GetRevision(), 1)
}

func TestLeaveWithdrawsAllAndPostedCardsReturn(t *testing.T) {
	f := newFleet(t)
	a, b := f.node("a"), f.node("b")
	a.publish(card("x", "1"))
	a.declare("file", true, card("y", "1"))
	b.pull(a)
	b.shows("x 1 up", "y 1 up")

	check(a.Leave())
	fails(t, a.try(card("z", "1")), fault.ErrUnavailable)
	a.reconcile()
	b.pull(a)
	b.shows()
	equal(t, "peers", len(b.store.Peers()), 1)

	a.restart()
	b.pull(a)
	b.shows("x 1 up")
	equal(t, "peers", len(b.store.Peers()), 2)
}

func TestRotateSignsEverythingAgain(t *testing.T) {
	f := newFleet(t)
	n := f.node("a")
	n.publish(card("x", "1"), card("gone", "1"))
	check(n.Withdraw("pay/gone", ""))
	n.declare("file", true, card("y", "1"))

	next := f.issue("pay")
	check(n.Rotate(next))
	n.reconcile()
	n.shows("x 1 up", "y 1 up")
	signers := n.store.View(cardstore.Caller{}).Identities("pay")
	equal(t, "signers", len(signers), 1)
	equal(t, "key", signers[0].KeyID, next.Identity().KeyID)
	check(next.Identity().VerifyCard(n.store.WithCard(n.record("x")).Card.Served))
	check(next.Identity().VerifyCard(n.store.WithCard(n.record("y")).Card.Served))
}

func TestRotateKeepsTheCredentialWhenTheNewOneIsUnfit(t *testing.T) {
	f := newFleet(t)
	n := f.node("a")
	old, brief := n.Credential(), must(f.authority.Issue(ca.Request{Namespace: "pay", Life: time.Minute}, f.now))
	f.pass(time.Hour)
	for name, credential := range map[string]*signing.Credential{
		"another fleet": newFleet(t).issue("pay"), "another namespace": f.issue("support"), "expired": brief,
	} {
		equal(t, name+" is refused", n.Rotate(credential) != nil && n.Credential() == old, true)
	}
}

func TestExpiredCredentialStopsPublishingUntilItIsReplaced(t *testing.T) {
	f := newFleet(t)
	n := f.node("a")
	n.publish(card("x", "1"))
	f.now = n.Credential().Identity().NotAfter.Add(time.Hour)
	fails(t, n.try(card("y", "1")), fault.ErrUnavailable)
	fails(t, n.Reconcile(), fault.ErrUnavailable)
	fails(t, n.Err(), fault.ErrUnavailable)

	check(n.Rotate(f.issue("pay")))
	n.reconcile()
	equal(t, "Err", n.Err(), nil)
	n.shows("x 1 up")
}

func TestFailingDiskDoesNotRefuseASourceThatTakesOverAPostedCard(t *testing.T) {
	n := newFleet(t).node("a", "file")
	n.publish(card("x", "1"))
	check(n.Reconcile()) // It reads its record, as it could on a full disk and cannot from a closed file.
	check(n.store.Close())
	check(n.Declare(Declaration{Source: "file", Cards: []*agentcard.Card{card("x", "2")}, Healthy: true}))
	fails(t, n.Reconcile(), fault.ErrStorage)
	equal(t, "the version", n.store.View(cardstore.Caller{}).Instances(n.namespace() + "/x")[0].Version, "2")
	n.open(n.cfg)
}
