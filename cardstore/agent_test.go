package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"

	"errors"
	"testing"
)

func at(urls ...string) fields {
	var faces []fields
	for _, url := range urls {
		faces = append(faces, endpoint(url, "JSONRPC", "1.0"))
	}
	return fields{"supportedInterfaces": faces}
}

func TestBestInstanceIsUpAndThenNear(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1.9.0")), f.publish(nodeC, 1, cardJSON("x", "3.0.0"), inRegion("us")))
	c.hear(nodeA, nodeC)
	c.finds(t, catalog.Query{}, "pay/x 1.9.0 up@a")
	c.finds(t, catalog.Query{Version: ">1.10"}, "pay/x 3.0.0 up@c")
	c.hear(nodeC)
	c.finds(t, catalog.Query{}, "pay/x 3.0.0 up@c")
	c.finds(t, catalog.Query{Regions: []string{"eu"}}, "pay/x 1.9.0 stale@a")
}

func TestDeadPodNeverUndoesARollback(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "2")), f.publish(nodeB, 1, cardJSON("x", "1")))
	c.hear(nodeB)
	c.finds(t, catalog.Query{}, "pay/x 1 up@b")
	c.finds(t, catalog.Query{Version: "2"})
	equal(t, "instances shown by Get", len(must(c.Get("pay/x")).Instances), 2)
	c.admit(t, f.publish(nodeB, 2, cardJSON("x", "1"), down))
	c.finds(t, catalog.Query{})
}

func TestAnotherMachinesLoopbackIsNeverReturned(t *testing.T) {
	const local, public = "http://127.0.0.1:8000/a2a", "https://agent.example/a2a"
	f := newForge()
	c := f.open(t)
	c.admit(t,
		f.publish(nodeA, 1, cardJSON("here", "1", at(local)), onLoopback(ownLoopback)),
		f.publish(nodeB, 1, cardJSON("there", "1", at(local)), onLoopback(ownLoopback+1)),
		f.publish(nodeB, 1, cardJSON("both", "1", at(local, public)), onLoopback(ownLoopback+1)))
	c.finds(t, catalog.Query{}, "pay/both 1 stale@b", "pay/here 1 stale@a")
	equal(t, "the endpoint found", must(c.Find(catalog.Query{})).Matches[0].Interface.URL, public)
	equal(t, "the best endpoint", must(c.Best("pay/both")).Interface.URL, public)
	if _, err := c.Get("pay/there"); !errors.Is(err, fault.ErrNotFound) {
		t.Errorf("Get = %v, want not found", err)
	}
}

func TestDriftIsOneVersionWithTwoMeanings(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA, nodeB)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	edited := fields{"description": "Another agent."}
	for i, test := range []struct {
		card  []byte
		edits []edit
		want  bool
	}{
		{card: cardJSON("x", "1", at("https://replica.example/a2a"))},
		{card: cardJSON("x", "2", edited)},
		{card: cardJSON("x", "1", edited), want: true},
		{card: cardJSON("x", "1", edited), edits: []edit{down}},
	} {
		c.admit(t, f.publish(nodeB, uint64(i), test.card, test.edits...))
		equal(t, "drift with "+string(test.card), must(c.Get("pay/x")).Drift, test.want)
	}
}

func TestCardIsServedByHashWhileItIsPublished(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	hash := must(c.Best("pay/x")).Card.Hash
	c.admit(t, f.publish(nodeB, 1, cardJSON("x", "2")))
	equal(t, "version", must(c.Card("pay/x", hash)).Facts().Version, "1")
	c.admit(t, f.withdraw(nodeA, 2, "x"))
	if _, err := c.Card("pay/x", hash); !errors.Is(err, fault.ErrNotFound) {
		t.Errorf("Card = %v, want not found", err)
	}
}
