package exchange_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func publish(n *nodetest.Node, name string, visibleTo ...string) audience.Ref {
	return must(n.Publish([]*agentcard.Card{must(agentcard.Read(nodetest.Card(name)))}, 0, record.Weight{}, visibleTo...))[0].Key
}

func agents(n *nodetest.Node) (ids []string) {
	for _, match := range must(n.Store().View(cardstore.Caller{}).Find(catalog.Query{Limit: 100})).Matches {
		ids = append(ids, match.Agent)
	}
	slices.Sort(ids)
	return ids
}

func awaitAgents(t *testing.T, n *nodetest.Node, want ...string) {
	t.Helper()
	nodetest.Eventually(t, fmt.Sprint(n.ID(), " lists ", want), func() bool { return n.Ready() == nil && slices.Equal(agents(n), want) })
}

func awaitSealed(t *testing.T, n *nodetest.Node, count int) {
	t.Helper()
	nodetest.Eventually(t, fmt.Sprint(count, " sealed records"), func() bool {
		return len(n.Store().Inventory([]peerv1.Kind{peerv1.Kind_KIND_SEALED}, time.Now())) == count
	})
}

func awaitPeers(t *testing.T, n *nodetest.Node, count int) {
	t.Helper()
	nodetest.Eventually(t, fmt.Sprint(count, " nodes in contact"), func() bool {
		return n.Ready() == nil && len(slices.DeleteFunc(n.Store().Peers(), func(p record.Peer) bool { return !p.InContact })) == count
	})
}

func count(n *nodetest.Node, kind peerv1.Kind) int { return len(n.Store().Records(kind)) }

func revoke(f *nodetest.Fleet, through *nodetest.Node, keyID string) {
	admit(through, must(record.SignAsRoot(f.Authority, record.RevokeKey(keyID, time.Now()))), nil)
}

func admit(n *nodetest.Node, r *record.Unverified, blobs record.Blobs) {
	must(n.Store().Admit([]*record.Unverified{r}, blobs, record.Origin{}))
}

func TestMembersReadAPrivateCardWithoutAskingAndOthersOnlyHoldIt(t *testing.T) {
	t.Parallel()
	f := nodetest.NewFleet(t)
	shop := f.Start("shop")
	hr, finance := f.Start("hr", nodetest.Joining(shop)), f.Start("finance", nodetest.Joining(shop))
	awaitPeers(t, hr, 3)
	awaitPeers(t, finance, 3)
	publish(hr, "planner", "finance")

	awaitAgents(t, finance, "hr/planner")
	awaitSealed(t, shop, 1)
	if got := agents(shop); got != nil || shop.Store().Keys().Version() != 0 || shop.Store().Counts().Instances != 0 {
		t.Errorf("an outsider lists %v, counts %+v, or has a key", got, shop.Store().Counts())
	}
	if requests := count(finance, peerv1.Kind_KIND_KEY_REQUEST); requests != 0 {
		t.Errorf("%d requests were made for a key that its maker passes on", requests)
	}
}

func TestAJoinerIsReadyOnlyOnceItReadsAllAndCostsOneGrant(t *testing.T) {
	t.Parallel()
	f := nodetest.NewFleet(t)
	hr := f.Start("hr")
	var want []string
	for i := range 12 {
		publish(hr, fmt.Sprintf("a%02d", i), "finance", fmt.Sprint("other-", i%4))
		want = append(want, fmt.Sprintf("hr/a%02d", i))
	}
	joiner := f.Start("finance", nodetest.Joining(hr))
	nodetest.Eventually(t, "the joiner answers", func() bool { return joiner.Unsynced() == nil })
	if got := agents(joiner); !slices.Equal(got, want) {
		t.Errorf("its first answer is %v", got)
	}
	if requests, grants := count(joiner, peerv1.Kind_KIND_KEY_REQUEST), count(joiner, peerv1.Kind_KIND_KEY_GRANT); requests != 1 || grants != 1 {
		t.Errorf("it cost %d requests and %d grants", requests, grants)
	}
}

func TestANewReplicaSealsWithTheKeyThatItsAudienceHas(t *testing.T) {
	t.Parallel()
	f := nodetest.NewFleet(t)
	first := f.Start("hr")
	key := publish(first, "planner", "finance")
	second := f.Start("hr", nodetest.Joining(first))
	awaitAgents(t, second, "hr/planner")
	if publish(second, "planner", "finance") != key {
		t.Error("it made a key of its own")
	}
}

func TestKeysAndPrivateCardsOutlastARestartWithNoPeer(t *testing.T) {
	t.Parallel()
	f := nodetest.NewFleet(t)
	hr := f.Start("hr")
	publish(hr, "planner", "finance")
	finance := f.Start("finance", nodetest.Joining(hr))
	awaitAgents(t, finance, "hr/planner")
	hr.Crash()
	finance.Stop()
	for _, n := range []*nodetest.Node{finance, hr} {
		again := f.Start("unused", nodetest.Restarting(n))
		awaitAgents(t, again, "hr/planner")
		if aside := again.Store().SetAside(); aside != "" {
			t.Errorf("its cache was taken for damaged: %s", aside)
		}
		again.Crash()
	}
}

func TestNarrowingAnAudienceTakesTheAgentFromThoseLeftOut(t *testing.T) {
	t.Parallel()
	f := nodetest.NewFleet(t)
	hr := f.Start("hr")
	finance, legal := f.Start("finance", nodetest.Joining(hr)), f.Start("legal", nodetest.Joining(hr))
	publish(hr, "planner")
	awaitAgents(t, legal, "hr/planner")
	publish(hr, "planner", "finance", "legal")
	publish(hr, "payroll", "finance", "legal")
	awaitAgents(t, legal, "hr/payroll", "hr/planner")

	narrow := publish(hr, "planner", "finance")
	awaitAgents(t, legal, "hr/payroll")
	nodetest.Eventually(t, "finance has the narrower card", func() bool {
		best, err := finance.Store().View(cardstore.Caller{}).Best("hr/planner")
		return err == nil && best.Key == narrow
	})
	page := must(legal.Store().View(cardstore.Caller{}).Find(catalog.Query{Text: "planner"}))
	if legal.Store().Keys().Find(narrow) != nil || page.Total != 0 {
		t.Errorf("legal has the new key, or finds %+v", page)
	}
}

func TestAfterARevocationNewCardsUseAKeyThatTheRevokedNeverGets(t *testing.T) {
	t.Parallel()
	f := nodetest.NewFleet(t)
	hr := f.Start("hr")
	honest, thief := f.Start("finance", nodetest.Joining(hr)), f.Start("finance", nodetest.Joining(hr))
	before := publish(hr, "planner", "finance")
	awaitAgents(t, thief, "hr/planner")
	awaitAgents(t, honest, "hr/planner")

	revoke(f, hr, thief.Credential().Identity().KeyID)
	after := publish(hr, "payroll", "finance")
	awaitAgents(t, honest, "hr/payroll", "hr/planner")
	if after == before {
		t.Fatal("the new card is sealed with the old key")
	}
	// An accomplice hands the thief all that was granted.
	for _, grant := range hr.Store().Records(peerv1.Kind_KIND_KEY_GRANT) {
		_, _ = thief.Store().Admit([]*record.Unverified{&grant.Unverified}, nil, record.Origin{Peer: hr.ID()})
	}
	if thief.Store().Keys().Find(after) != nil {
		t.Error("the thief has the new key")
	}
	late := f.Start("finance", nodetest.Joining(hr))
	awaitAgents(t, late, "hr/payroll", "hr/planner")
}

func TestAPostThatForgetsItsAudienceIsRefused(t *testing.T) {
	t.Parallel()
	hr := nodetest.NewFleet(t).Start("hr")
	publish(hr, "planner", "finance")
	_, err := hr.Publish([]*agentcard.Card{must(agentcard.Read(nodetest.Card("planner")))}, 0, record.Weight{})
	if err == nil || !strings.Contains(err.Error(), "--visible-to") {
		t.Fatalf("got %v", err)
	}
	if err := hr.Withdraw("hr/planner", ""); err != nil {
		t.Fatal(err)
	}
	awaitAgents(t, hr)
	if key := publish(hr, "planner"); key.Audience != audience.Public {
		t.Errorf("after a withdrawal it is still for %s", key.Audience)
	}
}
