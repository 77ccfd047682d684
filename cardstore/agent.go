package cardstore

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Status says how far an instance can be relied on. Lower is better.
type Status uint8

const (
	// Up means that its node is in contact and reports no failure.
	Up Status = iota
	// Stale means that its node is out of contact, and this is the last known card.
	Stale
	// Down means that its node last reported that the agent fails its check.
	Down
)

func (s Status) String() string { return [...]string{"up", "stale", "down"}[s] }

// ParseStatus reads a status by its name.
func ParseStatus(name string) (Status, error) {
	for status := Up; status <= Down; status++ {
		if strings.EqualFold(name, status.String()) {
			return status, nil
		}
	}
	return 0, Errorf(ErrInvalid, "%.80q is not a status: use up, stale or down", name)
}

// An Instance is one agent as one node publishes it, at one moment. It never
// changes.
type Instance struct {
	// Agent is NAMESPACE/NAME.
	Agent string
	// Node is the publisher's id, and NodeName its label.
	Node, NodeName, Region string
	Status                 Status
	// InContact is set while its node vouches for it.
	InContact bool
	// LastContact is set when the status is Stale.
	LastContact time.Time
	Card        *Card
	// HiddenBy is the rule of the policy that hides it, if any.
	HiddenBy string

	record *Record
	far    bool // in another region
	local  bool // its loopback is ours
	lapsed bool // its lease has ended
	shade  shade
}

// A shade is what keeps an instance out of lookups. Lower is more visible.
type shade uint8

const (
	unshaded shade = iota
	// passedOver marks an instance out of contact whose region has had one in contact
	// since, so that a dead pod never undoes a rollback.
	passedOver
	// hidden marks an instance that the policy hides.
	hidden
	// elsewhere marks an instance whose only endpoints are on another's loopback.
	elsewhere
)

// Record is the signed record that the instance was worked out from.
func (i *Instance) Record() *Record { return i.record }

// reaches reports whether a caller beside this node can use the interface.
func (i *Instance) reaches(face *agentcard.Interface) bool { return i.local || !face.Loopback }

// endpoint is the first interface that a caller beside this node can use, or nil.
func (i *Instance) endpoint() *agentcard.Interface {
	for n := range i.Card.Facts.Interfaces {
		if face := &i.Card.Facts.Interfaces[n]; i.reaches(face) {
			return face
		}
	}
	return nil
}

// An agent is all that lookups need of one agent at one moment. It never changes.
type agent struct {
	id string
	// instances are in order of preference, and eligible are those at its head
	// that no shade covers.
	instances, eligible []*Instance
}

// view works out an agent from its records, and remembers the instances that it
// passes over. It is nil when there are no records.
func (s *Store) view(id string, now time.Time) *agent {
	a := &agent{id: id}
	var heard []string // regions with an instance in contact
	for _, record := range s.table.byAgent[id] {
		if s.leases.isRetired(record) {
			continue
		}
		instance := s.instance(id, record, now)
		if instance.InContact && instance.shade != elsewhere && !slices.Contains(heard, instance.Region) {
			heard = append(heard, instance.Region)
		}
		a.instances = append(a.instances, instance)
	}
	if len(a.instances) == 0 {
		return nil
	}

	eligible := 0
	for _, instance := range a.instances {
		if !instance.InContact && slices.Contains(heard, instance.Region) {
			s.passOver(instance.record, now)
		}
		if !instance.InContact && s.isPassedOver(instance.record) {
			instance.shade = max(instance.shade, passedOver)
		}
		if instance.shade == unshaded {
			eligible++
		}
	}
	slices.SortFunc(a.instances, preference)
	a.eligible = a.instances[:eligible]
	return a
}

func (s *Store) instance(agent string, record *Record, now time.Time) *Instance {
	said := record.GetInstance()
	instance := &Instance{
		Agent: agent, Node: said.GetNode(), NodeName: said.GetNodeName(), Region: said.GetRegion(), Card: record.Card,
		record: record, far: said.GetRegion() != s.region, local: said.GetLoopback() == s.loopback, lapsed: record.expired(now),
	}
	instance.InContact = !instance.lapsed && s.presence.inContact(said.GetNode())
	switch {
	case said.GetState() == peerv1.Instance_STATE_DOWN || s.failing[record.Key]:
		instance.Status = Down
	case !instance.InContact:
		instance.Status, instance.LastContact = Stale, s.presence.lastSeen(record)
	}
	if instance.HiddenBy = s.policy.hides(record); instance.HiddenBy != "" {
		instance.shade = hidden
	}
	if instance.endpoint() == nil {
		instance.shade = elsewhere
	}
	return instance
}

// preference orders an agent's instances, the best first.
func preference(a, b *Instance) int {
	return cmp.Or(
		cmp.Compare(a.shade, b.shade),
		cmp.Compare(a.Status, b.Status),
		falseFirst(!a.InContact, !b.InContact),
		falseFirst(a.far, b.far),
		newerFirst(a.Card, b.Card),
		// Of two stale instances, the one heard last is more likely alive.
		b.LastContact.Compare(a.LastContact),
		cmp.Compare(a.Node, b.Node),
	)
}

func newerFirst(a, b *Card) int {
	if a.version == nil || b.version == nil {
		return falseFirst(a.version == nil, b.version == nil)
	}
	return b.version.Compare(a.version)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

// SetFailing has lookups here call these instances down, whatever their records say.
// It is for a node that cannot sign. The store keeps the set.
func (s *Store) SetFailing(failing map[Key]bool) {
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if maps.Equal(s.failing, failing) {
		return
	}
	for _, keys := range []map[Key]bool{s.failing, failing} {
		for key := range keys {
			if record := s.table.get(key); record != nil {
				s.touch(record)
			}
		}
	}
	s.failing = failing
	s.refresh(now)
}

// refresh brings the index, and through it the watches, up to the table.
func (s *Store) refresh(now time.Time) {
	if len(s.touched) == 0 {
		return
	}
	for id := range s.touched {
		before, after := s.index.get(id), s.view(id, now)
		s.index.replace(id, after)
		s.drift.note(id, after)
		s.noteNameClash(id, after)
		s.feed.append(before, after)
	}
	// A new map, because a cleared one stays as slow to walk as it was large.
	s.touched = make(map[string]struct{})
	s.feed.wake(len(s.index.slots))
}
