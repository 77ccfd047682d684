// Package replica is the set of records that a node holds: the winner of each key,
// its lease, and what each namespace's share weighs.
//
// Instances are most of a fleet, so each is a row of numbers, and its signed bytes and
// its card stay on disk. The few records of other kinds are kept whole. A [Table] reads
// no clock, does no I/O and takes no lock: it tells an [Observer] what has changed.
package replica

import (
	"iter"
	"maps"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/record/idset"
	"github.com/a2a-node/a2a-node/signing"
)

// An Observer is told of changes as they are made.
type Observer interface {
	// RecordRemoved is told whether the record was kept whole.
	RecordRemoved(id record.ID, resident bool)
	// BlobReleased and CardReleased follow the last use of a blob and of a stored card.
	BlobReleased(record.Hash)
	CardReleased(CardID)
	// AgentChanged is called while the agent's number still stands for its id.
	AgentChanged(AgentID)
}

// A Table holds the winning record of each key.
type Table struct {
	// IDs is those of the records that are not retired. Unlike the rest, it has its own locks.
	IDs idset.Set

	observer Observer
	quota    int64

	rows       numbered[row]
	cards      numbered[card]
	publishers numbered[*Publisher]
	agents     agentTable

	byID, byKey, byBody hashIndex
	publisherNumbers    map[publisherKey]uint32
	signers             map[record.Hash]*signer
	usage               map[string]*usage // by [record.AccountOf] a namespace
	floors              Floors
	dirtyPages          map[uint32]struct{}
	private             privateRows

	residents    map[peerv1.Kind]map[record.Key]*resident
	residentByID map[record.ID]*resident
	nodesRemoved uint64
	leftChanged  map[string]bool

	leases
}

// A resident is a record that is kept whole.
type resident struct {
	*record.Verified
	lease leaseState
}

type signer struct {
	identity *signing.Identity
	users    int
}

// New returns an empty table, in which the cards of a namespace may take quota bytes.
func New(quota int64, observer Observer) *Table {
	t := &Table{
		observer: observer, quota: quota, private: newPrivateRows(),
		publisherNumbers: make(map[publisherKey]uint32), signers: make(map[record.Hash]*signer),
		usage: make(map[string]*usage), floors: make(Floors), dirtyPages: make(map[uint32]struct{}),
		residents: make(map[peerv1.Kind]map[record.Key]*resident), residentByID: make(map[record.ID]*resident),
	}
	for _, kind := range record.Kinds() {
		t.residents[kind] = make(map[record.Key]*resident)
	}
	return t
}

// Resident returns the record of a key that is not an instance's, or nil.
func (t *Table) Resident(key record.Key) *record.Verified {
	if r := t.residents[key.Kind][key]; r != nil {
		return r.Verified
	}
	return nil
}

// ResidentByID is [Table.Resident] by id.
func (t *Table) ResidentByID(id record.ID) *record.Verified {
	if r := t.residentByID[id]; r != nil {
		return r.Verified
	}
	return nil
}

// Residents yields the records of a kind other than instances, less those that are retired.
func (t *Table) Residents(kind peerv1.Kind) iter.Seq[*record.Verified] {
	return func(yield func(*record.Verified) bool) {
		for _, r := range t.residents[kind] {
			if r.lease != retired && !yield(r.Verified) {
				return
			}
		}
	}
}

// Has reports whether a record is held.
func (t *Table) Has(id record.ID) bool {
	_, ok := t.InstanceByID(id)
	return ok || t.residentByID[id] != nil
}

// Signer returns the identity of a chain that a held record uses, or nil.
func (t *Table) Signer(chain record.Hash) *signing.Identity {
	if s := t.signers[chain]; s != nil {
		return s.identity
	}
	return nil
}

// Signers yields the identities that held records use.
func (t *Table) Signers(yield func(*signing.Identity) bool) {
	for _, s := range t.signers {
		if !yield(s.identity) {
			return
		}
	}
}

func (t *Table) useSigner(chain record.Hash, identity *signing.Identity) *signing.Identity {
	if t.signers[chain] == nil {
		t.signers[chain] = &signer{identity: identity}
		t.usageOf(identity.Namespace).chains += chainWeight(identity)
	}
	t.signers[chain].users++
	return t.signers[chain].identity
}

func (t *Table) releaseSigner(chain record.Hash) {
	t.signers[chain].users--
	if t.signers[chain].users == 0 {
		identity := t.signers[chain].identity
		t.usageOf(identity.Namespace).chains -= chainWeight(identity)
		delete(t.signers, chain)
		t.observer.BlobReleased(chain)
	}
}

// PutResident makes a record that is not an instance the winner of its key.
func (t *Table) PutResident(r *record.Verified) {
	if r.Signer != nil {
		t.useSigner(r.ChainHash(), r.Signer)
	}
	if held := t.residents[r.Key.Kind][r.Key]; held != nil {
		t.removeResident(held)
	}
	held := &resident{Verified: r}
	t.residents[r.Key.Kind][r.Key], t.residentByID[r.ID] = held, held
	t.IDs.Add(r.ID, r.Key.Kind, r.Expiry().UnixMilli())
	*t.usageOf(r.Namespace()).of(&r.Unverified) += residentWeight(&r.Unverified)
	t.wakeAt(r.Expiry().UnixMilli())
	t.noteLeft(held)
}

func (t *Table) removeResident(r *resident) {
	delete(t.residents[r.Key.Kind], r.Key)
	delete(t.residentByID, r.ID)
	t.noteLeft(r)
	t.IDs.Remove(r.ID)
	t.setLease(&r.lease, running)
	*t.usageOf(r.Namespace()).of(&r.Unverified) -= residentWeight(&r.Unverified)
	if r.Signer != nil {
		t.releaseSigner(r.ChainHash())
	}
	t.observer.RecordRemoved(r.ID, true)
}

// Remove drops a record, if it is held. Its sequence number goes with it.
func (t *Table) Remove(id record.ID) {
	if r := t.residentByID[id]; r != nil {
		t.noteRemoved(r)
		t.removeResident(r)
	} else if i, ok := t.InstanceByID(id); ok {
		t.removeInstance(i)
	}
}

func (t *Table) noteRemoved(r *resident) {
	if r.GetNode() != nil {
		t.nodesRemoved++
	}
}

// NodesRemoved counts the node records that were dropped or retired, and not replaced.
func (t *Table) NodesRemoved() uint64 { return t.nodesRemoved }

// Inventory lists, in no order, the records of these kinds whose lease runs at now.
func (t *Table) Inventory(kinds []peerv1.Kind, now time.Time) (ids []record.ID) {
	for _, kind := range kinds {
		for r := range t.Residents(kind) {
			if !r.Expired(now) {
				ids = append(ids, r.ID)
			}
		}
	}
	if slices.ContainsFunc(kinds, func(kind peerv1.Kind) bool { return record.Key{Kind: kind}.IsInstance() }) {
		ids = slices.Grow(ids, t.rows.len())
		for i := range t.Instances {
			if row := i.row(); row.lease != retired && row.expiresAt() > now.UnixMilli() && slices.Contains(kinds, i.kind()) {
				ids = append(ids, row.id)
			}
		}
	}
	return ids
}

// NodeIDs returns the nodes that some record is about.
func (t *Table) NodeIDs() map[string]bool {
	nodes := make(map[string]bool)
	for key := range maps.Keys(t.publisherNumbers) {
		nodes[key.node] = true
	}
	for _, r := range t.residentByID {
		nodes[r.Key.Node] = true
	}
	return nodes
}

// Retirement is what the held record of the fleet's roots makes void.
func (t *Table) Retirement() record.Retirement {
	return record.RetirementIn(t.Resident(record.RootKey()))
}

// RevocationOf returns the revocation that covers an identity, or the retirement that bars it, or nil.
func (t *Table) RevocationOf(identity *signing.Identity) *record.Verified {
	if identity.Imported != nil {
		return t.revocationOfImported(identity)
	}
	if root := t.Resident(record.RootKey()); root != nil && root.Revokes(identity) {
		return root
	}
	if len(t.residents[peerv1.Kind_KIND_REVOCATION]) == 0 {
		return nil
	}
	for _, name := range slices.Concat([]string{identity.Namespace}, identity.KeyIDs, identity.FormerIssuers) {
		if r := t.Resident(record.Key{Kind: peerv1.Kind_KIND_REVOCATION, Name: name}); r != nil && r.Revokes(identity) {
			return r
		}
	}
	return nil
}

// Covered lists the records that a revocation takes away. A policy stays: the root
// signed its rules, and to drop it would unblock what they block.
func (t *Table) Covered(revocation *peerv1.Revocation) (residents []*record.Verified, instances []Instance) {
	return t.SignedBy(func(identity *signing.Identity) bool { return record.Covers(revocation, identity) })
}

// Void lists the records of retired roots that the retirement does not keep.
func (t *Table) Void() (residents []*record.Verified) {
	retirement := t.Retirement()
	for _, r := range t.residentByID {
		if retirement.Check(r.Verified) != nil {
			residents = append(residents, r.Verified)
		}
	}
	return residents
}

// SignedBy lists the records of some signers, but for a policy.
func (t *Table) SignedBy(some func(*signing.Identity) bool) (residents []*record.Verified, instances []Instance) {
	covered := make(map[record.Hash]bool)
	for chain, s := range t.signers {
		if some(s.identity) {
			covered[chain] = true
		}
	}
	if len(covered) == 0 {
		return nil, nil
	}
	for _, r := range t.residentByID {
		if !r.FleetWide() && covered[r.ChainHash()] {
			residents = append(residents, r.Verified)
		}
	}
	return residents, slices.Collect(t.InstancesBy(func(p *Publisher) bool { return covered[p.chain] }))
}

// Sparse reports whether most rows are free.
func (t *Table) Sparse() bool { return len(t.rows.free) > max(pageSize, t.rows.len()) }

// Shrink frees what memory it can without giving anything another number.
func (t *Table) Shrink() {
	t.rows.shrink()
	t.cards.shrink()
	t.agents.shrink()
	for _, x := range []*hashIndex{&t.byID, &t.byKey, &t.byBody, &t.agents.byID} {
		x.resize(x.used)
	}
}

// Cards is one more than the highest number that a card may have.
func (t *Table) Cards() int { return len(t.cards.values) }
