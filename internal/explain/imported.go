package explain

import (
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// notImported explains a partner's agent that has no instance, and reports whether it did. What is left
// is as for an agent of this fleet.
func (e *Explanation) notImported(d *cardstore.AgentFacts) bool {
	name, p := record.PartnerOf(d.ID), d.Partner
	switch e.Verdict = VerdictUnknown; {
	case name == "":
		return false
	case p == nil:
		e.say("%s names a partner, %s, of which this node has not heard: `a2a-node partner list` names those that it has.", d.ID, name)
	case p.Record.Partner.Removed:
		e.Verdict = VerdictWithdrawn
		e.say("This node does not hold %s: the fleet's root removed partner %s at %s, and its agents with it. `a2a-node partner add` brings them back.",
			d.ID, name, record.Stamp(p.Record.Time()))
	case !p.InForce:
		e.say("This node imports nothing as %s, since that fleet is a partner under another name too: remove one of the two.", name)
	case p.Suspended != nil:
		e.Verdict = VerdictRefused
		e.say("This node does not hold %s: %v.", d.ID, p.Suspended)
	case !p.HasOffered:
		e.say("This node does not hold %s: it has yet to hear what partner %s exports. That fleet must add this one too.", d.ID, name)
		e.gateways(p)
	case !p.Offers.Covers(record.OriginalID(d.ID)):
		e.say("Partner %s does not export %s to this fleet. Its list has %s.", name, record.OriginalID(d.ID), quoteSome(p.Offers))
	case d.Purge != nil && len(d.Cardless) == 0:
		e.Verdict = VerdictRevoked
		e.say("This node dropped %s, since partner %s revoked its credential, %s, or retired the root above that, at %s.",
			d.ID, name, d.Purge.Signer.KeyID, record.Stamp(d.Purge.Revocation.Time()))
	case !d.Blocked && len(d.Cardless)+len(d.Refusals) == 0:
		e.say("This node has not heard of %s, though partner %s would export it: that fleet may not publish it, or only in private.", d.ID, name)
		e.gateways(p)
	default:
		return false
	}
	return true
}

// imported adds what is particular to a partner's agent that has instances.
func (e *Explanation) imported(d *cardstore.AgentFacts) {
	if d.Partner != nil {
		name := record.PartnerOf(d.ID)
		e.say("It is imported from partner %s, and answers only a lookup that names its id or has fleet=%s.", name, name)
		e.gateways(d.Partner)
	}
}

func (e *Explanation) gateways(p *cardstore.PartnerState) {
	var linked, unlinked []string
	for _, g := range p.Gateways {
		if g.Linked {
			linked = append(linked, g.NodeName)
		} else {
			unlinked = append(unlinked, g.NodeName)
		}
	}
	switch name := p.Record.Key.Name; {
	case len(linked) > 0:
		e.say("The gateways linked to %s are %s.", name, quoteSome(linked))
	case len(unlinked) > 0:
		e.say("No gateway is linked to %s. `a2a-node status` on %s says why.", name, quoteSome(unlinked))
	default:
		e.say("No gateway to %s is in contact with this node: `a2a-node run --partner %s` makes a node one.", name, name)
	}
}

// signerName is the name in a signer's certificate.
func signerName(d *cardstore.AgentFacts, signer *signing.Identity) string {
	if signer.Imported != nil && d.Partner != nil {
		return d.Partner.Record.Partner.Fleet.SPIFFEID(signer.Imported.Original)
	}
	return d.Fleet.SPIFFEID(signer)
}

// fleetMismatch is for [mismatches].
func fleetMismatch(f *catalog.Filter, namespace string) (asked []string, offer string) {
	asked = slices.Clone(f.Fleets)
	if at := slices.Index(asked, catalog.OwnFleet); at >= 0 {
		asked[at] = "this fleet"
	}
	if _, partner, imported := strings.Cut(namespace, "."); imported {
		return asked, "it is imported from " + partner
	}
	return asked, "it is this fleet's own"
}
