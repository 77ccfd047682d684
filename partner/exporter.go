package partner

import (
	"maps"
	"sync"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// An exporter reads the store for one partner's links, and gives them only what its [exports] allow. A name
// that is given to another fleet gets a new one.
type exporter struct {
	store *cardstore.Store
	root  record.Hash

	mu      sync.Mutex
	exports exports
	// nodes and withheld are the result of [exports.publishers], unless isStale.
	nodes    []string
	withheld map[string][]uint64
	isStale  bool
	// met has a chain for each of the partner's namespaces that has linked here.
	met map[string][]byte
}

func newExporter(store *cardstore.Store, root record.Hash) *exporter {
	return &exporter{store: store, root: root, met: make(map[string][]byte)}
}

// noteLink takes the identities at the two ends of a link.
func (x *exporter) noteLink(own, peer *signing.Identity) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.exports.noteCaller(own.Namespace); len(x.met) < maxCallers {
		x.met[peer.Namespace] = peer.Chain()
	}
}

func (x *exporter) metChains() map[string][]byte {
	x.mu.Lock()
	defer x.mu.Unlock()
	return maps.Clone(x.met)
}

// follow makes list the one that decides. It must come before anything is read.
func (x *exporter) follow(list *record.Verified) {
	x.mu.Lock()
	defer x.mu.Unlock()
	// Another link may have read a later list meanwhile, and so the store is asked again.
	if x.exports.list == nil || x.exports.list.ID != list.ID {
		if latest := x.store.Record(list.Key); latest != nil && latest.Partner.Root == x.root {
			list = latest
		}
		x.reset(list)
	}
}

func (x *exporter) reset(list *record.Verified) {
	x.exports.reset(list, x.store.PublicInstances(list.Partner.Exports.Covers))
	x.isStale = true
}

// offered lists all that may be sent now.
func (x *exporter) offered() []record.ID {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.reset(x.exports.list)
	return x.exports.offered(x.store.Records(peerv1.Kind_KIND_ROOT, peerv1.Kind_KIND_PARTNER, peerv1.Kind_KIND_REVOCATION))
}

// read returns nil for a record that is not held or may not be sent.
func (x *exporter) read(id record.ID, withBlobs bool) *peerv1.PartnerRecord {
	r := x.store.RecordByID(id)
	if r == nil || !x.allows(r) {
		return nil
	}
	sent := &peerv1.PartnerRecord{Record: r.Envelope()}
	if withBlobs && r.Signer != nil {
		sent.Chain = r.Signer.Chain()
	}
	if withBlobs && r.Published() && !r.HeaderOnly {
		sent.Body = x.store.Blob(r.BodyHash())
	}
	return sent
}

func (x *exporter) allows(r *record.Verified) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if r.Key.Kind != peerv1.Kind_KIND_INSTANCE {
		return x.exports.allowsRule(r)
	}
	instance, held := x.store.PublicInstance(r.ID)
	x.isStale = true
	return held && x.exports.note(instance)
}

func (x *exporter) noteCaller(namespace string) (isNew bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.exports.noteCaller(namespace)
}

func (x *exporter) noteDoubts(doubts []uint64) (withdrawals []queuedRecord) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.reset(x.exports.list) // What was withdrawn while no link was up has not been noted.
	return x.exports.noteDoubts(doubts)
}

func (x *exporter) contact() contact {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.isStale {
		x.nodes, x.withheld = x.exports.publishers()
		x.isStale = false
	}
	return contactOf(x.store.InContact(x.nodes), x.withheld)
}
