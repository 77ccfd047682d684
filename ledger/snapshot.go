package ledger

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A snapshot is the history up to some point. Entries never change, so it holds
// nothing but that point, and streams them from the file.
type snapshot struct {
	*stateMachine
	end *peerv1.Progress
}

// Snapshot implements [raft.FSM].
func (m *stateMachine) Snapshot() (raft.FSMSnapshot, error) {
	end, err := m.file.progress()
	return snapshot{m, end}, errors.Join(err, context.Cause(m.failed))
}

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if err := s.snapshots.write(sink, s); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (s snapshot) writeTo(w io.Writer) error {
	if _, err := protodelim.MarshalTo(w, s.end); err != nil {
		return err
	}
	return s.writeEntries(w, 0)
}

func (s snapshot) writeEntries(w io.Writer, after uint64) error {
	for entry, err := range s.file.entries(subject{}, after, s.end) {
		if err != nil {
			return err
		}
		if _, err := protodelim.MarshalTo(w, entry); err != nil {
			return err
		}
	}
	return nil
}

func (snapshot) Release() {}

// Restore implements [raft.FSM]. Within one group every history is a prefix of
// any longer one, so it adds only what the file lacks, and can resume after a crash.
func (m *stateMachine) Restore(source io.ReadCloser) error {
	err := m.restore(bufio.NewReader(source))
	if err != nil {
		m.fail(fmt.Errorf("cannot restore a snapshot: %w", err))
	}
	return err
}

func (m *stateMachine) restore(r *bufio.Reader) error {
	end := new(peerv1.Progress)
	if err := readMessage(r, end, maxCallSize); err != nil {
		return err
	}
	has, err := m.file.progress()
	switch {
	case err != nil:
		return err
	case has.GetGroup() != m.group:
		if err := m.leaveEpoch(has); err != nil {
			return err
		}
	case has.GetApplied() >= end.GetApplied() && has.GetEntries() >= end.GetEntries():
		return nil
	}

	for left := end.GetEntries(); left > 0; {
		if err := m.file.write(func(h historyTx) error { return copyBatch(h, r, &left) }); err != nil {
			return err
		}
	}
	return m.file.write(func(h historyTx) error {
		if !bytes.Equal(h.progress.GetHead(), end.GetHead()) {
			return errors.New("its entries do not lead to its head")
		}
		h.progress.Applied = end.GetApplied()
		return nil
	})
}

// leaveEpoch clears the file for a new founder's history. The old one is kept beside the
// file, since it may hold entries that the founder never had.
func (m *stateMachine) leaveEpoch(has *peerv1.Progress) error {
	if has.GetEntries() > 0 {
		err := m.file.read(func(h historyTx) error { return h.tx.CopyFile(m.file.path+"."+has.GetGroup(), 0o600) })
		if err != nil {
			return err
		}
	}
	return m.file.write(func(h historyTx) error {
		err := h.clear()
		h.progress.Group = m.group
		return err
	})
}

// copyBatch reads a batch of the entries that are left, and adds those that h lacks.
func copyBatch(h historyTx, r *bufio.Reader, left *uint64) error {
	for size := 0; size < batchSize && *left > 0; *left-- {
		entry := new(peerv1.Entry)
		if err := readMessage(r, entry, maxEntrySize); err != nil {
			return err
		}
		if entry.GetIndex() <= h.progress.GetEntries() {
			continue
		}
		rec := recordIn(entry)
		if rec == nil {
			return fmt.Errorf("entry %d is malformed", entry.GetIndex())
		}
		if err := h.add(rec, entry, entry.GetRecordedAt()); err != nil {
			return err
		}
		size += proto.Size(entry)
	}
	return nil
}
