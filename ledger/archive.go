package ledger

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/a2a-node/a2a-node/internal/atomicfile"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const archiveName = "archive"

// A snapshotStore keeps a group's snapshots without copying the history into each.
// Entries never change, so a snapshot appends the new ones to one archive file, and
// holds only how much of that file is its own. [snapshotStore.Open] joins the two.
//
// The archive is a second copy of the history, from which a lone voter refills a
// damaged history.db. A group's first snapshot, and one that a leader sent, hold
// their entries themselves.
type snapshotStore struct {
	raft.SnapshotStore
	dir  string
	fail context.CancelCauseFunc
}

func openSnapshotStore(dir string, log hclog.Logger, fail context.CancelCauseFunc) (*snapshotStore, error) {
	files, err := raft.NewFileSnapshotStoreWithLogger(dir, 1, log)
	return &snapshotStore{files, dir, fail}, err
}

func (s *snapshotStore) archivePath() string { return filepath.Join(s.dir, archiveName) }

// Open returns a whole snapshot, as voters send it to each other.
func (s *snapshotStore) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	meta, content, err := s.open(id)
	if err != nil {
		// One that is no longer listed has just been replaced by a later one.
		if listed, _ := s.List(); slices.ContainsFunc(listed, func(m *raft.SnapshotMeta) bool { return m.ID == id }) {
			s.fail(asDamage(filepath.Join(s.dir, "snapshots", id), err))
		}
	}
	return meta, content, err
}

type readCloser struct {
	io.Reader
	io.Closer
}

func (s *snapshotStore) open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	meta, end, entries, err := s.openStored(id)
	if err != nil {
		return nil, nil, err
	}
	archive := end.GetArchive()
	if archive != nil {
		_ = entries.Close()
		if entries, err = s.openArchive(archive); err != nil {
			return nil, nil, asDamage(s.archivePath(), err)
		}
	}
	var header bytes.Buffer
	end.Archive = nil
	if _, err := protodelim.MarshalTo(&header, end); err != nil {
		return nil, nil, errors.Join(err, entries.Close())
	}
	if archive != nil {
		meta.Size = int64(header.Len()) + archive.GetSize()
	}
	return meta, readCloser{io.MultiReader(&header, entries), entries}, nil
}

// openStored returns a snapshot's header, and what follows it on disk.
func (s *snapshotStore) openStored(id string) (_ *raft.SnapshotMeta, end *peerv1.Progress, rest io.ReadCloser, _ error) {
	meta, stored, err := s.SnapshotStore.Open(id)
	if err != nil {
		return nil, nil, nil, err
	}
	end, r := new(peerv1.Progress), bufio.NewReader(stored)
	if err = readMessage(r, end, maxCallSize); err == nil {
		err = checkMessageFormat("the snapshot in "+s.dir, end.GetFormat())
	}
	if err != nil {
		return nil, nil, nil, errors.Join(err, stored.Close())
	}
	return meta, end, readCloser{r, stored}, nil
}

func (s *snapshotStore) openArchive(part *peerv1.Archive) (io.ReadCloser, error) {
	file, err := os.Open(s.archivePath())
	if err != nil {
		return nil, err
	}
	var read archiveSum
	_, err = io.Copy(&read, io.NewSectionReader(file, 0, part.GetSize()))
	if err == nil && read != (archiveSum{part.GetSize(), part.GetChecksum()}) {
		err = errors.New("it has been changed or cut short")
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return readCloser{io.NewSectionReader(file, 0, part.GetSize()), file}, nil
}

// An archiveSum is the size and checksum of what has been written to it.
type archiveSum struct {
	size     int64
	checksum uint32
}

func (a *archiveSum) Write(p []byte) (int, error) {
	a.size, a.checksum = a.size+int64(len(p)), crc32.Update(a.checksum, crc32.IEEETable, p)
	return len(p), nil
}

// write writes what is stored of a snapshot.
func (s *snapshotStore) write(w io.Writer, next snapshot) error {
	listed, err := s.List()
	if err != nil {
		return err
	}
	if len(listed) == 0 {
		return next.writeTo(w)
	}
	_, last, rest, err := s.openStored(listed[0].ID)
	if err != nil {
		return err
	}
	_ = rest.Close()
	if info, err := os.Stat(s.archivePath()); err != nil || last.GetArchive() == nil || info.Size() < last.GetArchive().GetSize() {
		last = nil // The archive begins again.
	}
	part, err := s.extendArchive(last, next)
	if err != nil {
		return err
	}
	end := next.end
	_, err = protodelim.MarshalTo(w, &peerv1.Progress{
		Group: end.GetGroup(), Applied: end.GetApplied(), Entries: end.GetEntries(), Head: end.GetHead(), Archive: part,
	})
	return err
}

// extendArchive appends the entries that came after the snapshot last, which may be
// nil. It writes over whatever a snapshot that was never finished has left there.
func (s *snapshotStore) extendArchive(last *peerv1.Progress, next snapshot) (_ *peerv1.Archive, err error) {
	file, err := os.OpenFile(s.archivePath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	sum := archiveSum{last.GetArchive().GetSize(), last.GetArchive().GetChecksum()}
	w := bufio.NewWriter(io.MultiWriter(io.NewOffsetWriter(file, sum.size), &sum))
	if err := errors.Join(next.writeEntries(w, last.GetEntries()), w.Flush(), file.Sync(), atomicfile.SyncFolder(s.dir)); err != nil {
		return nil, err
	}
	return &peerv1.Archive{Size: sum.size, Checksum: sum.checksum}, nil
}
