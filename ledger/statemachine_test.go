package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newMachine(tb testing.TB) *stateMachine {
	f, err := openHistoryFile(tb.TempDir(), time.Now())
	must(tb, err)
	tb.Cleanup(func() { _ = f.close() })
	f.db.Load().NoSync = true
	m := &stateMachine{file: f, group: "epoch-1"}
	m.failed, m.fail = context.WithCancelCause(context.Background())
	must(tb, m.leaveEpoch(nil))
	return m
}

// change is the command that records one revision of an agent, with a card of some size.
// It is unsigned, since the state machine trusts the leader to have verified it.
func change(tb testing.TB, namespace string, revision uint64, size int, at time.Duration) *raft.Log {
	body := append(make([]byte, size), uint64Key(revision)...)
	hash := sha256.Sum256(body)
	record, err := proto.Marshal(&peerv1.Record{Sequence: revision, Chain: make([]byte, len(hash)), Kind: &peerv1.Record_Instance{Instance: &peerv1.Instance{
		Node: namespace + "/0123456789abcdef", Name: "scorer", State: peerv1.Instance_STATE_UP, Revision: revision,
		Region: "eu", NodeName: "eu-1", Body: hash[:], Digest: hash[:],
	}}})
	must(tb, err)
	data, err := proto.Marshal(&peerv1.Command{At: at.Milliseconds(), Observed: []*peerv1.Entry{{Record: &peerv1.SignedRecord{Record: record}, Body: body}}})
	must(tb, err)
	return &raft.Log{Index: revision, Data: data}
}

func progressOf(tb testing.TB, m *stateMachine) *peerv1.Progress {
	progress, err := m.file.progress()
	must(tb, err)
	return progress
}

func snapshotOf(tb testing.TB, m *stateMachine) []byte {
	var data bytes.Buffer
	must(tb, snapshot{m, progressOf(tb, m)}.writeTo(&data))
	return data.Bytes()
}

func restore(m *stateMachine, data []byte) error {
	return m.Restore(io.NopCloser(bytes.NewReader(data)))
}

func TestSnapshotCompletesAHistoryAfterAnInterruptedRestore(t *testing.T) {
	leader, behind := newMachine(t), newMachine(t)
	for revision := uint64(1); revision <= 10; revision++ {
		leader.Apply(change(t, "payments", revision, batchSize/2, 0))
	}
	behind.Apply(change(t, "payments", 1, batchSize/2, 0))
	data := snapshotOf(t, leader)
	if restore(behind, data[:len(data)/2]) == nil {
		t.Fatal("half a snapshot was accepted")
	}
	must(t, restore(behind, data))
	if got := progressOf(t, behind); got.GetEntries() != 10 || !bytes.Equal(snapshotOf(t, behind), data) {
		t.Fatalf("restored %v, want %v", got, progressOf(t, leader))
	}
}

func TestNamespaceOverItsBudgetWaitsForTheNextDayAndHoldsUpNoOther(t *testing.T) {
	const fits = dailyBudget / (4 << 20)
	m := newMachine(t)
	for revision := uint64(1); revision <= fits+1; revision++ {
		m.Apply(change(t, "noisy", revision, 4<<20, 0))
	}
	if got := progressOf(t, m).GetEntries(); got != fits {
		t.Fatalf("%d entries, want %d", got, fits)
	}
	m.Apply(change(t, "quiet", fits+2, 1, 0))
	m.Apply(change(t, "noisy", fits+3, 1, 24*time.Hour))
	if got := progressOf(t, m).GetEntries(); got != fits+2 {
		t.Fatalf("%d entries, want %d", got, fits+2)
	}
}

func TestMachineSkipsNoCommandWhenItsFileFails(t *testing.T) {
	m := newMachine(t)
	m.file.db.Load().MaxSize = 1 << 20
	m.Apply(change(t, "payments", 1, 2<<20, 0))
	m.file.db.Load().MaxSize = 0
	if v := m.Apply(change(t, "payments", 2, 1, 0)).(applyResult); v.err == nil || progressOf(t, m).GetApplied() != 0 {
		t.Fatalf("it went on to %v", progressOf(t, m))
	}
	if _, err := m.Snapshot(); err == nil {
		t.Fatal("it gave a snapshot, for which Raft would drop the commands")
	}
}

func TestFileOfAnotherFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	f, err := openHistoryFile(dir, time.Now())
	must(t, err)
	must(t, f.db.Load().Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte("2")) }))
	must(t, f.close())
	if _, err := openHistoryFile(dir, time.Now()); err == nil || !strings.Contains(err.Error(), `format "2"`) {
		t.Fatalf("got %v", err)
	}
}

func FuzzNoCommandOfThisFormatStopsAMachine(f *testing.F) {
	f.Add(change(f, "payments", 1, 1, 0).Data)
	f.Fuzz(func(t *testing.T, data []byte) {
		m, other := newMachine(t), newMachine(t)
		m.Apply(&raft.Log{Index: 1, Data: data})
		if err := context.Cause(m.failed); !errors.Is(err, errOtherFormat) {
			must(t, err)
		}
		must(t, restore(other, snapshotOf(t, m)))
	})
}

func FuzzRestoredHistoryCanBeRead(f *testing.F) {
	m := newMachine(f)
	m.Apply(change(f, "payments", 1, 1, 0))
	f.Add(snapshotOf(f, m))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m := newMachine(t); restore(m, data) == nil {
			snapshotOf(t, m)
		}
	})
}
