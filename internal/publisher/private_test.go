package publisher

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/fault"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func (n *node) publishTo(c *agentcard.Card, visibleTo ...string) {
	must(n.Publish([]*agentcard.Card{c}, 0, record.Weight{}, visibleTo...))
}

// audiences lists those of the node's published records.
func (n *node) audiences() (all []audience.Audience) {
	for _, rec := range n.store.RecordsOf(n.ID()) {
		if rec.Published() {
			all = append(all, rec.Audience())
		}
	}
	return all
}

func TestASourceTurnsPrivateAndPublicAgainWithOneInstanceAtATime(t *testing.T) {
	n := newFleet(t).node("a", "src")
	for _, step := range []struct {
		visibleTo []string
		want      audience.Audience
	}{{nil, audience.Public}, {[]string{"hr"}, "hr,pay"}, {[]string{"pay"}, "pay"}, {nil, audience.Public}, {[]string{"hr"}, "hr,pay"}} {
		check(n.Declare(Declaration{Source: "src", Cards: []*agentcard.Card{card("A", "1")}, Healthy: true, VisibleTo: step.visibleTo}))
		n.reconcile()
		equal(t, "audiences", n.audiences(), []audience.Audience{step.want})
	}
	equal(t, "records, with the node's", len(n.store.RecordsOf(n.ID())), 3)
}

func TestARestartSealsNoCardAgain(t *testing.T) {
	n := newFleet(t).node("a")
	n.publishTo(card("A", "1"), "hr")
	before := n.heldFor("a").of("a")
	n.restart()
	equal(t, "record", n.heldFor("a").of("a").ID, before.ID)
}

func TestARestoredBackupUndoesNoLaterChangeThatItCannotYetRead(t *testing.T) {
	for _, was := range [][]string{nil, {"hr", "shop"}} {
		for _, want := range [][]audience.Audience{{"hr,pay"}, nil} {
			f := newFleet(t)
			n, peer := f.node("a"), f.node("b")
			n.publishTo(card("A", "1"), was...)
			check(n.store.Flush())
			backup := n.backup()

			f.pass(record.MaxSkew / 2)
			if n.publishTo(card("A", "2"), "hr"); want == nil {
				check(n.Withdraw("pay/a", ""))
			}
			peer.pull(n)
			restored := f.start(backup)
			restored.pull(peer)
			restored.restart()
			equal(t, "audiences before the key", restored.audiences(), want)
			restored.store.Keys().Add(n.cfg.Keys.CurrentKey("hr,pay"))
			restored.store.UnsealAwaiting()
			restored.reconcile()
			restored.restart()
			equal(t, "audiences", restored.audiences(), want)
			equal(t, "agents", len(restored.Agents()), len(want))
		}
	}
}

func TestACardFromTheAPIOutlastsALostCacheUntilAHolderOfItsKeyReturns(t *testing.T) {
	f := newFleet(t)
	n, peer := f.node("a"), f.node("b")
	n.publishTo(card("A", "1"), "hr")
	peer.pull(n)
	cfg := n.backup()
	check(os.Remove(filepath.Join(cfg.Dir, cardstore.FileName)))
	wiped := f.start(cfg)
	wiped.cfg.Keys = resigned{wiped.cfg.Keys}
	wiped.pull(peer)

	f.pass(record.Lease / 2)
	wiped.reconcile()
	wiped.store.Keys().Add(n.cfg.Keys.CurrentKey("hr,pay"))
	wiped.store.UnsealAwaiting()
	wiped.reconcile()
	equal(t, "agents", wiped.Agents(), []Agent{{Name: "a"}})
	equal(t, "audiences", wiped.audiences(), []audience.Audience{"hr,pay"})
}

func TestNeitherAnotherReplicaNorASourceMakesAPostedPrivateAgentPublic(t *testing.T) {
	f := newFleet(t)
	n, replica := f.node("a", "src"), f.node("b")
	n.publishTo(card("A", "1"), "hr")
	replica.store.Keys().Add(n.cfg.Keys.CurrentKey("hr,pay"))
	replica.pull(n)
	_, err := replica.Publish([]*agentcard.Card{card("A", "1")}, 0, record.Weight{})
	fails(t, err, fault.ErrConflict)
	fails(t, n.Declare(Declaration{Source: "src", Cards: []*agentcard.Card{card("A", "1")}}), fault.ErrConflict)
}

func TestAPostStaysRefusedWhileThePrivateInstanceIsStoppedOrBesideAPublicOne(t *testing.T) {
	f := newFleet(t)
	n, replica := f.node("a"), f.node("b")
	replica.publish(card("B", "1"))
	n.publishTo(card("A", "1"), "hr")
	n.publishTo(card("B", "2"), "hr")
	replica.store.Keys().Add(n.cfg.Keys.CurrentKey("hr,pay"))
	replica.pull(n)
	post := func(c *agentcard.Card) error {
		_, err := replica.Publish([]*agentcard.Card{c}, 0, record.Weight{})
		return err
	}
	fails(t, post(card("B", "2")), fault.ErrConflict)
	check(post(card("B", "1"))) // As a ttl needs.

	f.pass(time.Second)
	check(n.Leave())
	replica.pull(n)
	fails(t, post(card("A", "1")), fault.ErrConflict)
	f.pass(time.Second)
	replica.publishTo(card("A", "1"), "hr")
	check(replica.Withdraw("pay/a", ""))
	check(post(card("A", "1")))
}

func TestANodeThatHasLostItsKeysWithdrawsWhatItCannotReadAndSealsAgain(t *testing.T) {
	f := newFleet(t)
	n, peer := f.node("a", "src"), f.node("b")
	declaration := Declaration{Source: "src", Cards: []*agentcard.Card{card("A", "1")}, Healthy: true, VisibleTo: []string{"hr"}}
	check(n.Declare(declaration))
	n.reconcile()
	peer.pull(n)

	cfg := n.backup()
	check(os.Remove(filepath.Join(cfg.Dir, cardstore.FileName)))
	wiped := f.start(cfg)
	check(wiped.Declare(declaration))
	wiped.reconcile()
	wiped.pull(peer)
	equal(t, "audiences while it expects the key", len(wiped.audiences()), 2)
	wiped.cfg.Keys = resigned{wiped.cfg.Keys}
	wiped.reconcile()
	equal(t, "audiences", wiped.audiences(), []audience.Audience{"hr,pay"})
	equal(t, "its instance is readable", wiped.heldFor("a").of("a").Published(), true)
}

// resigned has stopped waiting for any key.
type resigned struct{ Keys }

func (resigned) Expects(audience.Audience) bool { return false }

func TestARenewalMovesACardToItsAudiencesCurrentKey(t *testing.T) {
	f := newFleet(t)
	n := f.node("a")
	n.publishTo(card("A", "1"), "hr")
	revocation := must(record.SignAsRoot(f.authority, record.RevokeKey(f.issue("hr").Identity().KeyID, f.now)))
	must(n.store.Admit([]*record.Unverified{revocation}, nil, record.Origin{}))
	n.publishTo(card("B", "1"), "hr")
	keyOf := func(name string) audience.Ref { return n.heldFor(name).of(name).Seal.Ref }
	n.reconcile()
	equal(t, "one key before the renewal", keyOf("a") == keyOf("b"), false)
	f.pass(record.RenewAfter)
	n.reconcile()
	equal(t, "key", keyOf("a"), keyOf("b"))
	equal(t, "revision", n.heldFor("a").of("a").GetInstance().GetRevision(), uint64(1))
	equal(t, "sealed records", len(n.store.Inventory([]peerv1.Kind{peerv1.Kind_KIND_SEALED}, f.now)), 2)
}

// A voter records every new seal.
func TestANewCredentialKeepsTheSealOfACardThatHasNotChanged(t *testing.T) {
	f := newFleet(t)
	n := f.node("a")
	n.publishTo(card("A", "1"), "hr")
	before := n.heldFor("a").of("a")
	f.pass(time.Minute)
	check(n.Rotate(f.issue("pay")))
	n.reconcile()
	after := n.heldFor("a").of("a")
	equal(t, "signed again", after.BodyHash() != before.BodyHash(), true)
	equal(t, "seal", after.Seal, before.Seal)
	n.publishTo(card("A", "2"), "hr")
	n.shows("a 2 up")
}
