package ledger

import (
	"bufio"
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

type named struct {
	Self
	id string
}

func (n named) ID() string { return n.id }

func TestOnlyAVoterOfTheSameEpochReachesRaft(t *testing.T) {
	for _, test := range []struct {
		voter   bool
		group   string
		reaches bool
	}{{true, "epoch-2", true}, {false, "epoch-2", false}, {true, "epoch-1", false}} {
		raft := newRaftTransport(t.Context(), nil, "epoch-2", "platform/1")
		v := &voter{Ledger: &Ledger{self: named{id: "platform/1"}}}
		v.group.Store(&group{name: "epoch-2", transport: raft})
		near, far := net.Pipe()
		go func() {
			defer raft.Close()
			v.serve(t.Context(), &callConn{Conn: far, in: bufio.NewReader(far), peer: &signing.Identity{Voter: test.voter}})
		}()

		caller := &callConn{Conn: near, in: bufio.NewReader(near)}
		must(t, caller.receive(new(peerv1.Greeting), maxCallSize, time.Minute))
		must(t, caller.send(&peerv1.Call{Kind: &peerv1.Call_Raft{Raft: test.group}}, time.Minute))
		if _, err := raft.Accept(); (err == nil) != test.reaches {
			t.Errorf("%+v: Accept returned %v", test, err)
		}
	}
}

func TestVoterThatCannotSaveItsTermFallsSilentAndTheNodeLives(t *testing.T) {
	m := newMachine(t)
	v := &voter{Ledger: &Ledger{dir: t.TempDir(), self: named{id: "platform/1"}, log: slog.New(slog.DiscardHandler)}, file: m.file}
	g, err := v.openGroup("epoch-1", false)
	must(t, err)
	must(t, g.logs.close())
	must(t, g.logs.SetUint64([]byte("CurrentTerm"), 2))
	if _, err := (&raftConn{open: g.transport.open}).Write([]byte("a vote")); err == nil || context.Cause(g.machine.failed) == nil {
		t.Errorf("the voter goes on: %v", err)
	}
	must(t, g.close())
}
