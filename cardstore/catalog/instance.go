package catalog

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/audience"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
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

	statuses = 3
)

func (s Status) String() string { return [...]string{"up", "stale", "down"}[s] }

// ParseStatus reads a status by its name.
func ParseStatus(name string) (Status, error) {
	for status := range Status(statuses) {
		if strings.EqualFold(name, status.String()) {
			return status, nil
		}
	}
	return 0, fault.Errorf(fault.ErrInvalid, "%.80q is not a status: use up, stale or down", name)
}

// An Exclusion is what keeps an instance out of lookups. Lower is more visible.
type Exclusion uint8

const (
	// Eligible marks an instance that lookups consider.
	Eligible Exclusion = iota
	// PassedOver marks an instance out of contact whose region has had one in contact
	// since, so that a dead pod never undoes a rollback.
	PassedOver
	// Hidden marks an instance that the policy hides.
	Hidden
	// ForeignLoopback marks an instance whose only endpoints are on another's loopback.
	ForeignLoopback
	// nodeLeft marks an instance whose node has left. It counts as withdrawn, and is listed
	// only to keep its document for that node's return.
	nodeLeft
)

// An Instance is one agent as one node publishes it, at one moment.
type Instance struct {
	// Agent is NAMESPACE/NAME.
	Agent string
	*replica.Publisher
	Version string
	replica.Summary

	Status    Status
	Exclusion Exclusion
	Weight    record.Weight
	// Share is the part of this node's new calls that it gets. Only [Catalog.Instances] sets it.
	Share float64
	// Key names its audience and the key that sealed it, if it is private.
	Key audience.Ref
	// Draining is set if it is down only so as to get no new calls.
	Draining bool
	// InContact is set while its node vouches for it, and Lapsed once its lease has ended.
	InContact, Lapsed bool
	// Forgotten is set if its node is hidden as dead. It is then passed over, and not counted.
	Forgotten bool
	// Far is set if it is in another region, and Local if its loopback is this node's.
	Far, Local bool
	// LastContact is set when the status is Stale.
	LastContact time.Time
	// HiddenBy is the rule of the policy that hides it, if any.
	HiddenBy string

	// Record is the signed record that it was worked out from, and the others name its card.
	Record record.ID
	CardID replica.CardID
	Body   record.Hash
}

// Reaches reports whether a caller beside this node can use one of its interfaces.
func (i *Instance) Reaches(face *agentcard.Interface) bool { return i.Local || !face.Loopback }

func (c *Catalog) instance(slot replica.Slot) Instance {
	i, l := c.table.Instance(slot), &c.listings[slot]
	instance := Instance{
		Agent: i.Agent(), Publisher: i.Publisher(), Version: c.version(l.doc), Summary: *i.Summary(),
		Status: l.status, Exclusion: l.exclusion, Weight: i.Weight(), Key: i.KeyRef(), Draining: i.Draining(), InContact: l.inContact, Lapsed: i.Lapsed(), Forgotten: l.forgotten,
		Far: l.far, Local: c.isLocal(i.Publisher()), Record: i.ID(), CardID: i.CardID(), Body: i.Body(),
	}
	if l.status == Stale {
		instance.LastContact = time.UnixMilli(l.lastContact)
	}
	if l.exclusion >= Hidden {
		instance.HiddenBy = c.rules().hiddenBy(i, l.doc)
	}
	return instance
}

// Instances returns all of an agent's instances in order of preference, even those that
// no lookup would return.
func (c *Catalog) Instances(id string) []Instance {
	e := c.entry(id)
	instances := make([]Instance, 0, e.instances)
	for slot := range c.listed(e) {
		instances = append(instances, c.instance(slot))
	}
	setShares(instances[:c.bestTier(e)])
	return instances
}

// Documents returns one instance for each document of an agent that is in use, and the profile of the
// one that it left with, or zero.
func (c *Catalog) Documents(id string) (instances []Instance, departed uint64) {
	seen := make(map[uint64]bool)
	for i := range c.table.InstancesOf(c.table.Agent(id)) {
		if i.Readable() && !seen[i.Summary().Profile] {
			instances, seen[i.Summary().Profile] = append(instances, c.instance(i.Slot)), true
		}
	}
	if d := c.departures.of(id); d != nil {
		departed = d.Profile
	}
	return instances, departed
}

// Lists reports whether an instance is among [Catalog.Instances]: its card is stored, and its
// node has not left.
func (c *Catalog) Lists(i replica.Instance) bool {
	return i.Readable() && c.listings[i.Slot].exclusion != nodeLeft
}

// Best returns an agent's best eligible instance, whatever its status.
func (c *Catalog) Best(id string) (_ Hit, ok bool) {
	if e := c.entry(id); e.eligible > 0 {
		return c.hit(e.first), true
	}
	return Hit{}, false
}

// Hides reports whether lookups skip an instance for its card, whatever its node's contact.
func (c *Catalog) Hides(i replica.Instance) bool {
	return !i.Readable() || c.listings[i.Slot].exclusion >= Hidden
}

// At returns an instance that has a stored card, whether or not it is eligible.
func (c *Catalog) At(i replica.Instance) Hit { return c.hit(i.Slot) }

// WithCardNamed returns an instance, not hidden, whose card's Ref or Hash starts as name does.
func (c *Catalog) WithCardNamed(id, name string) (_ Hit, found bool) {
	sum, err := hex.DecodeString(name)
	if err != nil || len(sum) != nameSize {
		return Hit{}, false
	}
	for slot, l := range c.listed(c.entry(id)) {
		i := c.table.Instance(slot)
		if body := i.Body(); l.exclusion < Hidden && (i.Summary().Ref == binary.BigEndian.Uint64(sum) || bytes.HasPrefix(body[:], sum)) {
			return c.hit(slot), true
		}
	}
	return Hit{}, false
}

func (c *Catalog) entry(id string) entry {
	if agent := c.table.Agent(id); agent != 0 {
		return c.entries[agent]
	}
	return entry{}
}

// DriftPairs lists pairs of an agent's up instances that share a version, and whose cards
// may differ in more than their hosts.
func (c *Catalog) DriftPairs(id string) (pairs [][2]Instance) {
	for one, other := range c.driftPairs(c.entry(id)) {
		pairs = append(pairs, [2]Instance{c.instance(one), c.instance(other)})
	}
	return pairs
}

// NameClash returns two eligible instances of an agent whose names give one id and are
// not the same name, as "C++ Helper" and "C# Helper" are not.
func (c *Catalog) NameClash(id string) (pair [2]Instance, clash bool) {
	e := c.entry(id)
	if other := c.otherName(e); other != 0 {
		return [2]Instance{c.instance(e.first), c.instance(other)}, true
	}
	return pair, false
}
