package ledger

import (
	"context"
	"errors"
	"os"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
)

// A raftStore is Raft's log and votes, in raft.db. Raft panics when it cannot save
// its term or read a committed entry. So the store fails the group instead, which
// from then on sends and applies nothing, and lets Raft carry on until it is stopped.
type raftStore struct {
	store *raftboltdb.BoltStore
	guard boltGuard
	fail  context.CancelCauseFunc
}

// openRaftStore refuses to begin a new file for a voter that has taken part: it
// would forget its votes and the entries that it acknowledged.
func openRaftStore(path string, tookPart bool, fail context.CancelCauseFunc) (*raftStore, error) {
	switch info, err := os.Stat(path); {
	case err != nil && tookPart:
		return nil, asDamage(path, err)
	case err == nil && info.Size() == 0 && !tookPart:
		_ = os.Remove(path) // A crash or a full disk left it unwritten.
	}
	s := &raftStore{guard: boltGuard{path: path}, fail: fail}
	err := s.guard.open(func() (err error) {
		s.store, err = raftboltdb.New(raftboltdb.Options{Path: path, BoltOptions: s.guard.options()})
		return err
	})
	if err != nil {
		return nil, err
	}
	has, err := s.Get([]byte(formatKey))
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		err = s.Set([]byte(formatKey), []byte(format))
	}
	if err == nil {
		err = checkFormat(path, string(has))
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *raftStore) close() error { return s.guard.close(s.store.Close) }

func (s *raftStore) failOnDamage(err error) error {
	if isDamage(err) {
		s.fail(err)
	}
	return err
}

func readRaft[T any](s *raftStore, read func() (T, error)) (value T, err error) {
	err = s.guard.read(func() error {
		value, err = read()
		return err
	})
	return value, s.failOnDamage(err)
}

func (s *raftStore) write(write func() error) error { return s.failOnDamage(s.guard.write(write)) }

func (s *raftStore) FirstIndex() (uint64, error) { return readRaft(s, s.store.FirstIndex) }

func (s *raftStore) LastIndex() (uint64, error) { return readRaft(s, s.store.LastIndex) }

func (s *raftStore) GetLog(index uint64, log *raft.Log) error {
	err := s.guard.read(func() error { return s.store.GetLog(index, log) })
	if errors.Is(err, raft.ErrLogNotFound) {
		return err
	}
	if err == nil && (log.Index != index || log.Type > raft.LogConfiguration) {
		err = errors.New("an entry of the log is malformed")
	}
	if err != nil {
		s.fail(s.guard.markDamaged(err))
		*log = raft.Log{Index: index, Type: raft.LogNoop}
	}
	return nil
}

func (s *raftStore) StoreLog(log *raft.Log) error { return s.StoreLogs([]*raft.Log{log}) }

func (s *raftStore) StoreLogs(logs []*raft.Log) error {
	return s.write(func() error { return s.store.StoreLogs(logs) })
}

func (s *raftStore) DeleteRange(first, last uint64) error {
	return s.write(func() error { return s.store.DeleteRange(first, last) })
}

func (s *raftStore) Get(key []byte) ([]byte, error) {
	return readRaft(s, func() ([]byte, error) { return s.store.Get(key) })
}

func (s *raftStore) GetUint64(key []byte) (uint64, error) {
	return readRaft(s, func() (uint64, error) { return s.store.GetUint64(key) })
}

func (s *raftStore) Set(key, value []byte) error {
	return s.write(func() error { return s.store.Set(key, value) })
}

func (s *raftStore) SetUint64(key []byte, value uint64) error {
	if err := s.write(func() error { return s.store.SetUint64(key, value) }); err != nil {
		s.fail(err)
	}
	return nil
}
