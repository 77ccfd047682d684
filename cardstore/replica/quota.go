package replica

import (
	"cmp"
	"slices"
	"strings"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// The quota guards against a flood, and decides only which cards are stored. A record
// whose card does not fit still replaces the one before it, so a card that is known to
// be superseded is never served.
//
// Which cards fit follows from the records and from who is in contact, never from the
// order of arrival: those of nodes in contact first, and then the longest published.
// Headers and records of other kinds have allowances of their own, so a
// full namespace can still withdraw, and its nodes can still join.

const (
	// cardOverhead is what a stored card weighs beyond its bytes.
	cardOverhead = 512
	// A header is a record beyond the one that comes with each stored card: a withdrawal, a
	// replica that shares a card, or one whose card is not stored. A namespace may hold one
	// for each headerWeight of its quota. Any record counts as one more for each
	// headerWeight of its own size, which unknown fields can raise.
	headerWeight = 1024
	minHeaders   = 4096
	// Its other records may take as much as its quota, by residentWeight.
	minResidentAllowance = 16 << 20
)

// residentWeight is about what a record that is kept whole costs in memory. The floor
// lets one be renewed, or gain a link, when the allowance is spent.
func residentWeight(r *record.Unverified) int64 {
	return max(2*int64(len(r.Signed.GetRecord())), 2048)
}

// chainWeight is about what a credential's certificates cost in memory.
func chainWeight(identity *signing.Identity) int64 { return max(2*int64(len(identity.Chain())), 2048) }

// usage is what one namespace holds, or all of one partner's.
type usage struct {
	cards, residents, brief, chains int64
	// unstored counts the instances that name a card which is not stored, and wanted the
	// cards that are wanted.
	headers, unstored, wanted int
	// inherited is what cards took when they were loaded. A lower quota deletes nothing.
	inherited int64
}

// usageOf adds a namespace that is new, so it is not for readers.
func (t *Table) usageOf(namespace string) *usage {
	account := record.AccountOf(namespace)
	if t.usage[account] == nil {
		t.usage[account] = new(usage)
	}
	return t.usage[account]
}

// of returns the sum that a record which is kept whole counts in.
func (u *usage) of(r *record.Unverified) *int64 {
	if r.Brief() {
		return &u.brief
	}
	return &u.residents
}

func (u *usage) count(holding Holding, c *card, sign int) {
	switch holding {
	case Stored:
		u.cards, u.headers = u.cards+int64(sign)*c.weight(), u.headers-sign
	case Wanted:
		u.wanted += sign
	}
}

// charge adds a row to its namespace's usage, or takes it out.
func (t *Table) charge(i Instance, sign int) {
	u := i.Publisher().usage
	if u.headers += sign * (1 + int(i.row().excess)); i.CardID() != 0 && !i.Stored() {
		u.unstored += sign
	}
}

func (t *Table) limit(u *usage) int64 { return max(t.quota, u.inherited) }

// Inherit lets each namespace keep what it holds now, whatever the quota.
func (t *Table) Inherit() {
	for _, u := range t.usage {
		u.inherited = u.cards
	}
}

// RefuseCard is the refusal of a card that does not fit.
func (t *Table) RefuseCard(namespace string) error {
	if partner := record.PartnerOf(namespace); partner != "" {
		return record.Refuse(record.OverQuota, "partner %s would hold more than its quota of %d bytes\n"+
			"  have it export less, or raise --namespace-quota on every node", partner, t.quota)
	}
	return record.Refuse(record.OverQuota, "namespace %s would hold more than its quota of %d bytes\n"+
		"  withdraw some of its agents, or raise --namespace-quota on every node", namespace, t.quota)
}

func (t *Table) checkAllowance(r *record.Unverified) error {
	if r.GetInstance() != nil {
		if _, held := t.InstanceByKey(r.Key); held || t.floors.admits(r) {
			return nil
		}
		return t.RefuseCard(r.Namespace())
	}
	u := t.usage[record.AccountOf(r.Namespace())]
	if r.Key.Kind == peerv1.Kind_KIND_IMPORTED_REVOCATION {
		return t.CheckSuspended(r.Imported.Partner)
	}
	if u == nil || r.FleetWide() {
		return nil
	}
	growth := residentWeight(r)
	if held := t.Resident(r.Key); held != nil {
		growth -= residentWeight(&held.Unverified)
	}
	if allowance := max(t.quota, minResidentAllowance); growth > 0 && *u.of(r)+growth > allowance {
		return record.Refuse(record.OverQuota, "the nodes of namespace %s would take more than %d bytes\n"+
			"  raise --namespace-quota on every node", r.Namespace(), allowance)
	}
	return nil
}

// growth is how much heavier a record with its card would make its namespace.
func (t *Table) growth(r *record.Unverified) (growth int64) {
	if r.Published() {
		if t.HoldingFor(r) != Stored {
			growth = cardOverhead + int64(r.GetInstance().GetBodySize())
		}
	}
	if held, ok := t.InstanceByKey(r.Key); ok && held.Stored() {
		if c := held.card(); c.users == 1 && (!r.Published() || c.body != r.BodyHash()) {
			growth -= c.weight()
		}
	}
	return growth
}

// WantsCard reports whether the card of a published record is worth fetching: it is
// wanted already, or it fits as things are.
func (t *Table) WantsCard(r *record.Unverified) bool {
	if t.HoldingFor(r) != OverQuota {
		return true
	}
	u := cmp.Or(t.usage[record.AccountOf(r.Namespace())], new(usage))
	return u.cards+t.growth(r) <= t.limit(u)
}

// Fits reports whether records of one namespace can all be stored at the cost of no
// card but those of nodes out of contact.
func (t *Table) Fits(records []*record.Verified, inContact func(node string) bool) bool {
	var growth int64
	for _, r := range records {
		growth += t.growth(&r.Unverified)
	}
	if growth <= 0 {
		return true
	}
	u := cmp.Or(t.usage[records[0].Namespace()], new(usage))
	used := u.cards
	if used+growth > t.limit(u) {
		for _, c := range t.ranked(u, inContact) {
			if c.lost && c.Stored() && c.Publisher().Node != records[0].Key.Node {
				used -= c.weight()
			}
		}
	}
	return used+growth <= t.limit(u)
}

// A ranked is a card, by the instance of it that has the best claim to room.
type ranked struct {
	Instance
	lost bool
}

func (r ranked) weight() int64 { return r.card().weight() }

func (c *card) weight() int64 { return int64(c.size) + cardOverhead }

// ranked lists a namespace's cards, those to keep first. The high half of a sequence
// number starts at the second of an agent's first publishing, and no renewal moves it.
func (t *Table) ranked(u *usage, inContact func(node string) bool) (cards []ranked) {
	for i := range t.InstancesBy(func(p *Publisher) bool { return p.usage == u }) {
		if i.CardID() != 0 {
			cards = append(cards, ranked{i, i.Lapsed() || !inContact(i.Publisher().Node)})
		}
	}
	slices.SortFunc(cards, func(a, b ranked) int {
		ageA, ageB := a.row().sequence>>32, b.row().sequence>>32
		switch {
		case a.lost != b.lost && b.lost:
			return -1
		case a.lost != b.lost:
			return 1
		case ageA != ageB && a.lost:
			return cmp.Compare(ageB, ageA) // Of dead nodes, the last is the likeliest to return.
		case ageA != ageB:
			return cmp.Compare(ageA, ageB)
		}
		return cmp.Or(strings.Compare(a.Agent(), b.Agent()), strings.Compare(a.Publisher().Node, b.Publisher().Node))
	})
	seen := make([]bool, len(t.cards.values))
	return slices.DeleteFunc(cards, func(c ranked) bool {
		again := seen[c.CardID()]
		seen[c.CardID()] = true
		return again
	})
}

// A Step is one change to the table. Steps are planned together, while nothing else
// changes it, and then taken in order. Readers go on during planning, so that writes nothing
// that they read.
type Step func()

// Rebalance plans what brings each namespace back within its bounds, and has the cards
// that now fit wanted. A stored card goes only once another needs its room.
func (t *Table) Rebalance(inContact func(node string) bool) (steps []Step) {
	for _, u := range t.usage {
		if cards := u.cards; cards < u.inherited {
			steps = append(steps, func() { u.inherited = cards })
		}
		if u.unstored > 0 || u.cards > t.limit(u) {
			steps = append(steps, t.planCards(u, inContact)...)
		}
		if allowance := max(minHeaders, int(t.quota/headerWeight)); u.headers > allowance {
			steps = append(steps, t.planHeaders(u, u.headers-allowance*7/8, inContact)...)
		}
	}
	return steps
}

func (t *Table) planCards(u *usage, inContact func(node string) bool) (steps []Step) {
	hold := func(c ranked, holding Holding) {
		if c.Holding() != holding {
			steps = append(steps, func() { t.hold(c.Instance, holding) })
		}
	}
	var surplus []ranked
	limit := max(t.quota, min(u.inherited, u.cards)) // as Rebalance is about to leave it
	room := limit
	for _, c := range t.ranked(u, inContact) {
		switch fits := c.weight() <= room; {
		case fits:
			room -= c.weight()
			hold(c, max(Wanted, c.Holding()))
		case c.Stored():
			surplus = append(surplus, c)
		default:
			hold(c, OverQuota)
		}
	}
	for used := u.cards; used > limit; surplus = surplus[:len(surplus)-1] {
		last := surplus[len(surplus)-1]
		used -= last.weight()
		hold(last, OverQuota)
	}
	return steps
}

// headers is how many fewer headers its namespace would hold without the instance.
func (i Instance) headers() int {
	if i.Stored() && i.card().users == 1 {
		return int(i.row().excess)
	}
	return 1 + int(i.row().excess)
}

// planHeaders drops the oldest headers, and those that lookups return as up last.
func (t *Table) planHeaders(u *usage, count int, inContact func(node string) bool) (steps []Step) {
	var spare, live []Instance
	for i := range t.InstancesBy(func(p *Publisher) bool { return p.usage == u }) {
		switch {
		case i.headers() == 0:
		case i.Stored() && inContact(i.Publisher().Node):
			live = append(live, i)
		default:
			spare = append(spare, i)
		}
	}
	for _, headers := range [][]Instance{spare, live} {
		slices.SortFunc(headers, func(a, b Instance) int { return cmp.Compare(a.SignedAt(), b.SignedAt()) })
	}
	for _, i := range append(spare, live...) {
		if count <= 0 {
			break
		}
		count -= i.headers()
		steps = append(steps, func() {
			t.floors.raise(floorKey(i.Publisher().Node), i.SignedAt())
			t.removeInstance(i)
		})
	}
	return steps
}

// Unstored lists the instances whose cards are not stored, of one holding.
func (t *Table) Unstored(holding Holding) (instances []Instance) {
	some := func(p *Publisher) bool { return p.usage.unstored > 0 && (holding != Wanted || p.usage.wanted > 0) }
	for i := range t.InstancesBy(some) {
		if i.CardID() != 0 && i.Holding() == holding {
			instances = append(instances, i)
		}
	}
	return instances
}

// Overfull lists the namespaces that hold more than the quota, as after it was lowered.
func (t *Table) Overfull() (namespaces []string) {
	for namespace, u := range t.usage {
		if u.cards > t.quota {
			namespaces = append(namespaces, namespace)
		}
	}
	slices.Sort(namespaces)
	return namespaces
}
