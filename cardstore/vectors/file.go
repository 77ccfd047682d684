package vectors

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/internal/lasterror"
	"github.com/a2a-node/a2a-node/internal/sleep"
)

const (
	// rowsBucket has a row for each key. typicalBucket has that of [typicalCards], under the file's label.
	rowsBucket    boltstore.Bucket = "rows"
	typicalBucket boltstore.Bucket = "typical"

	// format changes with the rows, the passages and the typical cards.
	format = "1"
)

func (x *Index) label() []byte { return []byte(format + " " + x.cfg.Model.ID()) }

// load fails unless the file has this model's vectors.
func (x *Index) load() error {
	return x.db.Load().View(func(rows *boltstore.Reader) error {
		stored := row(bytes.Clone(rows.Get(typicalBucket, x.label())))
		if !stored.isSound() {
			return errors.New("the file is of another model")
		}
		x.typical = newTypical(stored, x.cfg.Model.Dims())
		return rows.Each(rowsBucket, nil, func(_, stored []byte) bool {
			x.count(stored, 1)
			return true
		})
	})
}

// count needs mu, and takes nil for no row.
func (x *Index) count(r row, n int) {
	switch {
	case len(r) == 0:
	case r.isEmbedded():
		x.embedded += n
	default:
		x.estimated += n
	}
}

// startFile replaces the file with one that has no card.
func (x *Index) startFile() {
	x.mu.Lock()
	defer x.mu.Unlock()
	db := x.db.Load().Successor()
	db.Promote("")
	var b boltstore.Batch
	b.Put(typicalBucket, x.label(), x.typical.row)
	db.Stage(&b)
	x.db.Store(db)
	x.embedded, x.estimated = 0, 0
	x.needsSaving.Notify()
}

// view reads the rows, and has a damaged file replaced.
func (x *Index) view(f func(*boltstore.Reader) error) error {
	err := x.db.Load().View(f)
	x.noteDamage(err)
	return err
}

func (x *Index) noteDamage(err error) {
	if errors.Is(err, boltstore.ErrDamaged) {
		x.isDamaged.Store(true)
		x.needsSaving.Notify()
	}
}

// A change sets a row, or deletes it if that is nil.
type change struct {
	key key
	row row
	// passages are what the row is to be made from.
	passages []string
	// onlyReplaces is set if it is for nothing once its row has gone.
	onlyReplaces bool
}

// apply shows changes to searches and tells the watches. They are written a little later.
func (x *Index) apply(changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	var b boltstore.Batch
	var agents []string
	x.mu.Lock()
	db := x.db.Load()
	err := x.view(func(rows *boltstore.Reader) error {
		for _, c := range changes {
			old := rows.Get(rowsBucket, []byte(c.key))
			if c.onlyReplaces && old == nil {
				continue
			}
			x.count(old, -1)
			if x.count(c.row, 1); c.row == nil {
				b.Delete(rowsBucket, []byte(c.key))
			} else {
				b.Put(rowsBucket, []byte(c.key), c.row)
				agents = append(agents, c.key.agent())
			}
		}
		return nil
	})
	db.Stage(&b)
	if x.estimated > 0 {
		x.hasEstimates.Notify()
	}
	x.mu.Unlock()

	db.Join()
	x.needsSaving.Notify()
	x.cfg.Changes.Append(slices.Compact(agents), x.cfg.Source.CountAgents())
	return err
}

func (x *Index) keepSaved(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-x.needsSaving:
		}
		if x.isDamaged.Swap(false) {
			x.cfg.Log.Warn("the file of vectors is damaged, and is made again from the cards", "file", x.cfg.Path)
			x.startFile()
			x.progress.setUnlisted(max(1, x.cfg.Source.CountAgents()))
			x.progress.review()
		}
		if x.save(); x.diskErr.Err() != nil {
			x.needsSaving.Notify()
		}
		if !sleep.For(ctx, saveDelay) {
			return
		}
	}
}

func (x *Index) save() {
	db := x.db.Load()
	db.Cut()
	err := db.Flush()
	if x.noteDamage(err); err == nil {
		_ = db.Compact() // That only saves space.
	} else {
		err = fmt.Errorf("cannot write %s: %w; free some space there, or the cards will be embedded again after a restart", x.cfg.Path, err)
	}
	if x.diskErr.Set(err) == lasterror.Failed {
		x.cfg.Log.Warn("the vectors are kept in memory", "error", err)
	}
}
