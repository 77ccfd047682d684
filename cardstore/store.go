// Package cardstore holds the records of a fleet and answers lookups from them.
//
// Every record, whether from this node, a peer or a file that has no index, passes one
// gate (gate.go) and is merged by one rule, so nodes that have seen the same records give
// the same answers. Records and cards stay in bbolt, and memory holds an index of them.
// Callers read through a [View]. The package knows nothing of the network.
package cardstore

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/audience"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/vectors"
	"github.com/a2a-node/a2a-node/cardstore/watch"
	"github.com/a2a-node/a2a-node/internal/lasterror"
	"github.com/a2a-node/a2a-node/internal/recent"
	"github.com/a2a-node/a2a-node/internal/wake"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// Config is what a [Store] needs. Dir, Fleet and Region are required.
type Config struct {
	Dir   string
	Fleet *signing.Fleet
	// Lineage names the root of this node's credential.
	Lineage signing.Lineage
	// The next four are this node's; see [catalog.Place].
	Region         string
	PreferRegions  []string
	Key            string
	Loopback       uint64
	NamespaceQuota int64
	Now            func() time.Time
	Log            *slog.Logger
}

// An Arrival says how and when a record reached this node. Records that came
// together share one.
type Arrival struct {
	record.Origin
	// At is by this node's clock.
	At time.Time
}

// A Store is one node's cache of the fleet. It is safe for concurrent use.
//
// Its locks are taken in the order diskMu, writeMu, and that of its contents. Readers
// take only the last.
type Store struct {
	cfg      Config
	verifier record.Verifier
	contents atomic.Pointer[contents]
	synced   atomic.Bool
	hub      watch.Hub
	keys     audience.Ring
	// vectors is nil unless a model is in use.
	vectors atomic.Pointer[vectors.Index]

	// diskMu orders writes to the file.
	diskMu    sync.Mutex
	posted    map[string]*peerv1.Posted
	savedKeys uint64 // their version
	rebuiltAt time.Time
	diskErr   lasterror.Value
	aside     atomic.Pointer[string]
	unsaved   wake.Signal

	// writeMu orders changes. Nobody waits for a write to the file while holding it,
	// but in a rebuild.
	writeMu   sync.Mutex
	listeners []record.Listener
	// roundTrips outlasts a rebuild of the contents.
	roundTrips map[string]uint32

	refusals refusals
	purges   purges
	own      atomic.Pointer[map[record.ID]*record.Verified] // see [Store.RecordsOf]
	drifts   *recent.Map[[2]uint64, bool]                   // by the shapes of two cards
}

// Open loads the cache in cfg.Dir, and holds the folder until [Store.Close].
func Open(cfg Config) (*Store, error) {
	cfg.NamespaceQuota = cmp.Or(cfg.NamespaceQuota, DefaultNamespaceQuota)
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	s := &Store{
		cfg: cfg, verifier: record.Verifier{Fleet: cfg.Fleet}, unsaved: wake.New(),
		refusals: newRefusals(), purges: newPurges(), drifts: recent.New[[2]uint64, bool](cachedDrifts),
	}
	if err := s.load(); err != nil {
		return nil, err
	}
	return s, nil
}

// Run ends leases and writes changes to the disk until ctx ends.
func (s *Store) Run(ctx context.Context) error {
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	var flush <-chan time.Time
	var restEnds time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.unsaved:
			if flush == nil {
				flush = time.After(max(flushDelay, time.Until(restEnds)))
			}
		case <-flush:
			flush = nil
			s.change((*contents).mergeParts)
			began := time.Now()
			_ = s.Flush() // DiskError reports it, and the next sweep tries again.
			restEnds = time.Now().Add(min(flushRest*time.Since(began), maxFlushRest))
		case <-sweep.C:
			s.Sweep()
		}
	}
}

// Listen adds a listener.
func (s *Store) Listen(listener record.Listener) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.listeners = append(s.listeners, listener)
}

// Fleet is the fleet whose records the store holds.
func (s *Store) Fleet() *signing.Fleet { return s.cfg.Fleet }

// Counts describes what is held.
func (s *Store) Counts() catalog.Counts {
	c := s.rlock()
	defer c.mu.RUnlock()
	return c.catalog.Counts()
}

// rlock returns the contents, which the caller must unlock.
func (s *Store) rlock() *contents {
	c := s.contents.Load()
	c.mu.RLock()
	return c
}

// change runs f as the only writer, and has what it changed written soon.
func (s *Store) change(f func(*contents)) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	c := s.contents.Load()
	f(c)
	c.followGateways()
	if c.touchChangedNodes(); c.db.Unflushed() > 0 || c.dirty || c.presence.SaveDue(c.now()) || c.damage.Load() != nil {
		s.unsaved.Notify()
	}
}
