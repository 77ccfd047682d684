package boltstore

import (
	"maps"
	"slices"
)

// A Batch is changes to rows. The zero value is empty.
type Batch struct {
	rows  map[Bucket]map[string][]byte // a nil value deletes
	count int
	size  int
}

// Put sets a row. The batch keeps value.
func (b *Batch) Put(bucket Bucket, key, value []byte) {
	if value == nil {
		value = []byte{}
	}
	b.set(bucket, string(key), value)
}

// Delete removes a row.
func (b *Batch) Delete(bucket Bucket, key []byte) { b.set(bucket, string(key), nil) }

// Make has a bucket exist, though it may have no row.
func (b *Batch) Make(bucket Bucket) {
	if b.rows == nil {
		b.rows = make(map[Bucket]map[string][]byte)
	}
	if b.rows[bucket] == nil {
		b.rows[bucket] = make(map[string][]byte)
	}
}

func (b *Batch) set(bucket Bucket, key string, value []byte) {
	b.Make(bucket)
	if old, ok := b.rows[bucket][key]; ok {
		b.count, b.size = b.count-1, b.size-len(key)-len(old)
	}
	b.rows[bucket][key] = value
	b.count, b.size = b.count+1, b.size+len(key)+len(value)
}

func (b *Batch) add(later *Batch) {
	for bucket, rows := range later.rows {
		b.Make(bucket)
		for key, value := range rows {
			b.set(bucket, key, value)
		}
	}
}

// A layer is a staged batch over the earlier ones. It never changes, so that readers
// need no lock.
type layer struct {
	Batch
	below *layer
}

func (l *layer) get(bucket Bucket, key []byte) (value []byte, ok bool) {
	for ; l != nil && !ok; l = l.below {
		value, ok = l.rows[bucket][string(key)]
	}
	return value, ok
}

// keys adds a bucket's keys that follow after to a sorted list.
func (l *layer) keys(bucket Bucket, after []byte, keys []string) []string {
	for ; l != nil; l = l.below {
		keys = slices.AppendSeq(keys, maps.Keys(l.rows[bucket]))
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return key <= string(after) })
	slices.Sort(keys)
	return slices.Compact(keys)
}

// flatten adds the layers to b, the earliest first.
func (l *layer) flatten(b *Batch) {
	if l != nil {
		l.below.flatten(b)
		b.add(&l.Batch)
	}
}

// Stage shows a batch to readers, and leaves it for [DB.Flush]. It empties the batch.
func (db *DB) Stage(b *Batch) {
	if b.count == 0 {
		return
	}
	db.stageMu.Lock()
	defer db.stageMu.Unlock()
	db.staged.Store(&layer{*b, db.staged.Load()})
	*b = Batch{}
}

// Join follows Stage, once the caller has released its own locks. It joins layers of
// like size, which keeps them few however long the disk hangs.
func (db *DB) Join() {
	db.stageMu.Lock()
	defer db.stageMu.Unlock()
	top := db.staged.Load()
	for top != nil && top.below != nil && top.below.count <= 2*top.count {
		joined := &layer{below: top.below.below}
		joined.add(&top.below.Batch)
		joined.add(&top.Batch)
		top = joined
	}
	db.staged.Store(top)
}

// Unflushed is about how many bytes have been staged and are not on disk.
func (db *DB) Unflushed() (size int) {
	for _, l := range [...]*layer{db.staged.Load(), db.flushed.Load()} {
		for ; l != nil; l = l.below {
			size += l.size
		}
	}
	return size
}

// Cut decides what the next [DB.Flush] writes: all that has been staged so far. The
// caller makes sure that this is a state in which the file may be found.
func (db *DB) Cut() {
	db.stageMu.Lock()
	defer db.stageMu.Unlock()
	if staged := db.staged.Load(); staged != nil {
		all := new(layer)
		db.flushed.Load().flatten(&all.Batch)
		staged.flatten(&all.Batch)
		db.flushed.Store(all)
		db.staged.Store(nil)
	}
}

// Flush writes what was cut. If that fails, readers still find it.
func (db *DB) Flush() error {
	cut := db.flushed.Load()
	if cut == nil {
		return nil
	}
	if err := db.write(&cut.Batch); err != nil {
		return err
	}
	db.flushed.Store(nil)
	return nil
}
