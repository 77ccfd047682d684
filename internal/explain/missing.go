package explain

import (
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// missing explains an agent that has no instance. What was verified comes before
// what was only claimed, so a forged record decides nothing about a known agent.
func (e *Explanation) missing(d *cardstore.AgentFacts) {
	authentic := slices.IndexFunc(d.Refusals, cardstore.Refused.Authentic)
	byRevoked := slices.IndexFunc(d.Refusals, func(r cardstore.Refused) bool { return r.Reason == record.Revoked })
	cardless := slices.IndexFunc(d.Cardless, func(p cardstore.Provenance) bool { return record.IsPublished(p.State) && !p.Retired && !p.NodeLeft })
	switch {
	case d.Blocked:
		e.Verdict = VerdictHidden
		e.blocked(d.ID)
	case cardless >= 0:
		e.cardless(d, d.Cardless[cardless])
	case authentic >= 0:
		e.refused(d, d.Refusals[authentic:authentic+1])
	case d.Purge != nil && (len(d.Cardless) == 0 || d.Cardless[0].SignedAt.Before(d.Purge.Revocation.Time())):
		e.purged(d)
	case len(d.Cardless) > 0 && (!d.Cardless[0].Retired || d.Cardless[0].NodeLeft):
		e.withdrawn(d)
	case len(d.Cardless) > 0:
		e.Verdict = VerdictUnknown
		last := d.Cardless[0]
		e.say("This node no longer serves %s: %s stopped renewing it, and its lease ended at %s. Publish it again.",
			d.ID, placeOf(last.NodeName, last.Region), record.Stamp(last.SignedAt.Add(record.Lease)))
	case byRevoked >= 0:
		e.Verdict = VerdictRevoked
		e.say("This node takes no record of %s from a revoked credential.", d.ID)
		e.refusal(d, d.Refusals[byRevoked])
	case len(d.Refusals) > 0:
		e.refused(d, d.Refusals)
	default:
		e.unheardOf(d)
	}
}

func (e *Explanation) blocked(agent string) {
	e.say("The fleet's policy blocks namespace %s: its agents are hidden and its nodes refused, whatever their credentials. "+
		"They return once the rule is taken out of the policy that `a2a-node policy show` prints.", record.NamespaceOf(agent))
}

// cardless explains a published instance whose card is not held.
func (e *Explanation) cardless(d *cardstore.AgentFacts, p cardstore.Provenance) {
	e.Verdict = VerdictRefused
	switch {
	case p.OverQuota && d.Partner != nil:
		e.say("This node has refused the card of %s (%s): partner %s has filled its quota. Have it export less, or raise --namespace-quota on every node.",
			d.ID, record.OverQuota, record.PartnerOf(d.ID))
	case p.OverQuota:
		e.say("This node has refused the card of %s from %s (%s): namespace %s is full. Withdraw some of its agents, or raise --namespace-quota on every node.",
			d.ID, placeOf(p.NodeName, p.Region), record.OverQuota, p.Signer.Namespace)
	default:
		e.say("This node has a record of %s from %s, and has yet to get its card. `a2a-node status` shows whether its disk is failing.",
			d.ID, placeOf(p.NodeName, p.Region))
	}
	e.provenance(d, "That record", p)
}

func (e *Explanation) refused(d *cardstore.AgentFacts, refusals []cardstore.Refused) {
	e.Verdict = VerdictRefused
	e.say("This node does not hold %s, and has refused a record of it.", d.ID)
	for _, r := range refusals {
		e.refusal(d, r)
	}
}

func (e *Explanation) refusal(d *cardstore.AgentFacts, r cardstore.Refused) {
	var from string
	if r.Peer != "" {
		from = " from peer " + peerName(d, r.Peer)
	}
	e.say("At %s the gate refused a record%s that names %s (%s): %s.",
		record.Stamp(r.At), from, placeOf(r.NodeName, r.Region), r.Reason, strings.ReplaceAll(r.Detail, "\n  ", "; "))
	switch {
	case r.Reason.Hostile():
		e.say("No honest node sends such a record, and it says nothing of the real agent. `a2a-node status` names the sender's credential, to revoke.")
	case r.Reason == record.Early, r.Reason == record.Expired:
		e.say("Set the clocks of that node and this one by NTP.")
	}
	if !r.Reason.Hostile() && r.Reason != record.Revoked && !r.Authentic() {
		e.say("That record's signature was not verified, so the names in it are only its sender's word.")
	}
}

func (e *Explanation) purged(d *cardstore.AgentFacts) {
	e.Verdict = VerdictRevoked
	signer, what := d.Purge.Signer, "its credential"
	switch revocation := d.Purge.Revocation.GetRevocation(); {
	case revocation == nil:
		what = "the earlier root above its credential, by retiring it"
	case revocation.GetNamespace() != "":
		what = "namespace " + revocation.GetNamespace()
	case revocation.GetKeyId() != signer.KeyID:
		what = "the intermediate above its credential"
	}
	e.say("This node dropped %s, since the fleet's root revoked %s at %s.", d.ID, what, record.Stamp(d.Purge.Revocation.Time()))
	e.say("It was signed by %s, with credential %s.", signerName(d, signer), signer.KeyID)
	e.say("To publish it again, give its node a new credential from `%s`.", record.RenewalCommand(signer))
}

func (e *Explanation) withdrawn(d *cardstore.AgentFacts) {
	e.Verdict = VerdictWithdrawn
	last := d.Cardless[0]
	switch {
	case d.Partner != nil:
		e.say("Partner %s has withdrawn %s from its %s.", record.PartnerOf(d.ID), d.ID, placeOf(last.NodeName, last.Region))
	case last.State == peerv1.Instance_STATE_LEFT || last.NodeLeft:
		e.say("%s was withdrawn when %s stopped or was pruned. It returns when that node does, with its card.", d.ID, placeOf(last.NodeName, last.Region))
	default:
		e.say("%s was withdrawn from %s: by `a2a-node withdraw` or the API, or because its card was removed or renamed. Publish it again to bring it back.",
			d.ID, placeOf(last.NodeName, last.Region))
	}
	if last.NodeLeft {
		e.say("That node's own record says that it left, which withdraws all its agents.")
		return
	}
	e.provenance(d, "The withdrawal", last)
}

func (e *Explanation) unheardOf(d *cardstore.AgentFacts) {
	e.Verdict = VerdictUnknown
	e.say("This node has not heard of %s, or has forgotten it: a withdrawal is remembered for two days.", d.ID)
	switch r := d.Revocation; {
	case r == nil:
	case r.GetRevocation().GetNamespace() != "":
		e.say("Namespace %s was revoked at %s, and the agents that it had then went with it.", record.NamespaceOf(d.ID), record.Stamp(r.Time()))
	default:
		e.say("The fleet has revoked credentials, the last at %s. If one was of namespace %s, its agents went with it: `a2a-node audit %s` shows who signed this one.",
			record.Stamp(r.Time()), record.NamespaceOf(d.ID), d.ID)
	}
	e.say("Run `a2a-node status` on the node that should publish it, which names a refused card or a failing --join.")
}
