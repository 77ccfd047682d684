package cardstore

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/audience"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/record"
)

// contents are one file and its index in memory. A rebuild makes new ones beside them.
//
// The store's one writer reads them without mu, and changes them only in [contents.turn].
type contents struct {
	db   *boltstore.DB
	now  func() time.Time
	keys *audience.Ring
	// notify is told which agents have changed.
	notify func(agents []string, fleetSize int)
	// damage is set once the file cannot be relied on.
	damage atomic.Pointer[error]

	mu       sync.RWMutex
	table    *replica.Table
	catalog  *catalog.Catalog
	presence *presence.State
	arrivals []*Arrival // by slot
	// firstNodesVersion is past any [Store.NodesVersion] of the contents that these replaced.
	firstNodesVersion uint64
	// trusted has, by card, the sums of its rows once they are known to be right.
	trusted []atomic.Uint64
	// unmerged counts the records since the parts were last merged.
	unmerged int
	// textSums has, by part, the [segment.BlockSums] of a text that is known to be right.
	textSums sync.Map

	// These are the writer's own.
	batch boltstore.Batch // of this turn
	// dirty is set if the table has changed since it was staged, and unbalanced if it or
	// contact has since quotas were last applied.
	dirty, unbalanced bool
	// changedNodes are those whose agents have yet to be worked out again.
	changedNodes map[string]bool
	// keysVersion is that of the keys with which the policy was read.
	keysVersion uint64
	// gateways are the records that decide which of the partners' nodes are in contact, once followsGateways is set.
	gateways        []*record.Verified
	followsGateways bool
	// loaded is set once the table describes the file.
	loaded bool
}

func (s *Store) newContents(db *boltstore.DB, contact *presence.State) *contents {
	c := &contents{db: db, now: s.cfg.Now, keys: &s.keys, presence: contact, notify: func([]string, int) {}}
	c.table = replica.New(s.cfg.NamespaceQuota, c)
	c.catalog = catalog.New(catalog.Place{Region: s.cfg.Region, Prefer: s.cfg.PreferRegions, Key: s.cfg.Key, Loopback: s.cfg.Loopback}, c.table, contact)
	c.catalog.SetRoundTrips(s.roundTrips)
	return c
}

// turn has readers wait while f changes the table, and shows them all of that at once.
func (c *contents) turn(f func()) {
	now := c.now()
	c.mu.Lock()
	f()
	changed := c.catalog.Refresh(now)
	c.fit()
	c.db.Stage(&c.batch)
	c.mu.Unlock()

	c.db.Join()
	c.notify(changed, c.catalog.Counts().AllAgents())
}

// fit keeps what is held by slot and by card as long as the table.
func (c *contents) fit() {
	c.arrivals, c.trusted = replica.Resized(c.arrivals, c.table.Slots()), replica.Resized(c.trusted, c.table.Cards())
}

// inTurns calls step with each item, in turns so short that no reader notices the wait.
func inTurns[T any](c *contents, items []T, step func(T)) {
	for len(items) > 0 {
		c.turn(func() {
			// The first step is not counted, so that an agent with over maxTurn replicas is
			// listed once for a run of their records, and not once for each.
			step(items[0])
			items = items[1:]
			limit := c.catalog.Backlog() + maxTurn
			for steps := 1; len(items) > 0 && steps < chunkSize && c.catalog.Backlog() < limit; steps++ {
				step(items[0])
				items = items[1:]
			}
		})
	}
}

func (c *contents) take(steps []replica.Step) { inTurns(c, steps, func(step replica.Step) { step() }) }

// touch works out some agents again.
func (c *contents) touch(ids []string) {
	inTurns(c, ids, func(id string) {
		if agent := c.table.Agent(id); agent != 0 {
			c.catalog.Touch(agent)
		}
	})
}

// RecordRemoved and the next three make the contents a [replica.Observer].
func (c *contents) RecordRemoved(id record.ID, resident bool) {
	c.batch.Delete(recordsBucket, id[:])
	if resident {
		c.batch.Delete(residentsBucket, id[:])
	}
	c.dirty, c.unbalanced = true, true
}

func (c *contents) BlobReleased(hash record.Hash) { c.batch.Delete(blobsBucket, hash[:]) }

func (c *contents) CardReleased(card replica.CardID) {
	c.batch.Delete(cardsBucket, numberKey(card))
	c.batch.Delete(wordsBucket, numberKey(card))
}

func (c *contents) AgentChanged(agent replica.AgentID) {
	c.catalog.Touch(agent)
	c.dirty, c.unbalanced = true, true
}

// storeCard stores the card of an instance. A sealed one has no analysis. It is part of a turn.
func (c *contents) storeCard(i replica.Instance, a *catalog.Analysis) {
	if a == nil {
		c.table.StoreCard(i, replica.Summary{})
		return
	}
	c.table.StoreCard(i, a.Summary)
	c.fit()
	c.batch.Put(cardsBucket, numberKey(i.CardID()), a.Card)
	c.batch.Put(wordsBucket, numberKey(i.CardID()), a.Words)
	c.trusted[i.CardID()].Store(sumsOf(a).pack())
}

// install changes the catalog's parts, unless change is nil.
func (c *contents) install(change *catalog.Change) {
	if change == nil {
		return
	}
	var sums segment.BlockSums
	if change.Segment != nil {
		sums = change.Text.Sums()
		c.batch.Put(partBucket(change.Number), segmentKey, withChecksum(change.Segment.Encode()))
		c.batch.Put(partBucket(change.Number), textKey, withChecksum(change.Text))
	}
	for _, number := range change.Removed {
		c.batch.Delete(partBucket(number), segmentKey)
		c.batch.Delete(partBucket(number), textKey)
	}
	c.turn(func() {
		c.catalog.Install(change)
		if change.Segment != nil {
			c.textSums.Store(change.Number, sums)
		}
	})
	c.dirty = true
}

// mergePartsSoon follows the merging of some records. After only a few it leaves the work to the
// next write, so that it does not compete with passing them on.
func (c *contents) mergePartsSoon(records int) {
	if c.unmerged += records; c.unmerged > maxUnmerged {
		c.mergeParts()
	}
}

// mergeParts keeps the catalog's parts few.
func (c *contents) mergeParts() {
	c.unmerged = 0
	for {
		var change *catalog.Change
		err := c.db.View(func(rows *boltstore.Reader) (err error) {
			change, err = c.catalog.PlanMerging(&reading{contents: c, rows: *rows})
			return err
		})
		if c.noteDamage(err); change == nil {
			return
		}
		c.install(change)
	}
}

// rowSums are keyed hashes of a card's two rows. They are never zero.
type rowSums struct{ card, words uint32 }

var sumSeed = maphash.MakeSeed()

func sumOf(row []byte) uint32 { return uint32(maphash.Bytes(sumSeed, row)) | 1 }

func sumsOf(a *catalog.Analysis) rowSums { return rowSums{sumOf(a.Card), sumOf(a.Words)} }

func (s rowSums) pack() uint64 { return uint64(s.card)<<32 | uint64(s.words) }

func unpackSums(packed uint64) rowSums { return rowSums{uint32(packed >> 32), uint32(packed)} }

// agentsAfter lists the next few agents in order. It needs writeMu or the lock.
func (c *contents) agentsAfter(id string) []string {
	return c.catalog.IDs(noFilter, id, catalog.MaxLimit)
}
