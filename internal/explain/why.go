// Package explain says, in English, why a lookup does or does not return an agent.
package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
)

const (
	// maxExplained is how many instances are described after the deciding one.
	maxExplained = 4
	maxQuoted    = 12
	maxNearNames = 3
	maxTypos     = 2
	minNamePart  = 4
)

// A Verdict says in one word why a lookup does or does not return an agent.
type Verdict string

// The verdicts. Only the first is given to an agent that a lookup returns.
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

// Why explains why a view's Find does or does not return an agent for a query. A name with
// no namespace is unknown, and gets the agents that it may mean.
func Why(view cardstore.View, id string, q catalog.Query) (Explanation, error) {
	f, err := view.Compile(q)
	if err != nil {
		return Explanation{}, err
	}
	namespace, name, err := record.ParseAgent(id)
	if err != nil {
		name = agentcard.NameOf(id)
	}
	switch {
	case name == "":
		return Explanation{}, err
	case len(name) > agentcard.MaxNameSize:
		return Explanation{}, fault.Errorf(fault.ErrInvalid, "%.80q does not name an agent: a name has at most %d bytes", id, agentcard.MaxNameSize)
	case namespace == "":
		return whyUnqualified(view, id)
	}

	f = f.For(namespace)
	d, err := view.Inspect(namespace+"/"+name, f)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{Agent: d.ID}
	if len(d.Instances) > 0 {
		e.present(d, f)
	} else if !e.notImported(d) {
		e.missing(d)
	}
	if e.Verdict == VerdictUnknown || e.Verdict == VerdictWithdrawn {
		// That it may be private comes straight after the verdict, and before the advice.
		advice := slices.Clone(e.Sentences[1:])
		e.Sentences = e.Sentences[:1]
		e.sealed(view, namespace)
		e.Sentences = append(e.Sentences, advice...)
	}
	if e.Verdict == VerdictUnknown {
		err = e.suggest(view, namespace, name)
	}
	unheard := func(i *cardstore.Inspected) bool { return i.Exclusion == catalog.Eligible && !i.InContact }
	if e.Verdict != VerdictReturned || slices.ContainsFunc(d.Instances, unheard) {
		for _, outage := range view.Outages() {
			e.say("News may be missing, since %s.", outage)
		}
	}
	return e, err
}

// whyUnqualified answers for a card's name, which may hold a slash, or for an id
// whose namespace is misspelled.
func whyUnqualified(view cardstore.View, asked string) (Explanation, error) {
	e := Explanation{Verdict: VerdictUnknown}
	e.say("%.200q is not an agent's id, which is NAMESPACE/NAME.", asked)
	err := e.suggest(view, "", agentcard.NameOf(asked), agentcard.NameOf(asked[strings.Index(asked, "/")+1:]))
	return e, err
}

// present explains an agent that has instances.
func (e *Explanation) present(d *cardstore.AgentFacts, f *catalog.Filter) {
	var subject *cardstore.Inspected
	e.Verdict, subject = judge(d, f)
	switch e.Verdict {
	case VerdictReturned:
		e.say("This node returns %s, as its instance on %s.", d.ID, placeOf(subject.NodeName, subject.Region))
		if f.Words != nil {
			e.say("Its confidence for that text is %v.", subject.Relevance.Confidence)
		}
	case VerdictHidden:
		e.say("This node holds %s, but keeps it out of this lookup.", d.ID)
	case VerdictDown:
		e.say("This node does not return %s, which is down.", d.ID)
	case VerdictWithdrawn:
		e.say("This node does not return %s: its live instances have gone, and the rest are on dead nodes. Publish it again.", d.ID)
	default:
		e.say("This node holds %s, but no instance of it passes the filters.", d.ID)
	}
	e.describe(subject, f, d.Now)
	e.provenance(d, "Its latest record", subject.Provenance)
	e.imported(d)

	others := slices.DeleteFunc(slices.Clone(d.Instances), func(i *cardstore.Inspected) bool { return i == subject })
	for _, instance := range others[:min(len(others), maxExplained)] {
		e.describe(instance, f, d.Now)
	}
	if more := len(others) - maxExplained; more > 0 {
		e.say("It has %d more instances.", more)
	}
	if at := slices.IndexFunc(d.Cardless, func(p cardstore.Provenance) bool { return p.OverQuota }); at >= 0 {
		e.say("Its instance on %s is left out, since its namespace is over its quota.", placeOf(d.Cardless[at].NodeName, d.Cardless[at].Region))
	}
	if p := d.Purge; p != nil {
		e.say("Another instance was dropped: its credential, %s, was revoked at %s.", p.Signer.KeyID, record.Stamp(p.Revocation.Time()))
	}
	if d.Drift {
		e.say("Its instances drift: some that are up share a version, yet their cards differ. Publish one card everywhere, or give each its own version.")
	}
	if d.Names != nil {
		e.say("Its instances are named %.80q and %.80q, which may be two agents with one id. Rename one.", d.Names[0], d.Names[1])
	}
	// Any member can send a record under any name, so of an agent that is here
	// only what its own namespace signed is worth telling.
	for _, r := range d.Refusals {
		if r.Authentic() {
			e.refusal(d, r)
		}
	}
}

// judge gives the verdict on an agent, and the instance that shows it best. The
// first test is the one that lookups make, so the two cannot disagree.
func judge(d *cardstore.AgentFacts, f *catalog.Filter) (Verdict, *cardstore.Inspected) {
	if d.Returned != nil {
		return VerdictReturned, d.Returned
	}
	var visible []*cardstore.Inspected
	for _, i := range d.Instances {
		switch {
		case len(mismatches(f, i)) > 0:
		case i.Exclusion == catalog.Eligible && i.Status == catalog.Down:
			return VerdictDown, i
		case i.Exclusion >= catalog.Hidden:
			return VerdictHidden, i
		}
		if i.Exclusion < catalog.Hidden {
			visible = append(visible, i)
		}
	}
	switch best := d.Instances[0]; {
	case best.Exclusion != catalog.Eligible && len(visible) == len(d.Instances):
		return VerdictWithdrawn, best
	case best.Exclusion != catalog.Eligible:
		return VerdictHidden, d.Instances[len(visible)]
	case best.Status == catalog.Down && !f.AdmitsStatus(catalog.Down):
		return VerdictDown, best
	}
	// The instance that comes closest, which may be one that is passed over.
	return VerdictFiltered, slices.MinFunc(visible, func(x, y *cardstore.Inspected) int {
		return len(mismatches(f, x)) - len(mismatches(f, y))
	})
}

// describe says how an instance fares, and all that keeps it from a lookup.
func (e *Explanation) describe(i *cardstore.Inspected, f *catalog.Filter, now time.Time) {
	it := fmt.Sprintf("The instance on %s, version %.40q,", placeOf(i.NodeName, i.Region), i.Version)
	switch {
	case i.Status == catalog.Up:
		e.say("%s is up.", it)
	case i.Draining:
		e.say("%s is down: it is draining, until its node restarts or `a2a-node drain --undo` is run there.", it)
	case i.Status == catalog.Down:
		e.say("%s is down: it fails its health check, or its ttl ran out. `a2a-node status` on that node shows a failing check.", it)
	default:
		e.say("%s is stale: %s, so this is its last known card.", it, staleness(i))
	}
	e.audience(i)
	if i.Status == catalog.Down && !i.InContact {
		e.say("Its node has since gone out of contact, and it stays down until that node says otherwise.")
	}
	if signer := i.Signer; now.After(signer.NotAfter) && signer.Imported == nil {
		e.say("Its node's credential, %s, expired at %s. Unless it has a new one, that node can neither link nor sign: `%s` makes one.",
			signer.KeyID, record.Stamp(signer.NotAfter), record.RenewalCommand(signer))
	}
	if strings.HasPrefix(i.HiddenBy, "block namespace ") {
		e.blocked(i.Agent)
	} else if i.HiddenBy != "" {
		e.say("The fleet's policy hides it, by the rule: %s. Change the card, or the policy that `a2a-node policy show` prints.", i.HiddenBy)
	}
	switch {
	case i.Exclusion == catalog.ForeignLoopback && i.Signer.Imported != nil:
		e.say("Its endpoints, such as %.200q, are all on loopback. The partner must give it an address that this fleet can reach. "+
			"If both fleets are on this machine, add the partner again with --allow 127.0.0.0/8.", i.Facts.Interfaces[0].URL)
	case i.Exclusion == catalog.ForeignLoopback:
		e.say("Its endpoints, such as %.200q, are all on another machine's loopback. Correct its card, or give its --card a --public-url.", i.Facts.Interfaces[0].URL)
	case i.Forgotten:
		e.say("It is passed over until its node returns: this node has forgotten that one, which was out of contact while all its agents had live replicas.")
	case i.Exclusion == catalog.PassedOver:
		e.say("It is passed over until its node returns, since region %s has had an instance in contact without it, and a dead node must not undo a rollback.", i.Region)
	}
	if len(f.Statuses) > 0 && !f.AdmitsStatus(i.Status) {
		e.say("It fails the filter status: the lookup takes only %s.", strings.Join(statusNames(f.Statuses), " and "))
	}
	for _, mismatch := range mismatches(f, i) {
		e.say("It fails the filter %s.", mismatch)
	}
}

func staleness(i *cardstore.Inspected) string {
	if i.Lapsed {
		return fmt.Sprintf("it was last heard of at %s, and its lease ended at %s, by this node's clock", record.Stamp(i.LastContact), record.Stamp(i.Provenance.SignedAt.Add(record.Lease)))
	}
	if i.Signer.Imported != nil {
		return "no gateway in contact has vouched for it since " + record.Stamp(i.LastContact)
	}
	return "its node has been out of contact since " + record.Stamp(i.LastContact)
}

func statusNames(statuses []catalog.Status) (names []string) {
	for _, status := range statuses {
		names = append(names, status.String())
	}
	return names
}

func placeOf(nodeName, region string) string {
	return fmt.Sprintf("node %.80q in region %s", nodeName, region)
}

// provenance says who signed a record, and how it came here.
func (e *Explanation) provenance(d *cardstore.AgentFacts, what string, p cardstore.Provenance) {
	e.say("%s was signed at %s by %s, with credential %s.", what, record.Stamp(p.SignedAt), signerName(d, p.Signer), p.Signer.KeyID)
	arrival := p.Arrival
	switch {
	case arrival == nil:
		e.say("This node read it from its disk at start, and does not keep which peer brought it or when.")
		return
	case arrival.Peer == "" && p.Signer.Imported != nil:
		e.say("It came over this node's own link to the partner.")
		return
	case arrival.Peer == "":
		e.say("It was signed on this node.")
		return
	}
	switch peer, took := peerName(d, arrival.Peer), arrival.At.Sub(p.SignedAt).Round(time.Millisecond); {
	case took < 0:
		e.say("Peer %s brought it at %s, which is %s before it was signed: the two nodes' clocks differ by at least that.", peer, record.Stamp(arrival.At), -took)
	case arrival.Reconciled:
		e.say("Peer %s brought it %s later, as this node caught up after a start or a break, so that is no measure of gossip's speed.", peer, took)
	default:
		e.say("Peer %s brought it %s later, give or take the difference between the signer's clock and this node's.", peer, took)
	}
}

func peerName(d *cardstore.AgentFacts, id string) string {
	if name := d.Peers[id]; name != "" {
		return fmt.Sprintf("%.80q (%s)", name, id)
	}
	return id
}
