package publisher

import (
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
)

func TestARestartSignsACardAgainOnlyIfItIsServedOtherwise(t *testing.T) {
	n := newFleet(t).node("a")
	n.publish(must(agentcard.Read([]byte(`{"name": "x", "url": "http://0.0.0.0:8000"}`))))
	held := func() *cardstore.Record { return n.store.Record(cardstore.InstanceKey(n.ID(), "x")) }
	first := held().ID

	n.restart()
	equal(t, "the record", held().ID, first)
	if stored := n.store.Blob(n.agents["x"].body.hash); &stored[0] != &n.agents["x"].body.blob[0] {
		t.Error("the card was packed again")
	}

	n.cfg.Address = "moved.example:7420"
	n.restart()
	equal(t, "the endpoint", held().Card.Facts.Interfaces[0].URL, "http://moved.example:8000")
}
