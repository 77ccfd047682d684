package cardstore_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func tagged(tags ...string) fields {
	return fields{"skills": []fields{{"id": "s", "name": "Fraud scoring", "description": "Scores fraud.", "tags": tags}}}
}

func TestImportAnswersOnlyALookupThatAsksForIt(t *testing.T) {
	c, p := withPartner(t)
	c.hear(nodeS, nodeA)
	c.admit(t, c.forge.publish(nodeA, 1, cardJSON("Scorer", "1", tagged("fraud"))), c.forge.publish(nodeA, 1, cardJSON("Desk", "1")))
	search := catalog.Query{Text: "fraud scoring"}
	answers := func() string {
		page := must(c.Find(search))
		return fmt.Sprint(lines(page.Matches), page.Total, page.Matches[0].Score, page.Departed, must(c.Tags(catalog.Query{}, catalog.TagOptions{})),
			c.Counts().Agents, c.Counts().ByStatus, len(c.Identities("")), must(c.Similar("scorers", "")), c.Drifting())
	}
	before := answers()
	c.admit(t, p.offers(nodeA, 9, cardJSON("Scorer", "2", tagged("fraud", "theirs"))), p.offers(nodeA, 1, cardJSON("Fraud Scoring", "1", tagged("fraud"))))
	c.admit(t, p.sends(p.withdraw(nodeA, 2, "fraud-scoring")))
	equal(t, "what a caller sees who names no fleet", answers(), before)

	const ours, theirs = "pay/scorer 1 up@a", "pay.globex/scorer 2 up@a"
	fraud := []string{"fraud"}
	c.finds(t, catalog.Query{Tags: fraud}, ours)
	c.finds(t, catalog.Query{Tags: fraud, Namespaces: []string{"pay"}}, ours)
	c.finds(t, catalog.Query{Tags: fraud, Namespaces: []string{"pay", "support"}}, ours)
	c.finds(t, catalog.Query{Tags: fraud, Fleets: []string{"acme"}}, ours)
	c.finds(t, catalog.Query{Tags: fraud, Fleets: []string{"acme", "globex"}}, theirs, ours)
	c.finds(t, ofFleets("globex"), theirs)
	c.finds(t, catalog.Query{Namespaces: []string{"pay.globex"}}, theirs)
	c.finds(t, catalog.Query{Namespaces: []string{"pay"}, Fleets: []string{"globex"}}, theirs)
	c.finds(t, catalog.Query{Namespaces: []string{"pay.globex"}, Fleets: []string{"acme"}})
	equal(t, "its tags", must(c.Tags(ofFleets("globex"), catalog.TagOptions{})).Tags, []catalog.Tag{{Name: "fraud", Agents: 1}, {Name: "theirs", Agents: 1}})
	equal(t, "by id", lines(must(c.Matches("pay.globex/scorer", catalog.Query{Tags: fraud}))), []string{theirs})
	equal(t, "its keys", c.Identities("pay.globex")[0].KeyID, p.credential(nodeA).Identity().KeyID)
	equal(t, "our namespace's keys", len(c.Identities("pay")), 1)

	for _, q := range []catalog.Query{ofFleets("initech"), {Namespaces: []string{"pay.initech"}}} {
		_, err := c.Find(q)
		refusedFor(t, err, "no fleet named initech")
	}
}

func TestWatchTellsOfImportsOnlyIfItAsks(t *testing.T) {
	c, p := withPartner(t)
	next := func(w *cardstore.Watch) string {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		event := must(w.Next(ctx))
		return fmt.Sprint(event.Kind, " ", event.Agent)
	}
	c.admit(t, p.offers(nodeA, 1, cardJSON("Early", "1")))
	own, theirs := must(c.Watch(catalog.Query{})), must(c.Watch(ofFleets("globex")))
	defer own.Close()
	defer theirs.Close()
	equal(t, "at first", []string{next(own), next(theirs), next(theirs)}, []string{"synced ", "put pay.globex/early", "synced "})
	c.admit(t, p.offers(nodeA, 2, cardJSON("Early", "2")))
	c.admit(t, c.forge.publish(nodeS, 1, cardJSON("Ours", "1")))
	equal(t, "after a change", []string{next(own), next(theirs)}, []string{"put support/ours", "put pay.globex/early"})
	c.admit(t, p.removed())
	equal(t, "after a removal", next(theirs), "delete pay.globex/early")
}

func TestPartnerCannotSpeakForAnotherFleet(t *testing.T) {
	c, p := withPartner(t)
	f, third := c.forge, c.forge.partner("initech")
	ours, thirds := f.publish(nodeA, 1, cardJSON("Ours", "1")), third.publish(nodeA, 1, cardJSON("Third", "1"))
	c.admit(t, ours, third.added(record.Terms{}), third.exports("pay/*"), third.sends(thirds), p.offers(nodeA, 1, cardJSON("Theirs", "1")))
	before := c.state()
	p.credentials["voter"] = must(p.authority.Issue(ca.Request{Namespace: "voter", Voter: true}, p.now))
	p.credentials["pay"] = p.credential(nodeA)
	rules := f.rulesBy(f.authority, 1, &peerv1.Block{Agent: "pay/ours"})

	for name, test := range map[string]struct {
		r      *record.Unverified
		reason record.Reason
	}{
		"our card passed back":         {p.sends(ours), record.Forged},
		"a third fleet's card":         {p.sends(thirds), record.Forged},
		"its card with no mark":        {p.publish(nodeA, 5, cardJSON("Ours", "5")), record.Forged},
		"its card under a third's":     {third.sends(p.publish(nodeA, 5, cardJSON("Third", "5"))), record.Forged},
		"its revocation with no mark":  {must(record.SignAsRoot(p.authority, record.RevokeNamespace("pay", f.now.Add(time.Hour)))), record.Forged},
		"our revocation as its own":    {p.sends(must(record.SignAsRoot(f.authority, record.RevokeNamespace("pay", f.now)))), record.Forged},
		"its exports to a third fleet": {p.exportsBy(p.authority, third.authority.Fleet(), "hr/*"), record.Trespass},
		"what it does not export":      {p.offers(nodeS, 1, cardJSON("Desk", "1")), record.NotImported},
		"a node of ours":               {p.node(nodeA, 9, true), record.Forged},
		"a gateway of ours":            {p.sign(nodeA, record.NextGateway(&peerv1.Gateway{Node: nodeA, Partner: "globex"}, nil, f.now)), record.Forged},
		"its word on our policy": {p.sign(nodeA, &peerv1.Record{
			Sequence: 1, SignedAt: f.now.UnixMilli(), Kind: &peerv1.Record_Policy{Policy: &peerv1.Policy{Rules: rules.Signed}},
		}), record.Forged},
	} {
		t.Run(name, func(t *testing.T) {
			refusedAs(t, c.offer(test.r), test.reason)
			equal(t, "the store", c.state(), before)
		})
	}
	for _, r := range []*record.Unverified{p.node(nodeA, 1, false), third.sends(thirds), p.gateway(nodeS)} {
		_, err := p.mark.Import(r.Signed)
		refusedAs(t, err, record.UnknownKind)
	}
}

func TestRevocationsAndRetirementsStayInTheirOwnFleet(t *testing.T) {
	c, p := withPartner(t)
	f, third := c.forge, c.forge.partner("initech")
	all := ofFleets("acme", "globex", "initech")
	c.admit(t, third.added(record.Terms{}), third.exports("pay/*"), third.offers(nodeB, 1, cardJSON("X", "1")),
		p.offers(nodeB, 1, cardJSON("X", "1")), f.publish(nodeB, 1, cardJSON("X", "1")))
	c.pass(time.Minute)
	p.now = f.now

	c.admit(t, p.revokes(f.credential(nodeB).Identity().KeyID), p.revokes(third.credential(nodeB).Identity().KeyID))
	c.admit(t, p.sends(must(record.SignAsRoot(p.authority, record.RevokeNamespace("pay", p.now)))))
	c.finds(t, all, "pay.initech/x 1 stale@b", "pay/x 1 stale@b")
	refusedAs(t, c.offer(p.offers(nodeB, 2, cardJSON("X", "2"))), record.Revoked)
	refusedFor(t, c.CheckPartnerIdentity(p.mark, p.credential(nodeB).Identity(), f.now), "partner globex has revoked")
	check(c.CheckPartnerIdentity(third.mark, third.credential(nodeB).Identity(), f.now))
	equal(t, "our revocations", len(c.Records(peerv1.Kind_KIND_REVOCATION)), 0)

	kept := third.added(record.Terms{})
	c.admit(t, kept, must(record.SignAsRoot(f.authority, record.RevokeKey(third.credential(nodeB).Identity().KeyID, f.now))))
	c.admit(t, f.announce(f.successorOf(f.authority), 1, kept))
	c.finds(t, ofFleets("acme", "initech"), "pay.initech/x 1 stale@b")
	equal(t, "a partner that our retirement does not keep", len(c.HeldFrom(p.mark)), 0)
}

func TestPartnersRetirementVoidsItsThief(t *testing.T) {
	c, p := withPartner(t)
	home, second := c.forge.authority.Fleet(), p.successorOf(p.authority)
	stolen := p.offers(nodeA, 1, cardJSON("Stolen", "1"))
	p.sequence += 1 << 40
	wide := p.exports("pay/*", "support/*")
	c.admit(t, stolen, wide)

	p.sequence = 0
	p.credentials["pay"] = must(second.Issue(ca.Request{Namespace: "pay"}, p.now))
	c.admit(t, p.exportsBy(second, home, "pay/*"), p.offers(nodeA, 1, cardJSON("New", "1")))
	equal(t, "the later root's exports", c.Partners()[0].Offers, record.Exports{"pay/*"})
	c.admit(t, p.sends(p.announce(second, 1)))
	for range 2 {
		c.finds(t, ofFleets("globex"), "pay.globex/new 1 up@a")
		refusedAs(t, c.offer(stolen), record.Revoked)
		refusedAs(t, c.offer(p.revokes(p.credential(nodeA).Identity().KeyID)), record.Revoked)
		c.reopen()
		c.hear(nodeS)
	}
}

func TestPinnedRootsOverrideAThiefsSuccessor(t *testing.T) {
	c, p := withPartner(t)
	rightful, thiefs := p.successorOf(p.authority), p.successorOf(p.authority)
	old := p.credential(nodeA).Identity()
	p.credentials["pay"] = must(thiefs.Issue(ca.Request{Namespace: "pay"}, p.now))
	planted := p.sends(p.announce(thiefs, 1))
	c.admit(t, planted, p.exportsBy(thiefs, c.Fleet(), "pay/*"), p.offers(nodeA, 1, cardJSON("Stolen", "1")))
	c.finds(t, ofFleets("globex"), "pay.globex/stolen 1 up@a")

	c.admit(t, p.added(record.Terms{Pinned: &peerv1.Root{Lineage: rightful.Lineage(), Retired: 1}}))
	c.finds(t, ofFleets("globex"))
	refusedAs(t, c.offer(planted), record.Revoked)
	refusedFor(t, c.CheckPartnerIdentity(p.mark, old, p.now), "retired its root")
	p.credentials["pay"] = must(rightful.Issue(ca.Request{Namespace: "pay"}, p.now))
	c.admit(t, p.sends(p.announce(rightful, 1)), p.exportsBy(rightful, c.Fleet(), "pay/*"), p.offers(nodeA, 1, cardJSON("Right", "1")))
	c.finds(t, ofFleets("globex"), "pay.globex/right 1 up@a")
}

func TestRemovalAndNarrowingTakeAgentsAwayAndAddingBringsThemBack(t *testing.T) {
	c, p := withPartner(t)
	x, y, desk := p.offers(nodeA, 1, cardJSON("X", "1")), p.offers(nodeA, 1, cardJSON("Y", "1")), p.offers(nodeS, 1, cardJSON("Desk", "1"))
	wide := p.exports("pay/*", "support/*")
	c.admit(t, wide, x, y, p.revokes(p.credential(nodeS).Identity().KeyID))
	c.admit(t, p.exports("pay/X", "support/*"))
	c.admit(t, wide)
	c.finds(t, ofFleets("globex"), "pay.globex/x 1 up@a")
	refusedAs(t, c.offer(y), record.NotImported)

	c.admit(t, p.removed())
	_, err := c.Get("pay.globex/x")
	refusedFor(t, err, "partner globex has been removed")
	refusedAs(t, c.offer(x), record.NotImported)
	refusedFor(t, c.CheckPartnerIdentity(p.mark, p.credential(nodeA).Identity(), p.now), "no longer a partner")
	equal(t, "cards on disk", c.rows("cards"), 0)

	c.hear(nodeS)
	c.admit(t, p.added(record.Terms{}), x)
	c.finds(t, ofFleets("globex"), "pay.globex/x 1 up@a")
	refusedAs(t, c.offer(desk), record.Revoked)

	other := c.forge.partner("globex")
	other.sequence = p.sequence
	c.admit(t, other.added(record.Terms{}))
	c.finds(t, ofFleets("globex"))
	refusedAs(t, c.offer(x), record.NotImported)
	refusedAs(t, c.offer(wide), record.NotImported)
}

func TestFleetHasOneNameAndIsNotItsOwnPartner(t *testing.T) {
	c, p := withPartner(t)
	f, card := c.forge, p.publish(nodeA, 1, cardJSON("X", "1"))
	c.admit(t, p.sends(card))
	renamed := &partner{forge: p.forge, name: "zeta", home: f}
	added := renamed.added(record.Terms{})
	c.admit(t, added)
	renamed.mark = c.Record(added.Key).Partner
	equal(t, "the second name is in force", c.Partner("zeta") != nil, false)
	c.admit(t, renamed.exports("pay/*"))
	refusedAs(t, c.offer(renamed.sends(card)), record.NotImported)
	c.admit(t, p.removed(), renamed.sends(card))
	c.finds(t, ofFleets("zeta"), "pay.zeta/x 1 stale@a")

	refusedFor(t, c.offer((&partner{forge: f, name: "self", home: f}).added(record.Terms{})), "own root")
	refusedFor(t, c.offer((&partner{forge: p.forge, name: "acme", home: f}).added(record.Terms{})), "own name")
}

func TestImportsConvergeInAnyOrderAndBanNoRelay(t *testing.T) {
	f := newForge()
	p, earlier := f.partner("globex"), f.partner("globex")
	records := []*record.Unverified{earlier.added(record.Terms{}), earlier.exports("pay/*"), earlier.offers(nodeA, 7, cardJSON("X", "7"))}
	p.sequence = earlier.sequence
	records = append(records,
		p.added(record.Terms{}), p.removed(), p.added(record.Terms{}), p.exports("pay/*", "support/*"), p.exports("pay/x", "pay/z", "support/*"),
		p.offers(nodeA, 1, cardJSON("X", "1")), p.offers(nodeA, 2, cardJSON("X", "2")), p.offers(nodeA, 1, cardJSON("Y", "1")),
		p.offers(nodeA, 1, cardJSON("Z", "1")), p.sends(p.withdraw(nodeA, 2, "z")), p.offers(nodeS, 1, cardJSON("Desk", "1")),
		p.revokes(p.credential(nodeS).Identity().KeyID), p.gateway(nodeS, nodeA))
	var first []record.ID
	rapid.Check(t, func(rt *rapid.T) {
		c := f.openIn(t.TempDir())
		defer func() { check(c.Close()) }()
		c.hear(nodeS)
		order := rapid.Permutation(records).Draw(rt, "order")
		for _, r := range order {
			if err := c.offer(r); record.IsHostile(err) {
				rt.Fatalf("an honest relay would be banned: %v", err)
			}
		}
		// The reconcile that follows a change of what is imported.
		if err := c.offer(order...); record.IsHostile(err) {
			rt.Fatalf("an honest relay would be banned: %v", err)
		}
		c.finds(rt, ofFleets("globex"), "pay.globex/x 2 up@a")
		if held := c.Inventory(record.Kinds(), f.now); first == nil {
			first = held
		} else {
			equal(rt, "the records", held, first)
		}
	})
}

func TestImportsOutlastARestartAndARebuild(t *testing.T) {
	c, p := withPartner(t)
	sent := []*record.Unverified{p.publish(nodeA, 1, cardJSON("X", "1")), p.withdraw(nodeA, 1, "y")}
	c.admit(t, p.sends(sent[0]), p.sends(sent[1]), p.revokes(strings.Repeat("a", 64)))
	held := c.HeldFrom(p.mark)
	equal(t, "by the partner's ids", []bool{len(held) == 4, slices.Contains(held, sent[0].ID)}, []bool{true, true})
	for _, restart := range []func(){c.reopen, func() { c.edit(func(tx *bolt.Tx) { check(tx.Bucket([]byte("meta")).Delete([]byte("index"))) }, true) }} {
		restart()
		c.finds(t, ofFleets("globex"), "pay.globex/x 1 stale@a")
		c.hear(nodeS)
		c.finds(t, ofFleets("globex"), "pay.globex/x 1 up@a")
		equal(t, "held", c.HeldFrom(p.mark), held)
		equal(t, "what a relay sends", c.RecordByID(p.mark.SwapID(sent[0].ID)).AsSigned().Signed.GetRecord(), sent[0].Signed.GetRecord())
	}
	for r := range c.InstanceRecords {
		t.Errorf("the ledger would record %s", r.Agent())
	}
}

func TestImportIsUpOnlyByTheWordOfAGatewayInContact(t *testing.T) {
	c, p := withPartner(t)
	f, x := c.forge, p.publish(nodeA, 1, cardJSON("X", "1"))
	c.admit(t, p.sends(x), f.publish(nodeA, 1, cardJSON("X", "1"), signedAt(f.now.Add(-time.Minute))))
	is := func(status string) {
		t.Helper()
		c.finds(t, ofFleets("globex"), "pay.globex/x 1 "+status+"@a")
	}
	is("up")
	c.finds(t, catalog.Query{}, "pay/x 1 stale@a")
	c.hear(nodeA, nodeB)
	is("stale")
	c.admit(t, p.gateway(nodeB, nodeA))
	is("up")
	c.admit(t, p.gatewayRecord(&peerv1.Gateway{Node: nodeB, Partner: "globex", Linked: true, InContact: []string{nodeA}, Retracted: [][]byte{x.ID[:]}}))
	is("stale")
	c.admit(t, p.gateway(nodeB, nodeA))
	is("up")
	c.admit(t, f.node(nodeB, 2, false)) // It has started again, and may be no gateway now.
	is("stale")
	c.admit(t, p.gatewayRecord(&peerv1.Gateway{Node: nodeB, Partner: "globex", Start: 2, Linked: true, InContact: []string{nodeA}}))
	is("up")
	c.admit(t, p.gatewayRecord(&peerv1.Gateway{Node: nodeB, Partner: "globex", Start: 2}))
	is("stale")
	for _, dead := range must(c.Dead("pay", 0)) {
		t.Errorf("prune would take %s", dead.ID)
	}
}

func TestLapsedImportGoesOnceALinkedGatewayHasNotRenewedIt(t *testing.T) {
	c, p := withPartner(t)
	c.admit(t, p.offers(nodeA, 1, cardJSON("X", "1")))
	c.pass(record.Lease + time.Minute)
	c.Reconciled(c.Abandoned(), 0)
	c.finds(t, ofFleets("globex"), "pay.globex/x 1 stale@a")
	c.admit(t, p.gateway(nodeS))
	c.Reconciled(c.Abandoned(), 0)
	c.finds(t, ofFleets("globex"))
}

func TestPartnerCannotPassOverOurInstancesOrClaimOurLoopback(t *testing.T) {
	c, p := withPartner(t)
	c.admit(t, c.forge.publish(nodeB, 1, cardJSON("X", "1"), signedAt(p.now.Add(-time.Minute))))
	withdrawal := p.instance(nodeA, 1, "x", peerv1.Instance_STATE_WITHDRAWN)
	withdrawal.GetInstance().PassedOver = []string{nodeB}
	local := cardJSON("Local", "1", fields{"supportedInterfaces": []fields{endpoint("http://127.0.0.1:8000/", "JSONRPC", "1.0")}})
	c.admit(t, p.sends(p.sign(nodeA, withdrawal)), p.offers(nodeA, 1, local, onLoopback(ownLoopback)))
	c.hear(nodeS, nodeC)
	c.finds(t, catalog.Query{}, "pay/x 1 stale@b")
	c.finds(t, ofFleets("globex"))
	c.admit(t, p.added(record.Terms{Allow: []string{"10.0.0.0/8"}}))
	c.finds(t, ofFleets("globex"))
	c.admit(t, p.added(record.Terms{Allow: []string{"127.0.0.1"}}))
	c.finds(t, ofFleets("globex"), "pay.globex/local 1 up@a")
}

func TestPolicyAppliesUnderTheImportedID(t *testing.T) {
	c, p := withPartner(t)
	f := c.forge
	c.admit(t, p.offers(nodeA, 1, cardJSON("X", "1", tagged("fraud"))), p.offers(nodeA, 1, cardJSON("Y", "1")))
	const x, y = "pay.globex/x 1 up@a", "pay.globex/y 1 up@a"
	for version, test := range []struct {
		rules *peerv1.Rules
		want  []string
	}{
		{&peerv1.Rules{Block: []*peerv1.Block{{Agent: "pay/x"}, {Namespace: "pay"}}}, []string{x, y}},
		{&peerv1.Rules{Block: []*peerv1.Block{{Agent: "pay.globex/x"}}}, []string{y}},
		{&peerv1.Rules{Block: []*peerv1.Block{{Namespace: "pay.globex"}}}, nil},
		{&peerv1.Rules{Reserve: []*peerv1.Reserve{{Tag: "fraud", Namespaces: []string{"pay"}}}}, []string{y}},
		{&peerv1.Rules{Reserve: []*peerv1.Reserve{{Tag: "fraud", Namespaces: []string{"pay.globex"}}}}, []string{x, y}},
	} {
		c.admit(t, f.countersigned(must(record.SignAsRoot(f.authority, &peerv1.Record{Sequence: uint64(version + 1), Kind: &peerv1.Record_Rules{Rules: test.rules}}))))
		c.finds(t, ofFleets("globex"), test.want...)
	}
}

func TestAllOfAPartnersNamespacesShareOneQuota(t *testing.T) {
	c, p := withPartner(t)
	x, desk := p.offers(nodeA, 1, cardJSON("X", "1")), p.offers(nodeS, 1, cardJSON("D", "1"))
	c.setQuota(weight(x) + weight(desk)/2)
	c.admit(t, p.exports("pay/*", "support/*"), x)
	refusedFor(t, c.offer(desk), "partner globex would hold more than its quota")
	c.admit(t, c.forge.publish(nodeA, 1, cardJSON("X", "1")))
	equal(t, "over quota", c.OverQuota(), []string{"support.globex/d"})
}

func TestPartnersCredentialsHaveAnAllowance(t *testing.T) {
	if testing.Short() {
		t.Skip("issues over 8,000 credentials")
	}
	c, p := withPartner(t)
	var flood []*record.Unverified
	for n := range 8193 {
		clear(p.credentials)
		flood = append(flood, p.sends(p.withdraw(nodeA, 1, fmt.Sprint("agent-", n))))
	}
	refusedFor(t, c.offer(flood...), "the credentials of partner globex would take more than 16777216 bytes")
	c.admit(t, c.forge.publish(nodeA, 1, cardJSON("X", "1")))
}

func TestFloodOfRevocationsSuspendsThePartner(t *testing.T) {
	c, p := withPartner(t)
	x := p.offers(nodeA, 1, cardJSON("X", "1"))
	c.admit(t, x)
	var flood []*record.Unverified
	for n := range 100 {
		revocation := record.RevokeKey(fmt.Sprintf("%064x", n), p.now)
		revocation.Chain = make([]byte, 200<<10)
		flood = append(flood, p.sends(must(record.SignAsRoot(p.authority, revocation))))
	}
	refusedAs(t, c.offer(flood...), record.OverQuota)
	if held := len(c.HeldFrom(p.mark)); held > 50 {
		t.Errorf("%d of its records are held", held)
	}
	c.finds(t, ofFleets("globex"))
	refusedFor(t, c.offer(x), "suspended")
	refusedFor(t, c.CheckPartnerIdentity(p.mark, p.credential(nodeA).Identity(), p.now), "suspended")
}

func TestPartnerCannotLearnWhichBlobsAreHeld(t *testing.T) {
	c, p := withPartner(t)
	ours := c.forge.publish(nodeA, 1, cardJSON("X", "1"))
	c.admit(t, ours, p.offers(nodeA, 1, cardJSON("Y", "1")))
	missing, _ := c.MissingBlobs(p.sends(ours))
	equal(t, "missing", missing, []record.Hash{ours.ChainHash(), ours.BodyHash()})
	for _, probe := range []*record.Unverified{p.sends(ours), p.offers(nodeA, 1, cardJSON("X", "1"), func(r *peerv1.Record) { r.GetInstance().Body = ours.GetInstance().GetBody() })} {
		incomplete, refusal := c.Admit([]*record.Unverified{probe}, nil, record.Origin{})
		equal(t, "as for a blob that is not held", fmt.Sprint(len(incomplete), refusal), "1 <nil>")
	}
}

func TestWhyExplainsAnImport(t *testing.T) {
	c, p := withPartner(t)
	says := func(id string, q catalog.Query, verdict explain.Verdict, words ...string) {
		t.Helper()
		e := must(explain.Why(c.View, id, q))
		text := strings.Join(e.Sentences, " ")
		if e.Verdict != verdict || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) }) {
			t.Errorf("why %s: got %s: %s\nwant %s with %q", id, e.Verdict, text, verdict, words)
		}
	}
	none := catalog.Query{}
	c.admit(t, p.offers(nodeA, 1, cardJSON("Router", "1")), p.sends(p.withdraw(nodeA, 1, "gone")))
	says("pay.globex/router", none, explain.VerdictReturned, "imported from partner globex", "fleet=globex", "gateways linked to globex", "spiffe://acme/ns/pay/")
	says("pay.globex/router", ofFleets("acme"), explain.VerdictFiltered, "filter fleet")
	says("pay.globex/rooter", none, explain.VerdictUnknown, "Did you mean pay.globex/router?")
	says("pay/router", none, explain.VerdictUnknown, "No agent has a similar name")
	says("pay.globex/gone", none, explain.VerdictWithdrawn, "Partner globex has withdrawn")
	says("hr.globex/router", none, explain.VerdictUnknown, "does not export hr/router")
	says("pay.initech/router", none, explain.VerdictUnknown, "has not heard")
	c.hear()
	says("pay.globex/router", none, explain.VerdictReturned, "is stale: no gateway in contact", "No gateway to globex is in contact")
	c.admit(t, p.revokes(p.credential(nodeA).Identity().KeyID))
	says("pay.globex/router", none, explain.VerdictRevoked, "partner globex revoked its credential")
	c.admit(t, p.removed())
	says("pay.globex/router", none, explain.VerdictWithdrawn, "removed partner globex")
}

func FuzzImport(f *testing.F) {
	home := newForge()
	p := home.partner("globex")
	for _, r := range []*record.Unverified{
		p.offers(nodeA, 1, cardJSON("X", "1")), p.exports("pay/*"), p.revokes(strings.Repeat("a", 64)), p.sends(p.announce(p.successorOf(p.authority), 1)),
		p.added(record.Terms{Exports: []string{"pay/x"}, Allow: []string{"10.0.0.0/8"}}), p.gateway(nodeS, nodeA),
	} {
		f.Add(r.Signed.GetRecord())
		f.Add(r.AsSigned().Signed.GetRecord())
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		signed := &peerv1.SignedRecord{Record: payload}
		direct, _ := record.Decode(signed)
		marked, _ := p.mark.Import(signed)
		for _, r := range []*record.Unverified{direct, marked} {
			if r == nil {
				continue
			}
			again := must(record.Decode(r.Envelope()))
			equal(t, "id and key at the next node", fmt.Sprint(again.ID, again.Key), fmt.Sprint(r.ID, r.Key))
			if r.Imported == nil {
				equal(t, "the partner of an unmarked record", record.PartnerOf(r.Key.Node), "")
				continue
			}
			equal(t, "the partner of its key", record.PartnerOf(r.Key.Node), r.Imported.Partner)
			equal(t, "it reads as a record of this fleet's root", r.MayRevoke() || r.GetPartner() != nil, false)
		}
	})
}
