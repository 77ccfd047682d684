package cardstore

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/record/idset"
	"github.com/a2a-node/a2a-node/signing"
)

// These methods are for the parts of a node that replicate records. An instance comes
// without its card, and with HeaderOnly set if the store lacks that too. A private one comes sealed, unless the method says otherwise.
// What damage has taken counts as not held, and is fetched again after the rebuild.

// Has reports whether a record is held, with its card if that is wanted.
func (s *Store) Has(id record.ID) bool {
	c := s.rlock()
	defer c.mu.RUnlock()
	return c.table.Has(id) && !c.table.AwaitsCard(id)
}

// Record returns the record of a key, or nil.
func (s *Store) Record(key record.Key) *record.Verified {
	if !key.IsInstance() {
		c := s.rlock()
		defer c.mu.RUnlock()
		return c.table.Resident(key)
	}
	return s.readInstance(func(t *replica.Table) (replica.Instance, bool) { return t.InstanceByKey(key) })
}

// RecordByID returns a record that is held, or nil.
func (s *Store) RecordByID(id record.ID) *record.Verified {
	c := s.rlock()
	resident := c.table.ResidentByID(id)
	c.mu.RUnlock()
	if resident != nil {
		return resident
	}
	return s.readInstance(func(t *replica.Table) (replica.Instance, bool) { return t.InstanceByID(id) })
}

func (s *Store) readInstance(find func(*replica.Table) (replica.Instance, bool)) (found *record.Verified) {
	_ = s.readOnce(func(r *reading) error {
		i, held := find(r.table)
		if !held || i.Retired() {
			return nil
		}
		id, checksum, signer, headerOnly := i.ID(), i.Checksum(), i.Publisher().Signer, i.CardID() != 0 && !i.Stored()
		r.unlock()
		stored, err := decodeRecord(r.rows.Get(recordsBucket, id[:]))
		if err != nil || stored.ID != id || replica.Checksum(stored.Signed) != checksum {
			return damaged("one of its records has changed on disk")
		}
		stored.HeaderOnly = headerOnly
		found = &record.Verified{Unverified: *stored, Signer: signer}
		return nil
	})
	return found
}

// Policy returns the fleet's policy, or nil. Its sequence is its version.
func (s *Store) Policy() *record.Verified { return s.Record(record.PolicyKey()) }

// Charter returns the root's last word on the ledger, or nil if there is no ledger.
func (s *Store) Charter() *record.Verified { return s.Record(record.CharterKey()) }

// Records returns, in no order, the records of some kinds. It leaves out instances.
func (s *Store) Records(kinds ...peerv1.Kind) (records []*record.Verified) {
	c := s.rlock()
	defer c.mu.RUnlock()
	for _, kind := range kinds {
		records = slices.AppendSeq(records, c.table.Residents(kind))
	}
	return records
}

// InstanceRecords yields the record of every instance of this fleet, in no order.
func (s *Store) InstanceRecords(yield func(*record.Verified) bool) {
	for _, id := range s.Inventory([]peerv1.Kind{peerv1.Kind_KIND_INSTANCE, peerv1.Kind_KIND_SEALED}, time.Time{}) {
		if r := s.RecordByID(id); r != nil && !yield(r) {
			return
		}
	}
}

// RecordsNamed returns, unsealed, the records of an agent as one node publishes it; see [replica.Table.Named].
func (s *Store) RecordsNamed(node, name string) (records []*record.Verified) {
	var ids []record.ID
	c := s.rlock()
	for i := range c.table.Named(record.InstanceKey(node, name)) {
		ids = append(ids, i.ID())
	}
	c.mu.RUnlock()
	for _, id := range ids {
		if r := s.Unsealed(s.RecordByID(id)); r != nil {
			records = append(records, r)
		}
	}
	return records
}

// RecordsOf returns a node's own record and its instances, unsealed. A publisher asks every second,
// so those of the last call are kept parsed.
func (s *Store) RecordsOf(node string) (records []*record.Verified) {
	var ids []record.ID
	c := s.rlock()
	for i := range c.table.InstancesBy(func(p *replica.Publisher) bool { return p.Node == node }) {
		ids = append(ids, i.ID())
	}
	if own := c.table.Resident(record.NodeKey(node)); own != nil {
		records = append(records, own)
	}
	c.mu.RUnlock()

	var known map[record.ID]*record.Verified
	if last := s.own.Load(); last != nil {
		known = *last
	}
	parsed := make(map[record.ID]*record.Verified, len(ids))
	for _, id := range ids {
		r := known[id]
		if r == nil || r.HeaderOnly || r.IsSealed() {
			r = s.Unsealed(s.RecordByID(id))
		}
		if r != nil {
			parsed[id], records = r, append(records, r)
		}
	}
	s.own.Store(&parsed)
	return records
}

// ArrivalOf says how the record of an instance came here. It is nil for one that was read
// from the disk.
func (s *Store) ArrivalOf(id record.ID) *Arrival {
	c := s.rlock()
	defer c.mu.RUnlock()
	if i, held := c.table.InstanceByID(id); held {
		return c.arrivals[i.Slot]
	}
	return nil
}

// Blob returns a blob that a held record uses, or nil.
func (s *Store) Blob(hash record.Hash) []byte { return s.contents.Load().blob(hash) }

func (c *contents) blob(hash record.Hash) (blob []byte) {
	var rows boltstore.Reader
	c.mu.RLock()
	signer := c.table.Signer(hash)
	holding, _ := c.table.HoldingOfBody(hash)
	c.db.Begin(&rows)
	c.mu.RUnlock()
	defer rows.Close()
	if signer != nil {
		return signer.Chain()
	}
	if holding == replica.Stored {
		c.noteDamage(rows.Guard(func() error {
			if blob = readBlob(&rows, hash); blob == nil {
				return damaged("a card has changed on disk")
			}
			return nil
		}))
	}
	return blob
}

// WithCard returns a published instance with its card, verified anew, or nil if the
// card is not stored.
func (s *Store) WithCard(r *record.Verified) *record.Verified {
	if !r.Published() {
		return nil
	}
	whole, _ := r.WithCard(s.Blob(r.BodyHash())) // It is nil with any error.
	return whole
}

// Children describes the records under each child of a prefix.
func (s *Store) Children(scope idset.Scope, p idset.Prefix) [idset.Branches]idset.Digest {
	return s.contents.Load().table.IDs.Children(scope, p)
}

// Inventory lists, in order, the records of these kinds whose lease runs at now.
func (s *Store) Inventory(kinds []peerv1.Kind, now time.Time) []record.ID {
	c := s.rlock()
	ids := c.table.Inventory(kinds, now)
	c.mu.RUnlock()
	slices.SortFunc(ids, record.ID.Compare)
	return ids
}

// Wanted returns the records of nodes in contact whose cards fit and have yet to arrive.
// They may be admitted again, with those cards.
func (s *Store) Wanted() (records []*record.Unverified) {
	for _, id := range s.wanted() {
		if r := s.RecordByID(id); r != nil {
			records = append(records, &r.Unverified)
		}
	}
	return records
}

// CountWanted counts what [Store.Wanted] would return.
func (s *Store) CountWanted() int { return len(s.wanted()) }

func (s *Store) wanted() (ids []record.ID) {
	c := s.rlock()
	defer c.mu.RUnlock()
	for _, i := range c.table.Unstored(replica.Wanted) {
		if c.presence.InContact(i.Publisher().Node) && c.db.Unflushed() < maxUnflushed {
			ids = append(ids, i.ID())
		}
	}
	return ids
}

// Enrolments returns, in no order, the enrolments of the last day or two.
func (s *Store) Enrolments() []*record.Verified { return s.Records(peerv1.Kind_KIND_ENROLMENT) }

// LatestRenewal returns the signer of a held record that is the same as an identity but for its
// dates, and lasts longest. That may be the identity itself.
func (s *Store) LatestRenewal(identity *signing.Identity) *signing.Identity {
	c := s.rlock()
	defer c.mu.RUnlock()
	for signer := range c.table.Signers {
		if signer.NotAfter.After(identity.NotAfter) && signer.SameButForDates(identity) {
			identity = signer
		}
	}
	return identity
}
