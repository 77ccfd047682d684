// Package cardstore holds the records of a fleet and answers lookups from them.
//
// Every record, whether from this node, a peer or the disk, passes one gate
// (gate.go) and is merged by one rule (merge.go), so nodes that have seen the
// same records give the same answers. A lookup reads memory only: it never waits
// on the disk, and the package knows nothing of the network.
package cardstore

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// Config is what a [Store] needs. Dir, Fleet and Region are required.
type Config struct {
	Dir   string
	Fleet *signing.Fleet
	// Region is this node's; lookups prefer its instances.
	Region string
	// Loopback identifies this node's loopback. An endpoint on another is not
	// returned, since here it would point at the caller itself.
	Loopback       uint64
	NamespaceQuota int64
	Now            func() time.Time
	Log            *slog.Logger
}

// An Origin says how records reached this node. The zero value is this node.
type Origin struct {
	// Peer is the id of the node that brought them.
	Peer string
	// Reconciled is set when they are not news but were found to be missing.
	Reconciled bool
}

// An Arrival says how and when a record reached this node. Records that came
// together share one.
type Arrival struct {
	Origin
	// At is by this node's clock.
	At time.Time
}

// A Store is one node's cache of the fleet. It is safe for concurrent use.
type Store struct {
	fleet    *signing.Fleet
	region   string
	loopback uint64
	quota    int64
	now      func() time.Time
	log      *slog.Logger
	ranges   rangeCache

	// diskMu orders writes to the file. It is taken before mu, and lookups never
	// wait for it.
	diskMu  sync.Mutex
	disk    *disk
	posted  map[string]*peerv1.Posted
	unsaved chan struct{}

	mu        sync.RWMutex
	table     *table
	leases    leases
	presence  presence
	policy    policy
	index     *index
	feed      feed
	drift     driftWatch
	clashes   map[string]struct{}    // agents whose instances are named differently
	failing   map[Key]bool           // see [Store.SetFailing]
	purges    recent[string, *purge] // by agent
	touched   map[string]struct{}    // agents whose entry in the index is behind the table
	dirty     dirt
	diskErr   error
	listeners []func([]*Record, Origin)

	firstSearch sync.Once

	refusalsMu sync.Mutex
	refusals   map[Reason]int
	refused    recent[refusalKey, refused]
}

// Open loads the cache in cfg.Dir, and holds the folder until [Store.Close].
func Open(cfg Config) (*Store, error) {
	s := &Store{
		fleet: cfg.Fleet, region: cfg.Region, loopback: cfg.Loopback,
		quota: cmp.Or(cfg.NamespaceQuota, DefaultNamespaceQuota),
		now:   cfg.Now,
		log:   cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)),

		unsaved: make(chan struct{}, 1),
		table:   newTable(), leases: newLeases(), index: newIndex(), feed: newFeed(), dirty: newDirt(), drift: newDriftWatch(),
		purges: newRecent[string, *purge](maxPurges), refused: newRecent[refusalKey, refused](maxRefusals),
		clashes: make(map[string]struct{}), touched: make(map[string]struct{}), refusals: make(map[Reason]int),
	}
	if s.now == nil {
		s.now = time.Now
	}
	if err := s.load(cfg.Dir); err != nil {
		return nil, err
	}
	return s, nil
}

// Run ends leases and writes changes to the disk until ctx ends.
func (s *Store) Run(ctx context.Context) error {
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	var flush <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.unsaved:
			if flush == nil {
				flush = time.After(flushDelay)
			}
		case <-flush:
			flush = nil
			_ = s.Flush() // DiskError reports it, and the next sweep tries again.
		case <-sweep.C:
			s.Sweep()
		}
	}
}

// Listen has listener called after records are admitted. It must not block.
func (s *Store) Listen(listener func([]*Record, Origin)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, listener)
}

func (s *Store) tell(records []*Record, origin Origin) {
	if len(records) == 0 {
		return
	}
	s.mu.RLock()
	listeners := s.listeners
	s.mu.RUnlock()
	for _, listener := range listeners {
		listener(records, origin)
	}
}

// put makes record the word on its key. Lookups see it after refresh.
func (s *Store) put(record *Record) {
	record.NewCard = record.Card != nil && s.table.card(record.bodyHash()) == nil
	if held := s.table.get(record.Key); held != nil {
		s.drop(held)
	}
	s.table.add(record)
	s.leases.start(record)
	s.changed(record)
	switch {
	case record.GetRevocation() != nil:
		s.purge(record)
	case record.Rules != nil:
		s.adoptPolicy(record)
	case record.Card != nil:
		s.forgetPurge(record)
	case record.GetInstance() != nil:
		s.adoptPassedOver(record)
	}
}

func (s *Store) drop(record *Record) {
	s.table.remove(record)
	s.leases.forget(record)
	s.changed(record)
}

func (s *Store) changed(record *Record) {
	s.touch(record)
	s.dirty.mark(record)
	s.wakeWriter()
}

func (s *Store) touch(record *Record) {
	if record.Card != nil {
		s.touched[record.Agent()] = struct{}{}
	}
}

// Record returns the record of key, or nil.
func (s *Store) Record(key Key) *Record {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.table.get(key)
}

// RecordsOf returns the records about one node.
func (s *Store) RecordsOf(node string) []*Record {
	s.mu.RLock()
	defer s.mu.RUnlock()
	records := s.table.byNode[node]
	return slices.AppendSeq(slices.Grow([]*Record(nil), len(records)), maps.Values(records))
}

// Records returns the records of these kinds, in no order.
func (s *Store) Records(kinds ...peerv1.Kind) (records []*Record) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, record := range s.table.byID {
		if slices.Contains(kinds, record.Key.Kind) {
			records = append(records, record)
		}
	}
	return records
}

// Fleet is the fleet whose records the store holds.
func (s *Store) Fleet() *signing.Fleet { return s.fleet }

// RecordByID returns a record that is held, or nil.
func (s *Store) RecordByID(id ID) *Record {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.table.byID[id]
}

// Blob returns a blob that a held record uses, or nil.
func (s *Store) Blob(hash Hash) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if blob := s.table.blobs[hash]; blob != nil {
		return blob.bytes()
	}
	return nil
}

// Inventory lists, in order, the records of these kinds whose lease runs at now.
func (s *Store) Inventory(kinds []peerv1.Kind, now time.Time) []ID {
	s.mu.RLock()
	ids := make([]ID, 0, len(s.table.byID))
	for id, record := range s.table.byID {
		if !record.expired(now) && slices.Contains(kinds, record.Key.Kind) {
			ids = append(ids, id)
		}
	}
	s.mu.RUnlock()
	slices.SortFunc(ids, ID.Compare)
	return ids
}

// Identities lists the signers of the records held for a namespace, or for the
// fleet if namespace is empty.
func (s *Store) Identities(namespace string) []*signing.Identity {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var identities []*signing.Identity
	for _, blob := range s.table.blobs {
		if blob.signer != nil && s.revocationOf(blob.signer) == nil && (namespace == "" || namespace == blob.signer.Namespace) {
			identities = append(identities, blob.signer)
		}
	}
	return identities
}

// Size counts the agents and the instances held, less those that are retired.
func (s *Store) Size() (agents, instances int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.index.slots), s.index.instances
}
