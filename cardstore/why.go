package cardstore

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing"
)

// A Verdict says in one word why a lookup does or does not return an agent.
type Verdict string

// The verdicts. Only the first is given to an agent that [Store.Find] returns.
const (
	VerdictReturned  Verdict = "returned"
	VerdictUnknown   Verdict = "unknown"
	VerdictRefused   Verdict = "refused"
	VerdictWithdrawn Verdict = "withdrawn"
	VerdictRevoked   Verdict = "revoked"
	VerdictHidden    Verdict = "hidden"
	VerdictDown      Verdict = "down"
	VerdictFiltered  Verdict = "filtered"
)

// An Explanation is a verdict and its grounds.
type Explanation struct {
	// Agent is NAMESPACE/NAME, or empty if the question named no namespace.
	Agent   string
	Verdict Verdict
	// Sentences are for people, the verdict first. They quote a card's text.
	Sentences []string
}

func (e *Explanation) say(format string, args ...any) {
	e.Sentences = append(e.Sentences, fmt.Sprintf(format, args...))
}

// A dossier is all that the store holds on one agent, at one moment.
type dossier struct {
	id    string
	now   time.Time
	fleet *signing.Fleet
	// agent is nil if it has no instance.
	agent *agent
	// ended are its withdrawals and retired instances, the latest first.
	ended    []*Record
	purge    *purge
	refusals []refused
	// revocation is the latest that may concern its namespace.
	revocation *Record
	// peers are the names of the nodes that brought its records, by id.
	peers map[string]string
}

// Why explains why [Store.Find] does or does not return an agent for a query.
// A name with no namespace is unknown, and gets the agents that it may mean.
func (s *Store) Why(id string, q Query) (Explanation, error) {
	f, err := compile(q)
	if err != nil {
		return Explanation{}, err
	}
	namespace, name, err := ParseAgent(id)
	if err != nil {
		name = agentcard.NameOf(id)
	}
	switch {
	case name == "":
		return Explanation{}, err
	case len(name) > agentcard.MaxNameSize:
		return Explanation{}, Errorf(ErrInvalid, "%.80q does not name an agent: a name has at most %d bytes", id, agentcard.MaxNameSize)
	case namespace == "":
		return s.whyUnqualified(id), nil
	}

	d := s.dossier(namespace, name)
	e := Explanation{Agent: d.id}
	if d.agent != nil {
		e.present(d, f)
	} else {
		e.absent(d)
	}
	if e.Verdict == VerdictUnknown {
		e.suggest(s.nearNames(namespace, name))
	}
	if e.Verdict != VerdictReturned || slices.ContainsFunc(d.agent.eligible, func(i *Instance) bool { return !i.InContact }) {
		for _, outage := range s.Outages() {
			e.say("News may be missing, since %s.", outage)
		}
	}
	return e, nil
}

// whyUnqualified answers for a card's name, which may hold a slash, or for an id
// whose namespace is misspelled.
func (s *Store) whyUnqualified(asked string) Explanation {
	e := Explanation{Verdict: VerdictUnknown}
	e.say("%.200q is not an agent's id, which is NAMESPACE/NAME.", asked)
	e.suggest(s.nearNames("", agentcard.NameOf(asked), agentcard.NameOf(asked[strings.Index(asked, "/")+1:])))
	return e
}

func (s *Store) dossier(namespace, name string) *dossier {
	id, now := namespace+"/"+name, s.now()
	d := &dossier{id: id, now: now, fleet: s.fleet, peers: make(map[string]string)}
	s.mu.RLock()
	defer s.mu.RUnlock()
	d.agent, d.purge, d.refusals = s.index.get(id), s.purges.values[id], s.refusalsOf(id, now)
	d.revocation = s.latestRevocation(namespace)
	notePeer := func(id string) { d.peers[id] = s.table.get(NodeKey(id)).nodeName() }
	for node, records := range s.table.byNode {
		record := records[InstanceKey(node, name)]
		if record == nil || record.Namespace() != namespace {
			continue
		}
		if record.Arrival != nil {
			notePeer(record.Arrival.Peer)
		}
		if record.Card == nil || s.leases.isRetired(record) {
			d.ended = append(d.ended, record)
		}
	}
	for _, r := range d.refusals {
		notePeer(r.Peer)
	}
	slices.SortFunc(d.ended, func(a, b *Record) int { return b.Time().Compare(a.Time()) })
	return d
}

// present explains an agent that has instances.
func (e *Explanation) present(d *dossier, f *filter) {
	var subject *Instance
	e.Verdict, subject = judge(d.agent, f)
	switch e.Verdict {
	case VerdictReturned:
		e.say("This node returns %s, as its instance on %s.", d.id, subject.place())
	case VerdictHidden:
		e.say("This node holds %s, but keeps it out of this lookup.", d.id)
	case VerdictDown:
		e.say("This node does not return %s, which is down.", d.id)
	case VerdictWithdrawn:
		e.say("This node does not return %s: its live instances have gone, and the rest are on dead nodes. Publish it again.", d.id)
	default:
		e.say("This node holds %s, but no instance of it passes the filters.", d.id)
	}
	e.describe(subject, f, d.now)
	e.provenance(d, "Its latest record", subject.record)

	others := slices.DeleteFunc(slices.Clone(d.agent.instances), func(i *Instance) bool { return i == subject })
	for _, instance := range others[:min(len(others), maxExplained)] {
		e.describe(instance, f, d.now)
	}
	if more := len(others) - maxExplained; more > 0 {
		e.say("It has %d more instances.", more)
	}
	if p := d.purge; p != nil {
		e.say("Another instance was dropped: its credential, %s, was revoked at %s.", p.signer.KeyID, stamp(p.revocation.Time()))
	}
	if d.agent.drifts() {
		e.say("Its instances drift: some that are up share a version, yet their cards differ. Publish one card everywhere, or give each its own version.")
	}
	if one, other, clash := d.agent.nameClash(); clash {
		e.say("Its instances are named %.80q and %.80q, which may be two agents with one id. Rename one.", one, other)
	}
	// Any member can send a record under any name, so of an agent that is here
	// only what its own namespace signed is worth telling.
	for _, r := range d.refusals {
		if r.authentic() {
			e.refusal(d, r)
		}
	}
}

// judge gives the verdict on an agent, and the instance that shows it best. The
// first test is the one that lookups make, so the two cannot disagree.
func judge(a *agent, f *filter) (Verdict, *Instance) {
	if match, ok := f.match(a); ok {
		return VerdictReturned, match.Instance
	}
	for _, instance := range a.instances {
		switch {
		case len(f.mismatches(instance)) > 0:
		case instance.shade == unshaded && instance.Status == Down:
			return VerdictDown, instance
		case instance.shade >= hidden:
			return VerdictHidden, instance
		}
	}
	best := a.instances[0]
	switch {
	case len(a.eligible) == 0 && len(a.visible()) == len(a.instances):
		return VerdictWithdrawn, best
	case len(a.eligible) == 0:
		return VerdictHidden, a.instances[len(a.visible())]
	case best.Status == Down && !f.admitsStatus(Down):
		return VerdictDown, best
	}
	// The instance that comes closest, which may be one that is passed over.
	return VerdictFiltered, slices.MinFunc(a.visible(), func(x, y *Instance) int {
		return len(f.mismatches(x)) - len(f.mismatches(y))
	})
}

// describe says how an instance fares, and all that keeps it from a lookup.
func (e *Explanation) describe(i *Instance, f *filter, now time.Time) {
	it := fmt.Sprintf("The instance on %s, version %.40q,", i.place(), i.Card.Facts.Version)
	switch i.Status {
	case Up:
		e.say("%s is up.", it)
	case Down:
		e.say("%s is down: it fails its health check, or its ttl ran out. `a2a-node status` on that node shows a failing check.", it)
	case Stale:
		e.say("%s is stale: %s, so this is its last known card.", it, staleness(i))
	}
	if i.Status == Down && !i.InContact {
		e.say("Its node has since gone out of contact, and it stays down until that node says otherwise.")
	}
	if signer := i.record.Signer; now.After(signer.NotAfter) {
		e.say("Its node's credential, %s, expired at %s. Unless it has a new one, that node can neither link nor sign: `%s` makes one.",
			signer.KeyID, stamp(signer.NotAfter), RenewalCommand(signer))
	}
	if i.HiddenBy != "" {
		e.say("The fleet's policy hides it, by the rule: %s. Change the card, or the policy that `a2a-node policy show` prints.", i.HiddenBy)
	}
	switch i.shade {
	case elsewhere:
		e.say("Its endpoints, such as %.200q, are all on another machine's loopback. Start its node with --public-url.", i.Card.Facts.Interfaces[0].URL)
	case passedOver:
		e.say("It is passed over until its node returns, since region %s has had an instance in contact without it, and a dead node must not undo a rollback.", i.Region)
	}
	if len(f.Statuses) > 0 && !f.admitsStatus(i.Status) {
		e.say("It fails the filter status: the lookup takes only %s.", strings.Join(statusNames(f.Statuses), " and "))
	}
	for _, mismatch := range f.mismatches(i) {
		e.say("It fails the filter %s.", mismatch)
	}
}

func staleness(i *Instance) string {
	if i.lapsed {
		return fmt.Sprintf("it was last heard of at %s, and its lease ended at %s, by this node's clock", stamp(i.LastContact), stamp(i.record.Expiry()))
	}
	return "its node has been out of contact since " + stamp(i.LastContact)
}

func (i *Instance) place() string { return placeOf(&i.record.Claim) }

func placeOf(c *Claim) string {
	return fmt.Sprintf("node %.80q in region %s", c.GetInstance().GetNodeName(), c.region())
}

// provenance says who signed a record, and how it came here.
func (e *Explanation) provenance(d *dossier, what string, record *Record) {
	e.say("%s was signed at %s by %s, with credential %s.", what, stamp(record.Time()), d.fleet.SPIFFEID(record.Signer), record.Signer.KeyID)
	arrival := record.Arrival
	switch {
	case arrival == nil:
		e.say("This node read it from its disk at start, and does not keep which peer brought it or when.")
		return
	case arrival.Peer == "":
		e.say("It was signed on this node.")
		return
	}
	switch peer, took := d.peer(arrival.Peer), arrival.At.Sub(record.Time()).Round(time.Millisecond); {
	case took < 0:
		e.say("Peer %s brought it at %s, which is %s before it was signed: the two nodes' clocks differ by at least that.", peer, stamp(arrival.At), -took)
	case arrival.Reconciled:
		e.say("Peer %s brought it %s later, as this node caught up after a start or a break, so that is no measure of gossip's speed.", peer, took)
	default:
		e.say("Peer %s brought it %s later, give or take the difference between the signer's clock and this node's.", peer, took)
	}
}

func (d *dossier) peer(id string) string {
	if name := d.peers[id]; name != "" {
		return fmt.Sprintf("%.80q (%s)", name, id)
	}
	return id
}

// nodeName is the label in a node's record, which may be nil.
func (r *Record) nodeName() string {
	if r == nil {
		return ""
	}
	return r.GetNode().GetName()
}
