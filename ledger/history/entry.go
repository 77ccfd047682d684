// Package history defines the fleet's history, and checks it. It does no I/O
// beyond the readers and writers that it is given.
//
// Each entry holds a signed record and the hash of the entry before it, so the
// hash of the last one, which voters sign and gossip, vouches for them all.
package history

import (
	"crypto/sha256"
	"encoding/binary"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const hashPrefix = "a2a-node history v1\x00"

// Hash is an entry's place in the chain. The entry's blobs are covered through its
// record, which names them by hash.
func Hash(entry *peerv1.Entry) []byte {
	data := binary.BigEndian.AppendUint64([]byte(hashPrefix), entry.GetIndex())
	data = binary.BigEndian.AppendUint64(data, uint64(entry.GetRecordedAt()))
	for _, part := range [][]byte{entry.GetPrevious(), entry.GetRecord().GetRecord(), entry.GetRecord().GetSignature()} {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(part))), part...)
	}
	sum := sha256.Sum256(data)
	return sum[:]
}
