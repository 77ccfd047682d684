package replica

import (
	"hash/crc32"
	"hash/maphash"
	"iter"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Slot numbers an instance's row for as long as its key is held. Zero is none.
type Slot uint32

// A row is an instance's record, less what only its signed bytes say. It has no pointer.
type row struct {
	id       record.ID
	sequence uint64
	signedAt int64
	checksum uint32 // of the signature, which the id does not cover

	agent      AgentID // zero in a free row
	publisher  uint32
	card       CardID // zero in a withdrawal, and once retired
	prev, next Slot   // among the agent's
	state      uint8  // with stateDraining, and the bits of private.go
	lease      leaseState
	// excess is how many more headers the record counts as, for its size.
	excess uint16
	weight record.Weight
}

// stateDraining is a bit beside those of the record's state.
const (
	stateDraining = 1 << 7
	stateOfRecord = 1<<4 - 1
)

func (r *row) expiresAt() int64 { return r.signedAt + record.Lease.Milliseconds() }

// A Publisher is what the instances of one node have in common. It never changes.
type Publisher struct {
	Node, NodeName, Region string
	// Loopback identifies the node's loopback, for a card with an endpoint on it.
	Loopback uint64
	Signer   *signing.Identity

	chain record.Hash
	usage *usage
	users int
}

type publisherKey struct {
	node, nodeName, region string
	loopback               uint64
	chain                  record.Hash
}

func (p *Publisher) key() publisherKey {
	return publisherKey{p.Node, p.NodeName, p.Region, p.Loopback, p.chain}
}

func (t *Table) usePublisher(key publisherKey, identity *signing.Identity) uint32 {
	number, known := t.publisherNumbers[key]
	if !known {
		number = t.publishers.add(&Publisher{
			Node: key.node, NodeName: key.nodeName, Region: key.region, Loopback: key.loopback,
			Signer: t.useSigner(key.chain, identity), chain: key.chain, usage: t.usageOf(identity.Namespace),
		})
		t.publisherNumbers[key] = number
	}
	t.publishers.values[number].users++
	return number
}

func (t *Table) releasePublisher(number uint32) {
	p := t.publishers.values[number]
	if p.users--; p.users == 0 {
		delete(t.publisherNumbers, p.key())
		t.publishers.remove(number)
		t.releaseSigner(p.chain)
	}
}

// An Instance is one agent as one node publishes it, or its withdrawal. It is valid
// until the table next changes.
type Instance struct {
	t    *Table
	Slot Slot
}

func (i Instance) row() *row { return &i.t.rows.values[i.Slot] }

// ID is that of its record.
func (i Instance) ID() record.ID { return i.row().id }

// Version is its record's place in the merge rule.
func (i Instance) Version() record.Version {
	r := i.row()
	return record.Version{ID: r.id, Sequence: r.sequence, SignedAt: r.signedAt, ExpiresAt: r.expiresAt()}
}

// SignedAt is in Unix milliseconds.
func (i Instance) SignedAt() int64 { return i.row().signedAt }

// AgentID is its agent's number.
func (i Instance) AgentID() AgentID { return i.row().agent }

// Agent is NAMESPACE/NAME.
func (i Instance) Agent() string { return i.t.agents.id(i.row().agent) }

// Key names it by its node and its agent. That is its record's key, unless it is private.
func (i Instance) Key() record.Key {
	p := i.Publisher()
	return record.InstanceKey(p.Node, i.Agent()[len(p.Signer.Namespace)+1:])
}

// Publisher is its node.
func (i Instance) Publisher() *Publisher { return i.t.publishers.values[i.row().publisher] }

// State is what its record says.
func (i Instance) State() peerv1.Instance_State {
	return peerv1.Instance_State(i.row().state & stateOfRecord)
}

// Draining reports whether it is down only so as to get no new calls.
func (i Instance) Draining() bool { return i.row().state&stateDraining != 0 }

// Weight is its share of calls.
func (i Instance) Weight() record.Weight { return i.row().weight }

// Lapsed reports whether its lease had ended at the last sweep.
func (i Instance) Lapsed() bool { return i.row().lease != running }

// Retired reports whether the fleet has moved on without it.
func (i Instance) Retired() bool { return i.row().lease == retired }

// Checksum is that of its record's signature; see [Checksum].
func (i Instance) Checksum() uint32 { return i.row().checksum }

// Checksum guards a signature on disk against rot. The record's id guards the rest.
func Checksum(signed *peerv1.SignedRecord) uint32 { return crc32.ChecksumIEEE(signed.GetSignature()) }

// Instance returns the instance in a slot that is in use.
func (t *Table) Instance(slot Slot) Instance { return Instance{t, slot} }

// Slots is one more than the highest slot that an instance may have.
func (t *Table) Slots() int { return len(t.rows.values) }

func hashOfRecord(id record.ID) uint32 { return uint32(maphash.Comparable(seed, id)) }

func hashOfKey(agent AgentID, node string) uint32 {
	return uint32(maphash.String(seed, node) ^ maphash.Comparable(seed, agent))
}

func (i Instance) keyHash() uint32 { return hashOfKey(i.AgentID(), i.Publisher().Node) }

// InstanceByID returns the instance with a record.
func (t *Table) InstanceByID(id record.ID) (_ Instance, ok bool) {
	for slot := range t.byID.find(hashOfRecord(id)) {
		if t.rows.values[slot].id == id {
			return Instance{t, Slot(slot)}, true
		}
	}
	return Instance{}, false
}

// InstanceByKey returns the instance whose record has a key.
func (t *Table) InstanceByKey(key record.Key) (_ Instance, ok bool) {
	if key.Kind == peerv1.Kind_KIND_SEALED {
		slot, ok := t.private.byKey[key]
		return Instance{t, slot}, ok
	}
	for i := range t.Named(key) {
		if !i.Private() {
			return i, true
		}
	}
	return Instance{}, false
}

// Named yields the instances with an [Instance.Key]. A node whose agent has turned from public to private, or back,
// has two, of which one is withdrawn.
func (t *Table) Named(key record.Key) iter.Seq[Instance] {
	return func(yield func(Instance) bool) {
		agent := t.agents.find(record.NamespaceOf(key.Node) + "/" + key.Name)
		for slot := range t.byKey.find(hashOfKey(agent, key.Node)) {
			if i := (Instance{t, Slot(slot)}); i.AgentID() == agent && i.Publisher().Node == key.Node && !yield(i) {
				return
			}
		}
	}
}

// Published returns the instance with an [Instance.Key] that is not withdrawn.
func (t *Table) Published(key record.Key) (_ Instance, ok bool) {
	for i := range t.Named(key) {
		if record.IsPublished(i.State()) {
			return i, true
		}
	}
	return Instance{}, false
}

// Instances yields every instance.
func (t *Table) Instances(yield func(Instance) bool) {
	for slot := range t.rows.values {
		if t.rows.values[slot].agent != 0 && !yield(Instance{t, Slot(slot)}) {
			return
		}
	}
}

// InstancesOf yields an agent's instances. It yields none for zero, or a free number.
func (t *Table) InstancesOf(agent AgentID) iter.Seq[Instance] {
	return func(yield func(Instance) bool) {
		if int(agent) >= len(t.agents.values) {
			return
		}
		for slot := t.agents.values[agent].first; slot != 0 && yield(Instance{t, slot}); {
			slot = t.rows.values[slot].next
		}
	}
}

// InstancesBy yields the instances of some publishers. If there are any, it reads every row.
func (t *Table) InstancesBy(chosen func(*Publisher) bool) iter.Seq[Instance] {
	return func(yield func(Instance) bool) {
		wanted, some := make([]bool, len(t.publishers.values)), false
		for number, p := range t.publishers.values {
			wanted[number] = p != nil && chosen(p)
			some = some || wanted[number]
		}
		for slot := 0; some && slot < len(t.rows.values); slot++ {
			if wanted[t.rows.values[slot].publisher] && !yield(Instance{t, Slot(slot)}) {
				return
			}
		}
	}
}

// PutInstance makes a record the winner of its key. Its card is stored only if another
// record has brought that; see [Table.StoreCard].
func (t *Table) PutInstance(r *record.Verified) Instance {
	said := r.GetInstance()
	next := row{id: r.ID, sequence: r.GetSequence(), signedAt: r.GetSignedAt(), checksum: Checksum(r.Signed), state: uint8(said.GetState()) | privateState(r)}
	next.excess, next.weight = uint16(len(r.Signed.GetRecord())/headerWeight), record.WeightOf(said.Weight)
	if said.GetDraining() && said.GetState() == peerv1.Instance_STATE_DOWN {
		next.state |= stateDraining
	}
	// Before the old row lets go of what the two may share.
	next.publisher = t.usePublisher(publisherKey{said.GetNode(), said.GetNodeName(), said.GetRegion(), said.GetLoopback(), r.ChainHash()}, r.Signer)
	if r.Published() {
		next.card = t.useCard(r)
	}

	i, held := t.InstanceByKey(r.Key)
	if held && r.Seal != nil && i.Agent() != r.Agent() {
		t.removeInstance(i) // One of the two is sealed.
		held = false
	}
	if held {
		old := i.row()
		next.agent, next.prev, next.next = old.agent, old.prev, old.next
		t.vacate(i)
		*old = next
	} else {
		next.agent = t.agents.intern(r.Agent())
		i = Instance{t, Slot(t.rows.add(next))}
		t.link(i)
		t.byKey.add(i.keyHash(), uint32(i.Slot))
	}
	if r.Seal != nil {
		t.addPrivate(i, r.Seal.Label, r.Seal.Ref)
	}
	t.indexID(i)
	t.occupy(i)
	t.changed(i)
	return i
}

func (t *Table) indexID(i Instance) {
	if t.byID.add(hashOfRecord(i.ID()), uint32(i.Slot)); !i.Retired() {
		t.IDs.Add(i.ID(), i.kind(), i.row().expiresAt())
	}
}

func (i Instance) kind() peerv1.Kind {
	if i.Private() {
		return peerv1.Kind_KIND_SEALED
	}
	if i.Publisher().Signer.Imported != nil {
		return peerv1.Kind_KIND_IMPORTED_INSTANCE
	}
	return peerv1.Kind_KIND_INSTANCE
}

// link adds a new row to its agent.
func (t *Table) link(i Instance) {
	r := i.row()
	a := &t.agents.values[r.agent]
	if r.next = a.first; r.next != 0 {
		t.rows.values[r.next].prev = i.Slot
	}
	a.first = i.Slot
	a.instances++
}

// occupy and vacate begin and end a record's use of a row.
func (t *Table) occupy(i Instance) {
	t.charge(i, 1)
	t.wakeAt(i.row().expiresAt())
}

func (t *Table) vacate(i Instance) {
	r := i.row()
	t.byID.remove(hashOfRecord(r.id), uint32(i.Slot))
	t.IDs.Remove(r.id)
	t.charge(i, -1)
	t.setLease(&r.lease, running)
	if t.releaseCard(i); i.Private() {
		t.removePrivate(i)
	}
	t.releasePublisher(r.publisher)
	t.observer.RecordRemoved(r.id, false)
}

func (t *Table) changed(i Instance) {
	t.dirtyPages[uint32(i.Slot)/pageSize] = struct{}{}
	t.observer.AgentChanged(i.AgentID())
}

func (t *Table) removeInstance(i Instance) {
	r := i.row()
	t.changed(i)
	t.byKey.remove(i.keyHash(), uint32(i.Slot))
	t.vacate(i)

	a := &t.agents.values[r.agent]
	if r.prev != 0 {
		t.rows.values[r.prev].next = r.next
	} else {
		a.first = r.next
	}
	if r.next != 0 {
		t.rows.values[r.next].prev = r.prev
	}
	if a.instances--; a.instances == 0 {
		t.agents.release(r.agent)
	}
	t.rows.remove(uint32(i.Slot))
}
