package gossip

import (
	"testing"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func TestFullOutboxTurnsIntoAReconcile(t *testing.T) {
	var o outbox
	o.add(make([]change, maxOutbox))
	if len(o.work.changes) != maxOutbox || o.work.resync != 0 {
		t.Fatalf("at its limit it holds %d changes and resync %d", len(o.work.changes), o.work.resync)
	}
	o.add(make([]change, 1))
	if w := o.take(); len(w.changes) > 0 || w.resync == 0 {
		t.Errorf("past its limit it holds %d changes and resync %d", len(w.changes), w.resync)
	}
}

func TestFullInboxTurnsIntoAReconcile(t *testing.T) {
	var in inbox
	for range 2 {
		in.add(&peerv1.Changes{Ids: make([]byte, maxInboxSize/2)})
	}
	if changes, reconcile, _ := in.take(); len(changes) > 0 || !reconcile {
		t.Errorf("it holds %d frames, and reconcile is %t", len(changes), reconcile)
	}
}
