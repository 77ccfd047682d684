package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"

	"testing"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const nodeV = "voters/000000000000000e"

func (f *forge) rules(version uint64, rules *peerv1.Rules) *record.Unverified {
	return f.decree(&peerv1.Record{Sequence: version, SignedAt: f.now.UnixMilli(), Kind: &peerv1.Record_Rules{Rules: rules}})
}

// vouch is a node's word that the ledger committed rules.
func (f *forge) vouch(node string, rules *record.Unverified) *record.Unverified {
	if f.credentials["voters"] == nil {
		f.credentials["voters"] = must(f.authority.Issue(ca.Request{Namespace: "voters", Voter: true}, f.now))
	}
	return f.sign(node, &peerv1.Record{
		Sequence: rules.GetSequence(), SignedAt: f.now.UnixMilli(),
		Kind: &peerv1.Record_Policy{Policy: &peerv1.Policy{Rules: rules.Signed}},
	})
}

func blockingScorer(digest []byte) *peerv1.Rules {
	return &peerv1.Rules{Block: []*peerv1.Block{{Agent: "pay/scorer", Digest: digest}}}
}

func TestABlockHidesAndAnUnblockRestoresAtOnce(t *testing.T) {
	f := newForge()
	c := f.open(t)
	bad := f.publish(nodeB, 1, cardJSON("Scorer", "2.0.0"))
	c.admit(t, f.publish(nodeA, 1, cardJSON("Scorer", "1.0.0")), bad)

	c.admit(t, f.vouch(nodeV, f.rules(1, blockingScorer(bad.GetInstance().GetDigest()))))
	c.finds(t, catalog.Query{}, "pay/scorer 1.0.0 stale@a")
	equal(t, "hidden on the good node", agentsIn(c.Hidden(nodeA)), nil)

	all := f.vouch(nodeV, f.rules(2, blockingScorer(nil)))
	c.admit(t, all)
	c.crash()
	c.finds(t, catalog.Query{})
	equal(t, "hidden", agentsIn(c.Hidden(nodeA)), []string{"pay/scorer block pay/scorer"})
	if _, err := c.Best("pay/scorer"); err == nil {
		t.Error("a hidden card is still served by its id")
	}

	c.admit(t, f.vouch(nodeV, f.rules(3, &peerv1.Rules{})), all)
	c.finds(t, catalog.Query{}, "pay/scorer 2.0.0 stale@b")
}

func TestNoSpellingOfAReservedNameDrawsALookup(t *testing.T) {
	f := newForge()
	c := f.open(t)
	offering := func(name, id, tag string) []byte {
		return cardJSON(name, "1.0.0", fields{"skills": []fields{{"id": id, "name": "Skill", "tags": []string{tag}}}})
	}
	c.admit(t, f.publish(nodeA, 1, offering("Owner", "score", "café")),
		f.publish(nodeS, 1, offering("By Tag", "other", " CAFE\u0301 ")), f.publish(nodeS, 1, offering("By Skill", "SCORE", "other")))
	rules := &peerv1.Rules{Reserve: []*peerv1.Reserve{{Tag: "Café", Namespaces: []string{"pay"}}, {Skill: "Score", Namespaces: []string{"pay"}}}}

	want := []string{`support/by-skill reserve skill "score" for pay`, `support/by-tag reserve tag "café" for pay`}
	equal(t, "preview", agentsIn(c.WouldHide(rules)), want)
	unmatched := func(rules *peerv1.Rules) []string {
		named, _ := c.Unmatched(rules)
		return named
	}
	equal(t, "unmatched", unmatched(rules), nil)
	equal(t, "unmatched", unmatched(&peerv1.Rules{
		Block:   []*peerv1.Block{{Agent: "pay/owner"}, {Agent: "pay/ownr"}, {Agent: "pay/owner", Digest: []byte{1}}},
		Reserve: []*peerv1.Reserve{{Tag: "score"}, {Skill: "café"}},
	}), []string{"block pay/ownr", "block pay/owner at sha256:01", `reserve tag "score"`, `reserve skill "café"`})
	equal(t, "agents after a preview", must(c.Find(catalog.Query{})).Total, 3)

	c.admit(t, f.vouch(nodeV, f.rules(1, rules)))
	equal(t, "hidden", agentsIn(c.Hidden(nodeS)), want)
	c.admit(t, f.publish(nodeS, 1, offering("Late", "score", "café")))
	c.finds(t, catalog.Query{}, "pay/owner 1.0.0 stale@a")
}

func TestAPolicyNeedsBothTheRootAndAVoter(t *testing.T) {
	f := newForge()
	c := f.open(t)
	rules := f.rules(1, blockingScorer(nil))

	c.rejects(t, f.vouch(nodeS, rules), "only a voter may")
	c.rejects(t, f.vouch(nodeV, newForge().rules(1, blockingScorer(nil))), "root")
	if _, err := (record.Verifier{Fleet: c.Fleet()}).VerifyWhole(rules.Signed, f.blobs); err == nil {
		t.Error("rules passed without a voter's word")
	}
	equal(t, "policy", c.Policy(), nil)
}

func TestAPolicyOutlastsItsVotersRevocation(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("Scorer", "1.0.0")), f.vouch(nodeV, f.rules(1, blockingScorer(nil))))
	c.admit(t, f.revokeKeyOf(nodeV))
	c.reopen()
	c.finds(t, catalog.Query{})
}

func TestTheRootsLatestCharterHolds(t *testing.T) {
	f := newForge()
	c := f.open(t)
	charter := func(epoch uint32) *peerv1.Record {
		return &peerv1.Record{Sequence: uint64(epoch), Kind: &peerv1.Record_Charter{Charter: &peerv1.Charter{Ledger: "l", Epoch: epoch, Founder: nodeV}}}
	}
	c.admit(t, f.decree(charter(2)), f.decree(charter(1)))
	c.rejects(t, newForge().decree(charter(3)), "root")
	c.crash()
	equal(t, "epoch", c.Charter().GetCharter().GetEpoch(), 2)
}

func TestVerifyNeedsTheBlobsAndTheFleetButNoStore(t *testing.T) {
	f := newForge()
	signed := f.publish(nodeA, 1, cardJSON("Scorer", "1.0.0")).Signed
	equal(t, "name", must((record.Verifier{Fleet: f.authority.Fleet()}).VerifyWhole(signed, f.blobs)).Card.Facts.Name, "scorer")
	if _, err := (record.Verifier{Fleet: f.authority.Fleet()}).VerifyWhole(signed, nil); err == nil {
		t.Error("a record passed without its blobs")
	}
	if _, err := (record.Verifier{Fleet: newForge().authority.Fleet()}).VerifyWhole(signed, f.blobs); err == nil {
		t.Error("a record passed in another fleet")
	}
}
