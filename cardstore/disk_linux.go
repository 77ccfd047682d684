package cardstore

import (
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// releasePages loses nothing, since the mapping is of a file and is read-only.
func releasePages(tx *bolt.Tx) error {
	if _, _, errno := syscall.Syscall(syscall.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED); errno != 0 {
		return errno
	}
	return nil
}
