package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// The buckets of the file. A snapshot carries the entries and their blobs. The
// backlog is this voter's own, and the rest follows from the entries.
const (
	metaBucket    = "meta"
	entriesBucket = "entries" // index → entry, less its blobs
	blobsBucket   = "blobs"   // hash → chain or body
	agentsBucket  = "agents"  // a prefix of subject.go, index
	latestBucket  = "latest"  // subject → index
	rulesBucket   = "rules"   // id of a policy's rules → index
	spentBucket   = "spent"   // namespace → day, bytes
	backlogBucket = "backlog" // time, sequence, id → a record that waits, with its blobs

	progressKey = "progress"
)

func historyBuckets() []string {
	return []string{entriesBucket, blobsBucket, agentsBucket, latestBucket, rulesBucket, spentBucket}
}

// A historyTx is the history within one transaction.
type historyTx struct {
	tx       *bbolt.Tx
	progress *peerv1.Progress
}

func (h historyTx) bucket(name string) *bbolt.Bucket { return h.tx.Bucket([]byte(name)) }

func uint64Key(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// entryWithoutBlobs returns the entry at a key, without its blobs.
func (h historyTx) entryWithoutBlobs(key []byte) (*peerv1.Entry, error) {
	entry := new(peerv1.Entry)
	if err := proto.Unmarshal(h.bucket(entriesBucket).Get(key), entry); err != nil || entry.GetIndex() == 0 {
		return nil, fmt.Errorf("entry %x %w", key, errMalformed)
	}
	return entry, nil
}

// entry returns the entry at a key, or nil for no key.
func (h historyTx) entry(key []byte) (*peerv1.Entry, error) {
	if key == nil {
		return nil, nil
	}
	entry, err := h.entryWithoutBlobs(key)
	if err != nil {
		return nil, err
	}
	rec, err := storedRecord(entry)
	if err != nil {
		return nil, err
	}
	blobs := h.bucket(blobsBucket)
	entry.Chain, entry.Body = bytes.Clone(blobs.Get(rec.GetChain())), bytes.Clone(blobs.Get(rec.GetInstance().GetBody()))
	return entry, nil
}

// last returns the history's last record of a key, or nil.
func (h historyTx) last(key record.Key) (*record.Unverified, error) {
	at := h.bucket(latestBucket).Get(latestKey(key))
	if at == nil {
		return nil, nil
	}
	entry, err := h.entryWithoutBlobs(at)
	if err != nil {
		return nil, err
	}
	return storedRecord(entry)
}

func storedRecord(entry *peerv1.Entry) (*record.Unverified, error) {
	rec, err := record.Parse(entry.GetRecord())
	if refusal, ok := errors.AsType[*record.Refusal](err); ok && refusal.Reason.Hostile() {
		return nil, fmt.Errorf("the record of entry %d %w", entry.GetIndex(), errMalformed)
	}
	return rec, err
}

// policy returns the entry of the last policy, or nil.
func (h historyTx) policy() (*peerv1.Entry, error) {
	return h.entry(h.bucket(latestBucket).Get(latestKey(record.PolicyKey())))
}

// add makes the next entry from a record and its blobs.
func (h historyTx) add(rec *record.Unverified, proof *peerv1.Entry, at int64) error {
	entry := &peerv1.Entry{Index: h.progress.GetEntries() + 1, Previous: h.progress.GetHead(), RecordedAt: at, Record: rec.Signed}
	h.progress.Entries, h.progress.Head = entry.GetIndex(), history.Hash(entry)
	data, err := proto.Marshal(entry)
	if err != nil {
		return err
	}
	key, cost := uint64Key(entry.GetIndex()), len(data)
	errs := []error{h.bucket(entriesBucket).Put(key, data), h.bucket(latestBucket).Put(latestKey(rec.Key), key)}

	blobs := make(record.Blobs)
	blobs.Add(proof.GetChain())
	blobs.Add(proof.GetBody())
	for hash, blob := range blobs {
		if len(blob) > 0 && h.bucket(blobsBucket).Get(hash[:]) == nil {
			cost += len(blob)
			errs = append(errs, h.bucket(blobsBucket).Put(hash[:], blob))
		}
	}
	switch {
	case rec.Rules != nil:
		errs = append(errs, h.bucket(rulesBucket).Put(rec.Rules.ID[:], key))
	case rec.GetInstance() != nil:
		for _, prefix := range prefixesOf(rec) {
			errs = append(errs, h.bucket(agentsBucket).Put(append(prefix, key...), nil))
		}
	}
	if !rec.FleetWide() {
		spent := h.spent(rec.Namespace(), at) + uint64(max(cost, minEntryCost))
		errs = append(errs, h.bucket(spentBucket).Put([]byte(rec.Namespace()), append(day(at), uint64Key(spent)...)))
	}
	return errors.Join(errs...)
}

func day(at int64) []byte { return []byte(time.UnixMilli(at).UTC().Format(time.DateOnly)) }

// spent is what a namespace has added to the history on the day of at.
func (h historyTx) spent(namespace string, at int64) uint64 {
	if spent, today := bytes.CutPrefix(h.bucket(spentBucket).Get([]byte(namespace)), day(at)); today {
		return binary.BigEndian.Uint64(spent)
	}
	return 0
}

func (h historyTx) overBudget(namespace string, at int64) bool {
	return h.spent(namespace, at) >= dailyBudget
}

// page returns a batch of the entries about a subject, from first to last.
func (h historyTx) page(about subject, first, last uint64) (page []*peerv1.Entry, err error) {
	size := 0
	for key := range h.keysAbout(about, first, last) {
		entry, err := h.entry(key)
		if err != nil {
			return nil, err
		}
		if page, size = append(page, entry), size+proto.Size(entry); size >= batchSize {
			break
		}
	}
	return page, nil
}

// clear empties the history.
func (h historyTx) clear() error {
	h.progress.Reset()
	for _, name := range historyBuckets() {
		if err := h.tx.DeleteBucket([]byte(name)); err != nil {
			return err
		}
		if _, err := h.tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	return nil
}
