package boltstore

import (
	"bytes"

	bolt "go.etcd.io/bbolt"
)

// maxIdle bounds the snapshots that a file keeps between reads.
const maxIdle = 16

// A snapshot is a read transaction. Beginning one and opening its buckets costs as much as
// finding a row, so one read after another uses it, until the file is next written.
type snapshot struct {
	*bolt.Tx
	writes  int // of its file, when it began
	cursors map[Bucket]*bolt.Cursor
}

// cursor returns nil if there is no such bucket.
func (s *snapshot) cursor(name Bucket) *bolt.Cursor {
	if s == nil {
		return nil
	}
	cursor := s.cursors[name]
	if cursor == nil {
		if bucket := s.Bucket([]byte(name)); bucket != nil {
			cursor = bucket.Cursor()
			s.cursors[name] = cursor
		}
	}
	return cursor
}

func (s *snapshot) get(bucket Bucket, key []byte) []byte {
	if cursor := s.cursor(bucket); cursor != nil {
		if found, value := cursor.Seek(key); bytes.Equal(found, key) {
			return value
		}
	}
	return nil
}

// read returns nil if the file is closed or cannot be read. Else the caller must end the read.
func (f *file) read() (s *snapshot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if last := len(f.idle) - 1; last >= 0 && !f.wedged {
		s, f.idle[last], f.idle = f.idle[last], nil, f.idle[:last]
	} else if tx := f.begin(false); tx != nil {
		s = &snapshot{tx, f.writes, make(map[Bucket]*bolt.Cursor)}
	} else {
		return nil
	}
	f.reading.RLock()
	return s
}

// end ends a read.
func (f *file) end(s *snapshot) {
	defer f.reading.RUnlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	if s.writes == f.writes && len(f.idle) < maxIdle && !f.closed {
		f.idle = append(f.idle, s)
	} else {
		f.drop(s)
	}
}

// dropSnapshots keeps every snapshot that has begun from being used again. It needs mu.
func (f *file) dropSnapshots() {
	for _, s := range f.idle {
		f.drop(s)
	}
	f.idle = nil
	f.writes++
}

func (f *file) drop(s *snapshot) {
	if !f.wedged {
		_ = s.Rollback() // A read cannot fail to end.
	}
}
