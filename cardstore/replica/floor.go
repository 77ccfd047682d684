package replica

import (
	"fmt"
	"hash/crc32"
	"maps"

	"github.com/a2a-node/a2a-node/record"
)

// Floors stand in for the headers that a namespace had no room for. Such a header may have
// withdrawn or replaced a card, which was signed no later. So a record of a key that is
// not held must be signed after its node's floor. A live card gets in at its next renewal.
//
// The nodes of a namespace share floorsPerNamespace of them, by hash. That bounds their
// number, and one node's flood still leaves most others alone.
type Floors map[string]int64

const floorsPerNamespace = 256

func floorKey(node string) string {
	return fmt.Sprintf("%s/%d", record.AccountOf(record.NamespaceOf(node)), crc32.ChecksumIEEE([]byte(node))%floorsPerNamespace)
}

func (f Floors) raise(key string, signedAt int64) { f[key] = max(f[key], signedAt) }

func (f Floors) admits(r *record.Unverified) bool {
	return len(f) == 0 || r.GetSignedAt() > f[floorKey(r.Key.Node)]
}

// Floors returns a copy of the table's floors, which must outlast a restart.
func (t *Table) Floors() Floors { return maps.Clone(t.floors) }

// RaiseFloors takes over the floors of an earlier table.
func (t *Table) RaiseFloors(floors Floors) {
	for key, signedAt := range floors {
		t.floors.raise(key, signedAt)
	}
}
