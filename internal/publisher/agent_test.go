package publisher

import (
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/record"
)

func TestARestartSignsACardAgainOnlyIfItIsServedOtherwise(t *testing.T) {
	n := newFleet(t).node("a")
	n.publish(must(agentcard.Read([]byte(`{"name": "x", "url": "http://0.0.0.0:8000"}`))))
	held := func() *record.Verified { return n.store.Record(record.InstanceKey(n.ID(), "x")) }
	first := held().ID

	n.restart()
	equal(t, "the record", held().ID, first)
	equal(t, "the card", n.agents["x"].body.hash, held().BodyHash())

	n.cfg.Address = "moved.example:7420"
	n.restart()
	equal(t, "the endpoint", n.store.WithCard(held()).Card.Facts.Interfaces[0].URL, "http://moved.example:8000")
}
