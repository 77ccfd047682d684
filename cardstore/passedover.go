package cardstore

import (
	"maps"
	"slices"
	"time"
)

// An instance that is out of contact while its region has another in contact is
// passed over, and stays so until its node returns. Otherwise the dead pods of a
// release that was rolled back would be served again whenever the live ones stop.
//
// Each node remembers what it has seen. For one that joins later, a withdrawal
// lists the nodes that its instance was passing over.

// passOver remembers that an instance is passed over as of now.
func (s *Store) passOver(record *Record, now time.Time) {
	if !s.isPassedOver(record) {
		s.presence.passedOver[record.Key] = max(now.UnixMilli(), s.lastHeard(record))
		s.dirty.presence = true
	}
}

// isPassedOver reports whether an instance was passed over after it was last heard of.
func (s *Store) isPassedOver(record *Record) bool {
	at, ok := s.presence.passedOver[record.Key]
	return ok && at >= s.lastHeard(record)
}

// lastHeard is the last sign of life of a record's node, in Unix milliseconds.
func (s *Store) lastHeard(record *Record) int64 {
	last := max(record.GetSignedAt(), s.presence.lastContact[record.Key.Node])
	if node := s.table.get(NodeKey(record.Key.Node)); node != nil {
		last = max(last, node.GetSignedAt())
	}
	return last
}

// adoptPassedOver takes a withdrawal's word on the instances that were passed over.
func (s *Store) adoptPassedOver(withdrawal *Record) {
	nodes := withdrawal.GetInstance().GetPassedOver()
	for _, node := range nodes[:min(len(nodes), maxPassedOver)] {
		if !IsNodeID(node) || NamespaceOf(node) != withdrawal.Namespace() || s.presence.inContact(node) {
			continue
		}
		key := InstanceKey(node, withdrawal.Key.Name)
		s.presence.passedOver[key] = max(s.presence.passedOver[key], withdrawal.GetSignedAt())
		s.touched[withdrawal.Agent()] = struct{}{}
	}
}

// PassedOver lists the nodes whose instances of an agent are passed over in this
// node's region, for a withdrawal to name.
func (s *Store) PassedOver(id string) (nodes []string) {
	for _, instance := range s.Instances(id) {
		if instance.shade == passedOver && !instance.far && len(nodes) < maxPassedOver {
			nodes = append(nodes, instance.Node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// prunePassedOver forgets instances that are gone. One that a withdrawal named has
// a lease in which to arrive.
func (p *presence) prunePassedOver(t *table, now time.Time) {
	maps.DeleteFunc(p.passedOver, func(key Key, at int64) bool {
		held := t.get(key)
		return (held == nil || !held.Published()) && now.Sub(time.UnixMilli(at)) > Lease
	})
}
