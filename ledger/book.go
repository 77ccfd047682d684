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
	agentsBucket  = "agents"  // agent, NUL, index
	latestBucket  = "latest"  // subject → index
	rulesBucket   = "rules"   // id of a policy's rules → index
	spentBucket   = "spent"   // namespace → day, bytes
	backlogBucket = "backlog" // time, sequence, id → a record that waits, with its blobs

	progressKey = "progress"
)

func historyBuckets() []string {
	return []string{entriesBucket, blobsBucket, agentsBucket, latestBucket, rulesBucket, spentBucket}
}

// A book is the history within one transaction.
type book struct {
	tx       *bbolt.Tx
	progress *peerv1.Progress
}

func (b book) bucket(name string) *bbolt.Bucket { return b.tx.Bucket([]byte(name)) }

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// bare returns the entry at a key, without its blobs.
func (b book) bare(key []byte) (*peerv1.Entry, error) {
	entry := new(peerv1.Entry)
	if err := proto.Unmarshal(b.bucket(entriesBucket).Get(key), entry); err != nil || entry.GetIndex() == 0 {
		return nil, fmt.Errorf("entry %x %w", key, errMalformed)
	}
	return entry, nil
}

// entry returns the entry at a key, or nil for no key.
func (b book) entry(key []byte) (*peerv1.Entry, error) {
	if key == nil {
		return nil, nil
	}
	entry, err := b.bare(key)
	if err != nil {
		return nil, err
	}
	claim, err := storedClaim(entry)
	if err != nil {
		return nil, err
	}
	blobs := b.bucket(blobsBucket)
	entry.Chain, entry.Body = bytes.Clone(blobs.Get(claim.GetChain())), bytes.Clone(blobs.Get(claim.GetInstance().GetBody()))
	return entry, nil
}

// last returns the history's last record of a key, or nil.
func (b book) last(key record.Key) (*record.Unverified, error) {
	at := b.bucket(latestBucket).Get(subject(key))
	if at == nil {
		return nil, nil
	}
	entry, err := b.bare(at)
	if err != nil {
		return nil, err
	}
	return storedClaim(entry)
}

func storedClaim(entry *peerv1.Entry) (*record.Unverified, error) {
	claim, err := record.Parse(entry.GetRecord())
	if refusal, ok := errors.AsType[*record.Refusal](err); ok && refusal.Reason.Hostile() {
		return nil, fmt.Errorf("the record of entry %d %w", entry.GetIndex(), errMalformed)
	}
	return claim, err
}

// policy returns the entry of the last policy, or nil.
func (b book) policy() (*peerv1.Entry, error) {
	return b.entry(b.bucket(latestBucket).Get(subject(record.PolicyKey())))
}

// add makes the next entry from a record and its blobs.
func (b book) add(claim *record.Unverified, proof *peerv1.Entry, at int64) error {
	entry := &peerv1.Entry{Index: b.progress.GetEntries() + 1, Previous: b.progress.GetHead(), RecordedAt: at, Record: claim.Signed}
	b.progress.Entries, b.progress.Head = entry.GetIndex(), history.Hash(entry)
	data, err := proto.Marshal(entry)
	if err != nil {
		return err
	}
	key, cost := number(entry.GetIndex()), len(data)
	errs := []error{b.bucket(entriesBucket).Put(key, data), b.bucket(latestBucket).Put(subject(claim.Key), key)}

	blobs := make(record.Blobs)
	blobs.Add(proof.GetChain())
	blobs.Add(proof.GetBody())
	for hash, blob := range blobs {
		if len(blob) > 0 && b.bucket(blobsBucket).Get(hash[:]) == nil {
			cost += len(blob)
			errs = append(errs, b.bucket(blobsBucket).Put(hash[:], blob))
		}
	}
	switch {
	case claim.Rules != nil:
		errs = append(errs, b.bucket(rulesBucket).Put(claim.Rules.ID[:], key))
	case claim.GetInstance() != nil:
		spent := b.spent(claim.Namespace(), at) + uint64(max(cost, minEntryCost))
		errs = append(errs,
			b.bucket(agentsBucket).Put(append(agentPrefix(claim.Agent()), key...), nil),
			b.bucket(spentBucket).Put([]byte(claim.Namespace()), append(day(at), number(spent)...)))
	}
	return errors.Join(errs...)
}

func agentPrefix(agent string) []byte { return []byte(agent + "\x00") }

func day(at int64) []byte { return []byte(time.UnixMilli(at).UTC().Format(time.DateOnly)) }

// spent is what a namespace has added to the history on the day of at.
func (b book) spent(namespace string, at int64) uint64 {
	if spent, today := bytes.CutPrefix(b.bucket(spentBucket).Get([]byte(namespace)), day(at)); today {
		return binary.BigEndian.Uint64(spent)
	}
	return 0
}

func (b book) overBudget(namespace string, at int64) bool {
	return b.spent(namespace, at) >= dailyBudget
}

// page returns a batch of the entries from first to last: those about an agent, or
// all if it is empty.
func (b book) page(agent string, first, last uint64) (page []*peerv1.Entry, err error) {
	cursor, prefix := b.bucket(entriesBucket).Cursor(), []byte{}
	if agent != "" {
		cursor, prefix = b.bucket(agentsBucket).Cursor(), agentPrefix(agent)
	}
	size := 0
	for key, _ := cursor.Seek(append(prefix, number(first)...)); key != nil && size < batchSize; key, _ = cursor.Next() {
		index, ours := bytes.CutPrefix(key, prefix)
		if !ours || bytes.Compare(index, number(last)) > 0 {
			break
		}
		entry, err := b.entry(index)
		if err != nil {
			return nil, err
		}
		page, size = append(page, entry), size+proto.Size(entry)
	}
	return page, nil
}

// clear empties the history.
func (b book) clear() error {
	b.progress.Reset()
	for _, name := range historyBuckets() {
		if err := b.tx.DeleteBucket([]byte(name)); err != nil {
			return err
		}
		if _, err := b.tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	return nil
}
