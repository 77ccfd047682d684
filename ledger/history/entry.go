// Package history defines the fleet's history, and checks it. It does no I/O
// beyond the readers and writers that it is given.
//
// Each entry holds a signed record and the hash of the entry before it, so the
// hash of the last one, which voters sign and gossip, vouches for them all.
package history

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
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

// A Checked is an entry with the verdict on its signatures and blobs. Whatever takes it reports a bad one.
type Checked struct {
	*peerv1.Entry
	record *record.Verified
	err    error
}

// Check does nearly all the work of reading an entry. It needs no other entry, so many may be checked at once.
func Check(fleet *signing.Fleet, entry *peerv1.Entry) Checked {
	rec, err := openProof(fleet, entry)
	if err == nil && (rec.GetNode() != nil || rec.GetCheckpoint() != nil) {
		err = errors.New("its record is of a kind that is not history")
	}
	if err != nil {
		return Checked{Entry: entry, err: fmt.Errorf("entry %d was changed or forged: %w", entry.GetIndex(), err)}
	}
	return Checked{Entry: entry, record: rec}
}

func openProof(fleet *signing.Fleet, entry *peerv1.Entry) (*record.Verified, error) {
	verifier, blobs := record.Verifier{Fleet: fleet}, make(record.Blobs)
	blobs.Add(entry.GetChain())
	if entry.GetWithheld() && len(entry.GetBody()) == 0 {
		rec, err := verifier.VerifyHeader(entry.GetRecord(), blobs)
		if err == nil && !rec.Published() {
			return nil, errors.New("it withholds a card that its record does not name")
		}
		return rec, err
	}
	blobs.Add(entry.GetBody())
	rec, err := verifier.VerifyWhole(entry.GetRecord(), blobs)
	if err != nil {
		return nil, err
	}
	if rec.Signer == nil && len(entry.GetChain()) > 0 || rec.Card == nil && len(entry.GetBody()) > 0 || entry.GetWithheld() {
		return nil, errors.New("it carries data that its record does not name")
	}
	return rec, nil
}
