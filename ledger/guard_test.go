package ledger

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAHistoryThatWasCopiedStillNoticesBeingCutShort(t *testing.T) {
	dir := t.TempDir()
	f, err := openHistoryFile(dir, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	defer f.close()
	if err := f.read(func(h historyTx) error { return h.tx.CopyFile(filepath.Join(dir, "copy"), 0o600) }); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(f.path)
	if err == nil {
		err = os.Truncate(f.path, info.Size()-1)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.progress(); !isDamage(err) {
		t.Errorf("a read gave %v, want damage", err)
	}
}
