package replica

import (
	"iter"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/record"
)

// A private instance has one row, like any other, so every node merges and weighs it alike. The row is under its
// agent on a node that has unsealed it, and elsewhere under its label.

// These are bits of a row's state.
const (
	statePrivate   = 1 << 6
	stateSealed    = 1 << 5
	stateAwaitsKey = 1 << 4
)

// privateRows is what the rows of private instances have beside.
type privateRows struct {
	bySlot map[Slot]privateRow
	byKey  map[record.Key]Slot
	uses   map[audience.Ref]*keyUse
}

type privateRow struct {
	label uint64
	use   *keyUse
}

// A keyUse counts the rows that are sealed with one key.
type keyUse struct {
	audience.Ref
	rows int
	// awaiting is by the namespace that published them.
	awaiting map[string]int
}

func newPrivateRows() privateRows {
	return privateRows{make(map[Slot]privateRow), make(map[record.Key]Slot), make(map[audience.Ref]*keyUse)}
}

func privateState(r *record.Verified) uint8 {
	return flagIf(r.Seal != nil, statePrivate) | flagIf(r.IsSealed(), stateSealed|stateAwaitsKey)
}

func (t *Table) addPrivate(i Instance, label uint64, key audience.Ref) {
	use := t.private.uses[key]
	if use == nil {
		use = &keyUse{Ref: key, awaiting: make(map[string]int)}
		t.private.uses[key] = use
	}
	if use.rows++; i.AwaitsKey() {
		use.awaiting[i.Publisher().Signer.Namespace]++
	}
	t.private.bySlot[i.Slot], t.private.byKey[record.SealedKey(i.Publisher().Node, label)] = privateRow{label, use}, i.Slot
}

func (t *Table) removePrivate(i Instance) {
	t.StopAwaitingKey(i)
	row := t.private.bySlot[i.Slot]
	if row.use.rows--; row.use.rows == 0 {
		delete(t.private.uses, row.use.Ref)
	}
	delete(t.private.bySlot, i.Slot)
	delete(t.private.byKey, record.SealedKey(i.Publisher().Node, row.label))
}

// StopAwaitingKey notes that no key would unseal an instance.
func (t *Table) StopAwaitingKey(i Instance) {
	if i.AwaitsKey() {
		i.row().state &^= stateAwaitsKey
		awaiting, namespace := t.private.bySlot[i.Slot].use.awaiting, i.Publisher().Signer.Namespace
		if awaiting[namespace]--; awaiting[namespace] == 0 {
			delete(awaiting, namespace)
		}
	}
}

// Private reports whether the instance has an audience.
func (i Instance) Private() bool { return i.row().state&statePrivate != 0 }

// Sealed reports whether it is private, and this node has not read it.
func (i Instance) Sealed() bool { return i.row().state&stateSealed != 0 }

// AwaitsKey reports whether it is sealed, and its key has yet to be tried.
func (i Instance) AwaitsKey() bool { return i.row().state&stateAwaitsKey != 0 }

// Readable reports whether its card is stored, and not sealed.
func (i Instance) Readable() bool { return i.Stored() && !i.Sealed() }

// KeyRef names the key of a private instance, and is zero for a public one.
func (i Instance) KeyRef() audience.Ref {
	if !i.Private() {
		return audience.Ref{}
	}
	return i.t.private.bySlot[i.Slot].use.Ref
}

// RecordKey is the key of the instance's record, which is the same on every node.
func (i Instance) RecordKey() record.Key {
	if !i.Private() {
		return i.Key()
	}
	return record.SealedKey(i.Publisher().Node, i.t.private.bySlot[i.Slot].label)
}

// UsesKey reports whether some instance is sealed with a key.
func (t *Table) UsesKey(key audience.Ref) bool { return t.private.uses[key] != nil }

// AwaitedKeys lists, in no order, the keys that some instance awaits, by its namespace.
func (t *Table) AwaitedKeys() map[string][]audience.Ref {
	keys := make(map[string][]audience.Ref)
	for key, use := range t.private.uses {
		for namespace := range use.awaiting {
			keys[namespace] = append(keys[namespace], key)
		}
	}
	return keys
}

// Awaiting yields the instances that await one of some keys.
func (t *Table) Awaiting(keys map[audience.Ref]bool) iter.Seq[Instance] {
	return func(yield func(Instance) bool) {
		for slot, row := range t.private.bySlot {
			if i := (Instance{t, slot}); i.AwaitsKey() && keys[row.use.Ref] && !yield(i) {
				return
			}
		}
	}
}

// PrivateInstances yields them in no order.
func (t *Table) PrivateInstances(yield func(Instance) bool) {
	for slot := range t.private.bySlot {
		if !yield(Instance{t, slot}) {
			return
		}
	}
}
