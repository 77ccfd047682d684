package ledger

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/audience"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// nodeList is a store of which only the nodes are asked for.
type nodeList struct {
	Replica
	nodes []record.Peer
}

func (l nodeList) Nodes() []record.Peer { return l.nodes }

func TestAVoterIsToldOnlyANameThatIsKnownToBePublic(t *testing.T) {
	for _, c := range []struct {
		isPublic      bool
		voterProtocol uint32
		want          string
	}{{true, 1, "hr/planner"}, {true, 0, "hr/planner"}, {false, 1, "hr/"}, {false, 0, ""}} {
		store := nodeList{nodes: []record.Peer{{Node: &peerv1.Node{}}, {Node: &peerv1.Node{Voter: true, Protocol: c.voterProtocol}}}}
		r := historyReading{Ledger: &Ledger{store: store}, agent: "hr/planner", isPublic: c.isPublic}
		if got := r.call().GetHistory(); got != c.want {
			t.Errorf("%+v: the voter is asked for %q", c, got)
		}
	}
}

// silentHolders never give a key.
type silentHolders struct{}

func (silentHolders) Fetch(ctx context.Context, _ audience.Ref) *audience.Key {
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	return nil
}

func TestLostKeysDelayAReadingOnlySoLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := historyReading{Ledger: &Ledger{keys: silentHolders{}}, missing: make(map[audience.Ref]bool)}, time.Now()
		for i := range 100 {
			r.key(t.Context(), audience.Ref{ID: audience.KeyID{byte(i)}})
		}
		if took := time.Since(began); took != maxKeyWait {
			t.Errorf("it took %s", took)
		}
	})
}

func TestAPrivateCardCannotChangeUnrecordedByKeepingItsRevision(t *testing.T) {
	sealed := func(sequence uint64, state peerv1.Instance_State, key byte, hidden string) *record.Unverified {
		instance := &peerv1.Record_Instance{Instance: &peerv1.Instance{Revision: 1, State: state}}
		return &record.Unverified{
			Record: &peerv1.Record{Sequence: sequence, Kind: instance},
			Seal:   &record.Seal{Ref: audience.Ref{ID: audience.KeyID{key}, Audience: "hr"}, Hidden: []byte(hidden)},
		}
	}
	const up, down = peerv1.Instance_STATE_UP, peerv1.Instance_STATE_DOWN
	last := sealed(1, up, 1, "digest")
	if isNews(sealed(2, down, 1, "digest"), last) {
		t.Error("a change of health is recorded")
	}
	if !isNews(sealed(2, up, 1, "another"), last) || !isNews(sealed(2, up, 2, "digest"), last) {
		t.Error("another sealed digest, or another key, is not recorded")
	}
}
