package ledger

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sort"

	"go.etcd.io/bbolt"

	"github.com/a2a-node/a2a-node/ledger/history"
)

// A lostHistory is the file of an earlier epoch, with entries that this one lacks.
type lostHistory struct {
	path    string
	entries int
}

// checkSetAside compares the histories that were set aside with the group's, once
// this voter has that.
func (v *voter) checkSetAside(g *group) error {
	if v.compared == g.name {
		return nil
	}
	if progress, err := v.file.progress(); err != nil || !hasHistoryOf(progress, g) {
		return err
	}
	var lost []lostHistory
	for _, path := range v.file.setAsideFiles(epochPrefix) {
		switch entries, err := v.file.countLacking(path); {
		case err != nil:
			v.log.Warn("cannot read a history that was set aside", "file", path, "error", err)
		case entries > 0:
			v.log.Warn("the ledger's new epoch lacks entries that this voter had; its old history is set aside", "entries", entries, "file", path)
			lost = append(lost, lostHistory{path, entries})
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.compared, v.lost = g.name, lost
	return nil
}

// lostHistories lists those whose files have not been moved away.
func (v *voter) lostHistories() []lostHistory {
	v.mu.Lock()
	lost := slices.Clone(v.lost)
	v.mu.Unlock()
	return slices.DeleteFunc(lost, func(aside lostHistory) bool {
		_, err := os.Stat(aside.path)
		return err != nil
	})
}

// countLacking counts the entries of the history at path that f does not have.
func (f *historyFile) countLacking(path string) (lacking int, err error) {
	db := &historyDB{guard: boltGuard{path: path}}
	options := db.guard.options()
	options.ReadOnly = true
	if err := db.open(options); err != nil {
		return 0, err
	}
	defer db.close()
	err = db.guard.read(func() error {
		return db.View(func(tx *bbolt.Tx) error {
			theirs, err := openHistoryTx(tx)
			if err != nil {
				return err
			}
			// Two chains that differ at one entry differ at every later one.
			total := int(theirs.progress.GetEntries())
			lacking = total - sort.Search(total, func(i int) bool {
				same, failure := f.sharesEntry(theirs, uint64(i+1))
				err = errors.Join(err, failure)
				return !same
			})
			return err
		})
	})
	return lacking, err
}

func (f *historyFile) sharesEntry(other historyTx, index uint64) (same bool, _ error) {
	theirs, err := other.entryWithoutBlobs(uint64Key(index))
	if err != nil {
		return false, err
	}
	err = f.read(func(h historyTx) error {
		if index > h.progress.GetEntries() {
			return nil
		}
		ours, err := h.entryWithoutBlobs(uint64Key(index))
		same = bytes.Equal(history.Hash(ours), history.Hash(theirs))
		return err
	})
	return same, err
}
