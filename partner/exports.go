package partner

import (
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// exports decides what one partner may be sent. Nothing else does, and it does no I/O.
type exports struct {
	// list is the root's record of the partner.
	list *record.Verified
	// instances are those that the list covers.
	instances map[record.Key]exported
	// callers are namespaces of this fleet whose credentials the partner has met on a link. Whoever has
	// stolen one could link too, so their revocations cross.
	callers map[string]bool
}

type exported struct {
	cardstore.PublicInstance
	// isKnown is set once the partner has been offered a card of this key, or has shown that it holds one.
	isKnown bool
}

// isOffered passes a withdrawal only if the partner knows the agent, since it would tell the name.
func (i exported) isOffered() bool { return i.Published && !i.Hidden || !i.Published && i.isKnown }

func newExported(i cardstore.PublicInstance, before exported) exported {
	return exported{i, before.isKnown || i.Published && !i.Hidden}
}

// reset takes a list, and all the instances that it covers.
func (e *exports) reset(list *record.Verified, instances []cardstore.PublicInstance) {
	before := e.instances
	e.list, e.instances = list, make(map[record.Key]exported, len(instances))
	for _, i := range instances {
		e.instances[i.Key] = newExported(i, before[i.Key])
	}
}

// note takes the latest record of an instance, and reports whether it may be sent.
func (e *exports) note(i cardstore.PublicInstance) bool {
	if !covers(e.list.Partner, i.Key) {
		return false
	}
	e.instances[i.Key] = newExported(i, e.instances[i.Key])
	return e.instances[i.Key].isOffered()
}

// noteDoubts takes the partner's doubts, and returns the withdrawals that answer them.
func (e *exports) noteDoubts(doubts []uint64) (withdrawals []queuedRecord) {
	doubted := setOf(doubts)
	for key, i := range e.instances {
		if !doubted[doubtOf(key)] {
			continue
		}
		if e.instances[key] = (exported{i.PublicInstance, true}); !i.Published {
			withdrawals = append(withdrawals, queuedRecord{id: i.ID})
		}
	}
	return withdrawals
}

// covers goes by the kind of the key, which neither a private instance nor an import has.
func covers(p *record.Partner, key record.Key) bool {
	return key.Kind == peerv1.Kind_KIND_INSTANCE && p.Exports.Covers(agentOf(key))
}

func agentOf(key record.Key) string { return record.NamespaceOf(key.Node) + "/" + key.Name }

// allowsRule reports whether a record that is no instance may be sent.
func (e *exports) allowsRule(r *record.Verified) bool {
	switch r.Key.Kind {
	case peerv1.Kind_KIND_PARTNER:
		return r.ID == e.list.ID
	case peerv1.Kind_KIND_ROOT:
		return true
	case peerv1.Kind_KIND_REVOCATION:
		namespace := r.GetRevocation().GetNamespace()
		return namespace == "" || e.list.Partner.Exports.From(namespace) || e.callers[namespace]
	default:
		return false
	}
}

// noteCaller reports whether the namespace is new.
func (e *exports) noteCaller(namespace string) bool {
	if e.callers[namespace] || len(e.callers) >= maxCallers {
		return false
	}
	if e.callers == nil {
		e.callers = make(map[string]bool)
	}
	e.callers[namespace] = true
	return true
}

// offered lists those of rules that may be sent, and then the instances.
func (e *exports) offered(rules []*record.Verified) (ids []record.ID) {
	for _, r := range rules {
		if e.allowsRule(r) {
			ids = append(ids, r.ID)
		}
	}
	for _, i := range e.instances {
		if i.isOffered() {
			ids = append(ids, i.ID)
		}
	}
	return ids
}

// publishers lists the nodes of the cards that are offered, in order, and the fingerprints of each one's instances
// that are not. The partner may hold an earlier record of those, which it must not take for up.
func (e *exports) publishers() (nodes []string, withheld map[string][]uint64) {
	publishes, withheld := make(map[string]bool), make(map[string][]uint64)
	for key, i := range e.instances {
		if !i.isOffered() {
			withheld[key.Node] = append(withheld[key.Node], fingerprintOf(key))
		} else if i.Published {
			publishes[key.Node] = true
		}
	}
	return slices.Sorted(maps.Keys(publishes)), withheld
}
