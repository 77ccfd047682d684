package exchange

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const members audience.Audience = "finance,hr"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A holder is an exchange of namespace hr on a real store, which a test steps by hand.
type holder struct {
	*Exchange
	peer
	authority *ca.Authority
	store     *cardstore.Store
	now       time.Time
}

// A peer is a node whose records a test signs.
type peer struct {
	id         string
	credential *signing.Credential
	recipient  *audience.Recipient
}

func newHolder(t *testing.T) *holder {
	h := &holder{now: time.Now()}
	h.authority = must(ca.NewAuthority("acme", h.now))
	h.peer = h.newPeer("hr", 0)
	clock := func() time.Time { return h.now }
	h.store = must(cardstore.Open(cardstore.Config{Dir: t.TempDir(), Fleet: h.credential.Fleet(), Region: "eu", Now: clock}))
	t.Cleanup(func() { must(0, h.store.Close()) })
	h.Exchange = New(Config{Store: h.store, Self: h, Now: clock, Log: slog.New(slog.DiscardHandler)})
	h.store.SetSynced()
	return h
}

func (h *holder) ID() string                          { return h.id }
func (h *holder) Credential() *signing.Credential     { return h.credential }
func (h *holder) Joined() bool                        { return true }
func (h *holder) KeysChanged()                        {}
func (h *holder) SignAndAdmit(r *peerv1.Record) error { h.admitFrom(h.peer, r); return nil }

func (h *holder) newPeer(namespace string, life time.Duration) peer {
	return peer{record.NewNodeID(namespace), must(h.authority.Issue(ca.Request{Namespace: namespace, Life: life}, h.now)), audience.NewRecipient()}
}

func (h *holder) admitFrom(p peer, r *peerv1.Record) *record.Unverified {
	signed, blobs := must(record.Sign(p.credential, r)), make(record.Blobs)
	blobs.Add(p.credential.Identity().Chain())
	must(h.store.Admit([]*record.Unverified{signed}, blobs, record.Origin{Peer: p.id}))
	return signed
}

func (h *holder) revoke(p peer) {
	must(h.store.Admit([]*record.Unverified{must(record.SignAsRoot(h.authority, record.RevokeKey(p.credential.Identity().KeyID, h.now)))}, nil, record.Origin{}))
}

func (h *holder) block(namespaces ...string) {
	rules := new(peerv1.Rules)
	for _, namespace := range namespaces {
		rules.Block = append(rules.Block, &peerv1.Block{Namespace: namespace})
	}
	h.apply(rules)
}

func (h *holder) apply(rules *peerv1.Rules) {
	version := uint64(1)
	if held := h.store.Policy(); held != nil {
		version += held.GetSequence()
	}
	signed := must(record.SignAsRoot(h.authority, &peerv1.Record{Sequence: version, SignedAt: h.now.UnixMilli(), Kind: &peerv1.Record_Rules{Rules: rules}}))
	voter := peer{credential: must(h.authority.Issue(ca.Request{Namespace: "ledger", Voter: true}, h.now))}
	h.admitFrom(voter, &peerv1.Record{Sequence: version, SignedAt: h.now.UnixMilli(), Kind: &peerv1.Record_Policy{Policy: &peerv1.Policy{Rules: signed.Signed}}})
}

func (h *holder) join(p peer) {
	h.admitFrom(p, record.NextNode(&peerv1.Node{Id: p.id, Name: "n", Region: "eu", Address: "n:1", GrantKey: p.recipient.GrantKey()}, nil, h.now))
}

func (h *holder) ask(p peer, key *audience.Key, bars audience.Bars) *record.Unverified {
	request := &peerv1.KeyRequest{Node: p.id, GrantKey: p.recipient.GrantKey(), Bars: bars[:], KeyIds: key.ID[:]}
	return h.admitFrom(p, record.NextKeyRequest(request, h.store.Record(record.KeyRequestKey(p.id)), h.now))
}

// hasGranted steps past every turn, and reports whether a parcel is for a peer.
func (h *holder) hasGranted(p peer) bool {
	h.step(time.Now())
	h.step(time.Now().Add(time.Minute))
	return slices.ContainsFunc(h.store.Records(peerv1.Kind_KIND_KEY_GRANT), func(r *record.Verified) bool {
		return r.Key.Node == h.id && slices.ContainsFunc(r.GetKeyGrant().GetParcels(), func(parcel *peerv1.Parcel) bool {
			return parcel.GetRecipient() == binary.BigEndian.Uint64(p.recipient.GrantKey())
		})
	})
}

func (h *holder) grantFrom(p peer, key *audience.Key, bars audience.Bars) {
	wrapped := must(audience.Sender{Namespace: record.NamespaceOf(p.id), Bars: bars}.Wrap([]*audience.Key{key}, h.GrantKey()))
	parcel := &peerv1.Parcel{Recipient: binary.BigEndian.Uint64(h.GrantKey()), Keyring: wrapped}
	h.admitFrom(p, record.NewKeyGrant(&peerv1.KeyGrant{Node: p.id, Bars: bars[:], Parcels: []*peerv1.Parcel{parcel}}, h.now))
}

func TestOnlyAValidMemberThatKnowsTheSameRevocationsIsAnswered(t *testing.T) {
	h := newHolder(t)
	key, earlier := h.SealingKey("finance,hr,legal"), h.bars()
	h.block("legal")
	member, outsider, expired, behind, blocked := h.newPeer("finance", 0), h.newPeer("shop", 0), h.newPeer("finance", time.Minute), h.newPeer("finance", 0), h.newPeer("legal", 0)
	h.ask(behind, key, earlier)
	for _, p := range []peer{member, outsider, expired, blocked} {
		h.ask(p, key, h.bars())
	}
	h.now = h.now.Add(2 * time.Minute)
	for what, p := range map[string]peer{"member": member, "outsider": outsider, "expired": expired, "behind": behind, "blocked": blocked} {
		if got := h.hasGranted(p); got != (what == "member") {
			t.Errorf("%s is answered: %t", what, got)
		}
	}
}

func TestANewKeyGoesOnlyToValidMembers(t *testing.T) {
	h := newHolder(t)
	peers := map[string]peer{"member": h.newPeer("finance", 0), "outsider": h.newPeer("shop", 0), "expired": h.newPeer("finance", time.Minute), "blocked": h.newPeer("legal", 0)}
	for _, p := range peers {
		h.join(p)
	}
	h.block("legal")
	h.now = h.now.Add(2 * time.Minute)
	h.SealingKey("finance,hr,legal")
	for what, p := range peers {
		if got := h.hasGranted(p); got != (what == "member") {
			t.Errorf("%s gets it: %t", what, got)
		}
	}
}

func TestAnOutsiderCannotHaveARequestTakenForAnswered(t *testing.T) {
	for by, wantAnswer := range map[string]bool{"shop": true, "finance": false} {
		h := newHolder(t)
		asker, other, bars := h.newPeer("finance", 0), h.newPeer(by, 0), h.bars()
		request := h.ask(asker, h.SealingKey(members), bars)
		parcel := &peerv1.Parcel{Request: request.ID[:], Answered: []uint32{0}}
		h.admitFrom(other, record.NewKeyGrant(&peerv1.KeyGrant{Node: other.id, Bars: bars[:], Parcels: []*peerv1.Parcel{parcel}}, h.now))
		if got := h.hasGranted(asker); got != wantAnswer {
			t.Errorf("after an answer by %s, this node answers: %t", by, got)
		}
	}
}

func TestNobodyCanPlantAKeyThatSealsCardsAfterTheyAreBarred(t *testing.T) {
	h := newHolder(t)
	outsider, thief, expired := h.newPeer("shop", 0), h.newPeer("finance", 0), h.newPeer("finance", time.Minute)
	h.grantFrom(outsider, audience.NewKey(members, h.bars(), h.now), h.bars())
	signedAt := h.now
	h.now = h.now.Add(2 * time.Minute)
	late := &holder{Exchange: h.Exchange, store: h.store, now: signedAt}
	late.grantFrom(expired, audience.NewKey(members, h.bars(), h.now), h.bars())
	if h.keys.Version() != 0 {
		t.Fatal("a key was taken from an outsider, or from a credential that has expired")
	}

	// The thief has seen its revocation, and this node has not.
	revocation := must(record.SignAsRoot(h.authority, record.RevokeKey(thief.credential.Identity().KeyID, h.now)))
	coming := hashOf([]record.ID{revocation.ID})
	h.grantFrom(thief, audience.NewKey(members, coming, h.now), coming)
	h.revoke(thief)
	if h.bars() != coming {
		t.Fatal("the thief guessed wrong")
	}
	if key := h.CurrentKey(members); key != nil {
		t.Error("its key seals new cards")
	}
}

func TestAGrantThatComesBeforeItsRevocationIsTakenAfterIt(t *testing.T) {
	h := newHolder(t)
	member, thief := h.newPeer("finance", 0), h.newPeer("finance", 0)
	coming := hashOf([]record.ID{must(record.SignAsRoot(h.authority, record.RevokeKey(thief.credential.Identity().KeyID, h.now))).ID})
	key := audience.NewKey(members, coming, h.now)
	if h.grantFrom(member, key, coming); h.keys.Find(key.Ref) != nil {
		t.Fatal("a node that would still pass it to the thief has the key")
	}
	if h.revoke(thief); h.CurrentKey(members) == nil {
		t.Error("the key is not taken")
	}
}

func TestBlockingANamespaceAgainDoesNotReviveAKeyThatItHadMeanwhile(t *testing.T) {
	h := newHolder(t)
	h.block("finance")
	first := h.SealingKey(members)
	h.block()
	h.block("finance")
	if h.SealingKey(members) == first {
		t.Error("the key of the first block seals again")
	}
}

func TestANewCredentialEndsTheOldGrantKey(t *testing.T) {
	h := newHolder(t)
	before := h.GrantKey()
	if !slices.Equal(h.GrantKey(), before) {
		t.Fatal("it changes for no reason")
	}
	if h.credential = h.newPeer("hr", 0).credential; slices.Equal(h.GrantKey(), before) {
		t.Error("it outlasts the credential")
	}
}

// floodedStore awaits one key of hr's, and more of shop's than a request can name.
type floodedStore struct{ Store }

func (floodedStore) AwaitedKeys() map[string][]audience.Ref {
	keys := map[string][]audience.Ref{"hr": {{ID: audience.KeyID{1}, Audience: members}}}
	for i := range 20 * record.MaxRequestedKeys {
		keys["shop"] = append(keys["shop"], audience.Ref{Audience: audience.Audience(fmt.Sprint("hr,shop,x", i))})
	}
	return keys
}

func TestOneNamespacesCardsCannotCrowdAnothersKeyOutOfARequest(t *testing.T) {
	h := newHolder(t)
	h.cfg.Store = floodedStore{h.store}
	h.step(time.Now())
	ids := slices.Collect(slices.Chunk(h.store.Record(record.KeyRequestKey(h.id)).GetKeyRequest().GetKeyIds(), len(audience.KeyID{})))
	if !slices.ContainsFunc(ids, func(id []byte) bool { return id[0] == 1 }) {
		t.Errorf("it is not among the %d that are asked for", len(ids))
	}
}

func TestARequestThatNobodyAnswersIsRepeatedEverMoreRarely(t *testing.T) {
	h := newHolder(t)
	h.fetching[audience.Ref{Audience: members}] = 1
	start, steps := time.Now(), 0
	for at := start; at.Sub(start) < 24*time.Hour; steps++ {
		at = at.Add(h.step(at))
	}
	if asked := h.store.Record(record.KeyRequestKey(h.id)).GetSequence() - uint64(h.now.UnixMilli()) + 1; asked < 24 || steps > 32 {
		t.Errorf("in a day it asked %d times, in %d steps", asked, steps)
	}
}

func TestANodeThatCannotSignAnswersOnceItCan(t *testing.T) {
	h := newHolder(t)
	key, asker := h.SealingKey(members), h.newPeer("finance", 0)
	h.revoke(h.peer)
	h.ask(asker, key, h.bars())
	if h.hasGranted(asker) {
		t.Fatal("a revoked node answers")
	}
	if h.credential = h.newPeer("hr", 0).credential; !h.hasGranted(asker) {
		t.Error("it has dropped the request")
	}
}

// unsyncedStore may have lost a revocation.
type unsyncedStore struct{ Store }

func (unsyncedStore) Synced() bool { return false }

func TestANodeWithADamagedCacheAnswersOnlyOnceItHasSynced(t *testing.T) {
	h := newHolder(t)
	asker := h.newPeer("finance", 0)
	h.ask(asker, h.SealingKey(members), h.bars())
	if h.cfg.Store = (unsyncedStore{h.store}); h.hasGranted(asker) {
		t.Fatal("it answers")
	}
	if h.cfg.Store = h.store; !h.hasGranted(asker) {
		t.Error("it has dropped the request")
	}
}

func TestAnotherNamespacesRequestsTakeOnlyTheirBudgetOfGrants(t *testing.T) {
	h := newHolder(t)
	key, asker := h.SealingKey("hr,shop"), h.newPeer("shop", 0)
	const burst = answerBudget / 8 / minAnswerCost
	mate, bars := h.newPeer("hr", 0), h.bars()
	spent := slices.Repeat([]*peerv1.Parcel{{Namespace: "shop"}}, burst)
	h.admitFrom(mate, record.NewKeyGrant(&peerv1.KeyGrant{Node: mate.id, Bars: bars[:], Parcels: spent}, h.now))
	h.ask(asker, key, bars)
	now := time.Now()
	if h.step(now); len(h.store.Records(peerv1.Kind_KIND_KEY_GRANT)) != 1 {
		t.Error("it is answered, though a node of this namespace has spent the budget")
	}
	h.ask(asker, key, bars)
	if h.step(now.Add(time.Minute)); len(h.store.Records(peerv1.Kind_KIND_KEY_GRANT)) != 2 {
		t.Error("it is not answered a minute later")
	}
}

func TestABlockedMemberCannotHaveARequestTakenForAnswered(t *testing.T) {
	h := newHolder(t)
	h.block("legal")
	asker, blocked, bars := h.newPeer("finance", 0), h.newPeer("legal", 0), h.bars()
	request := h.ask(asker, h.SealingKey("finance,hr,legal"), bars)
	parcel := &peerv1.Parcel{Request: request.ID[:], Answered: []uint32{0}}
	h.admitFrom(blocked, record.NewKeyGrant(&peerv1.KeyGrant{Node: blocked.id, Bars: bars[:], Parcels: []*peerv1.Parcel{parcel}}, h.now))
	if !h.hasGranted(asker) {
		t.Error("the request goes unanswered")
	}
}

func TestAMemberAsksForTheKeyOfAHandleInThePolicy(t *testing.T) {
	h := newHolder(t)
	key := audience.NewKey(members, h.bars(), h.now)
	h.apply(&peerv1.Rules{Block: []*peerv1.Block{{Agent: key.HandleOf("finance/planner")}}})
	h.step(time.Now())
	if request := h.store.Record(record.KeyRequestKey(h.id)); request == nil || !slices.Equal(request.GetKeyRequest().GetKeyIds(), key.ID[:]) {
		t.Errorf("it asks %v", request)
	}
}
