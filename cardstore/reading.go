package cardstore

import (
	"errors"
	"hash/crc32"
	"sync"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/parallel"
	"github.com/a2a-node/a2a-node/record"
)

// A reading is the index and the file at one moment. It holds the contents' lock until
// [reading.unlock], and can go on reading cards after that, so that a slow disk keeps no
// writer waiting.
//
// No card is trusted for being in the file. One that was there at the start is verified at
// its first use, and each later use checks a keyed hash.
type reading struct {
	*contents
	verifier record.Verifier
	rows     boltstore.Reader
	locked   bool
	// room is empty. Its capacity takes the copies of rows, while they fit.
	room []byte
}

var readings = sync.Pool{New: func() any { return new(reading) }}

// read runs f on a reading. If that meets damage, it has the file rebuilt and tries again.
func (s *Store) read(f func(*reading) error) error {
	err := s.readOnce(f)
	if errors.Is(err, boltstore.ErrDamaged) {
		_ = s.Flush() // The second try shows whether it helped.
		if err = s.readOnce(f); errors.Is(err, boltstore.ErrDamaged) {
			return fault.Errorf(fault.ErrUnavailable, "this node cannot read its cache, and will rebuild it shortly: %v", err)
		}
	}
	return err
}

// readOnce is for a caller that must not wait for a rebuild, as a listener is.
func (s *Store) readOnce(f func(*reading) error) error {
	r := readings.Get().(*reading)
	*r = reading{contents: s.rlock(), verifier: s.verifier, locked: true}
	r.db.Begin(&r.rows)
	err := r.rows.Guard(func() error { return f(r) })
	r.unlock()
	r.rows.Close()
	if r.noteDamage(err) {
		s.unsaved.Notify()
	}
	*r = reading{}
	readings.Put(r)
	return err
}

// unlock ends the use of the table and the catalog.
func (r *reading) unlock() {
	if r.locked {
		r.locked = false
		r.mu.RUnlock()
	}
}

// Text is for [catalog.Storage].
func (r *reading) Text(part uint32) (segment.Text, error) {
	row := r.rows.Get(partBucket(part), textKey)
	sums, known := r.textSums.Load(part)
	if !known {
		text, err := withoutChecksum(row)
		if err != nil {
			return segment.Text{}, err
		}
		sums, _ = r.textSums.LoadOrStore(part, segment.Postings(text).Sums())
	}
	return segment.Text{Stored: row[:len(row)-crc32.Size], Sums: sums.(segment.BlockSums)}, nil
}

// A cardRef is what it takes to read an instance's card once the lock is released.
type cardRef struct {
	*catalog.Instance
	sums rowSums // zero until the card has been verified
}

// refer needs the lock.
func (r *reading) refer(i *catalog.Instance) cardRef {
	return cardRef{i, unpackSums(r.trusted[i.CardID].Load())}
}

func (r *reading) card(ref cardRef) (*catalog.Card, error) {
	row, err := r.checkedRow(cardsBucket, ref, ref.sums.card)
	if err != nil {
		return nil, err
	}
	r.room = row[len(row):]
	return catalog.DecodeCard(row), nil
}

func (r *reading) words(ref cardRef, search *fulltext.Query) (catalog.Words, error) {
	row, err := r.checkedRow(wordsBucket, ref, ref.sums.words)
	if err != nil {
		return catalog.Words{}, err
	}
	return catalog.DecodeWords(row, search), nil
}

// checkedRow checks its own copy, which no change to the file can reach. The copy is in the
// reading's room, and the caller must take it out of that to keep it.
func (r *reading) checkedRow(bucket boltstore.Bucket, ref cardRef, sum uint32) ([]byte, error) {
	own := r.room
	if row := r.rows.Get(bucket, numberKey(ref.CardID)); len(row) <= maxRowSize {
		if own = append(own, row...); sumOf(own) == sum {
			return own, nil
		}
	}
	return nil, damaged("the card of %s has changed on disk", ref.Agent)
}

// verifyFirstUse gives their sums to the cards that have none, by deriving their rows
// again from their signed records.
func (r *reading) verifyFirstUse(refs []cardRef) error {
	var unverified []*cardRef
	var proofs []proof
	for i := range refs {
		if ref := &refs[i]; ref.sums == (rowSums{}) {
			p, err := r.proof(ref.Instance)
			if err != nil {
				return err
			}
			unverified, proofs = append(unverified, ref), append(proofs, p)
		}
	}
	if len(unverified) == 0 {
		return nil
	}
	err := parallel.Each(len(proofs), func(n int) error {
		ref := unverified[n]
		whole, err := r.verify(proofs[n], ref.Instance)
		if err != nil {
			return err
		}
		a := catalog.Analyze(whole)
		if ref.sums = sumsOf(a); a.Summary != ref.Summary || a.Version() != ref.Version {
			return damaged("its index does not describe the card of %s", ref.Agent)
		}
		return nil
	})
	if err == nil {
		r.trust(unverified)
	}
	return err
}

// trust remembers the sums of cards, if their numbers still stand for them.
func (r *reading) trust(refs []*cardRef) {
	if !r.locked {
		r.mu.RLock()
		defer r.mu.RUnlock()
	}
	for _, ref := range refs {
		if i, held := r.table.InstanceByID(ref.Record); held && i.Stored() && i.CardID() == ref.CardID {
			r.trusted[ref.CardID].Store(ref.sums.pack())
		}
	}
}

// A proof is an instance's record and card, as the source buckets have them.
type proof struct {
	record *record.Unverified
	blob   []byte
}

func (r *reading) proof(i *catalog.Instance) (proof, error) {
	stored, err := decodeRecord(r.rows.Get(recordsBucket, i.Record[:]))
	if err != nil || stored.ID != i.Record || !stored.Published() {
		return proof{}, damaged("the record of %s has changed on disk", i.Agent)
	}
	return proof{stored, readBlob(&r.rows, stored.BodyHash())}, nil
}

func (r *reading) verify(p proof, i *catalog.Instance) (*record.Verified, error) {
	whole, err := r.verifier.Verify(p.record, i.Signer)
	if err == nil {
		whole, err = unsealed(whole, r.keys).WithCard(p.blob)
	}
	if err != nil || whole.Agent() != i.Agent || whole.Key.Node != i.Node {
		return nil, damaged("the card of %s has changed on disk", i.Agent)
	}
	return whole, nil
}
