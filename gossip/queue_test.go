package gossip

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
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

func expectQueued(t *testing.T, o *outbox, want ...change) {
	t.Helper()
	synctest.Wait()
	if got := o.take().changes; !slices.Equal(got, want) {
		t.Errorf("it has queued %v, want %v", got, want)
	}
}

func TestDelayedChangeIsAnnouncedOnlyOnceItHasWaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var o outbox
		first, second := record.ID{1}, record.ID{2}
		o.add([]change{{first, sendIDLater}})
		time.Sleep(sendIDDelay - time.Millisecond)
		o.add([]change{{second, sendIDLater}})
		expectQueued(t, &o)
		time.Sleep(time.Millisecond)
		expectQueued(t, &o, change{first, sendID})
		time.Sleep(sendIDDelay)
		expectQueued(t, &o, change{second, sendID})
	})
}

func TestReleasedChangeGoesFirstAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var o outbox
		card, node := record.ID{1}, record.ID{2}
		o.add([]change{{card, sendIDLater}})
		o.release()
		o.add([]change{{node, sendRecord}})
		time.Sleep(2 * sendIDDelay)
		expectQueued(t, &o, change{card, sendRecord}, change{node, sendRecord})
	})
}

func TestPeerIsNotToldOfWhatItHasAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var o outbox
		shown, due, late := record.ID{1}, record.ID{2}, record.ID{3}
		o.add([]change{{shown, sendIDLater}, {due, sendIDLater}})
		o.add([]change{{late, sendIDLater}})
		o.drop([]record.ID{shown})
		time.Sleep(sendIDDelay)
		expectQueued(t, &o, change{due, sendID})
		time.Sleep(sendIDDelay)
		expectQueued(t, &o, change{late, sendID})
	})
}

func TestOutboxHoldsABoundedNumberOfChanges(t *testing.T) {
	var o outbox
	o.add(slices.Repeat([]change{{mode: sendIDLater}}, maxOutbox+1))
	if queued := len(o.take().changes); queued != 1 {
		t.Errorf("%d were queued, want the one too many", queued)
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
