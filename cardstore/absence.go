package cardstore

import (
	"slices"
	"strings"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// absent explains an agent that has no instance. What was verified comes before
// what was only claimed, so a forged record decides nothing about a known agent.
func (e *Explanation) absent(d *dossier) {
	authentic := slices.IndexFunc(d.refusals, refused.authentic)
	byRevoked := slices.IndexFunc(d.refusals, func(r refused) bool { return r.Reason == Revoked })
	switch {
	case authentic >= 0:
		e.refused(d, d.refusals[authentic:authentic+1])
	case d.purge != nil && (len(d.ended) == 0 || d.ended[0].Time().Before(d.purge.revocation.Time())):
		e.purged(d)
	case len(d.ended) > 0 && d.ended[0].Card == nil:
		e.withdrawn(d)
	case len(d.ended) > 0:
		e.Verdict = VerdictUnknown
		e.say("This node no longer serves %s: %s stopped renewing it, and its lease ended at %s. Publish it again.",
			d.id, placeOf(&d.ended[0].Claim), stamp(d.ended[0].Expiry()))
	case byRevoked >= 0:
		e.Verdict = VerdictRevoked
		e.say("This node takes no record of %s from a revoked credential.", d.id)
		e.refusal(d, d.refusals[byRevoked])
	case len(d.refusals) > 0:
		e.refused(d, d.refusals)
	default:
		e.unheardOf(d)
	}
}

func (e *Explanation) refused(d *dossier, refusals []refused) {
	e.Verdict = VerdictRefused
	e.say("This node does not hold %s, and has refused a record of it.", d.id)
	for _, r := range refusals {
		e.refusal(d, r)
	}
}

func (e *Explanation) refusal(d *dossier, r refused) {
	var from string
	if r.Peer != "" {
		from = " from peer " + d.peer(r.Peer)
	}
	e.say("At %s the gate refused a record%s that names %s (%s): %s.",
		stamp(r.At), from, r.place, r.Reason, strings.ReplaceAll(r.Detail, "\n  ", "; "))
	switch {
	case r.Reason.Hostile():
		e.say("No honest node sends such a record, and it says nothing of the real agent. `a2a-node status` names the sender's credential, to revoke.")
	case r.Reason == Early, r.Reason == Expired:
		e.say("Set the clocks of that node and this one by NTP.")
	}
	if !r.Reason.Hostile() && r.Reason != Revoked && !r.authentic() {
		e.say("That record's signature was not verified, so the names in it are only its sender's word.")
	}
}

func (e *Explanation) purged(d *dossier) {
	e.Verdict = VerdictRevoked
	signer, what := d.purge.signer, "its credential"
	switch revocation := d.purge.revocation.GetRevocation(); {
	case revocation.GetNamespace() != "":
		what = "namespace " + revocation.GetNamespace()
	case revocation.GetKeyId() != signer.KeyID:
		what = "the intermediate above its credential"
	}
	e.say("This node dropped %s, since the fleet's root revoked %s at %s.", d.id, what, stamp(d.purge.revocation.Time()))
	e.say("It was signed by %s, with credential %s.", d.fleet.SPIFFEID(signer), signer.KeyID)
	e.say("To publish it again, give its node a new credential from `%s`.", RenewalCommand(signer))
}

func (e *Explanation) withdrawn(d *dossier) {
	e.Verdict = VerdictWithdrawn
	last := d.ended[0]
	if last.GetInstance().GetState() == peerv1.Instance_STATE_LEFT {
		e.say("%s was withdrawn when %s stopped. It returns when that node starts again with its card.", d.id, placeOf(&last.Claim))
	} else {
		e.say("%s was withdrawn from %s: by `a2a-node withdraw` or the API, or because its card was removed or renamed. Publish it again to bring it back.",
			d.id, placeOf(&last.Claim))
	}
	e.provenance(d, "The withdrawal", last)
}

func (e *Explanation) unheardOf(d *dossier) {
	e.Verdict = VerdictUnknown
	e.say("This node has not heard of %s, or has forgotten it: a withdrawal is remembered for two days.", d.id)
	switch r := d.revocation; {
	case r == nil:
	case r.GetRevocation().GetNamespace() != "":
		e.say("Namespace %s was revoked at %s, and the agents that it had then went with it.", NamespaceOf(d.id), stamp(r.Time()))
	default:
		e.say("The fleet has revoked credentials, the last at %s. If one was of namespace %s, its agents went with it: `a2a-node audit %s` shows who signed this one.",
			stamp(r.Time()), NamespaceOf(d.id), d.id)
	}
	e.say("Run `a2a-node status` on the node that should publish it, which names a refused card or a failing --join.")
}

// latestRevocation returns the revocation of a namespace, or else the latest of
// a key, which does not say whose the key was. It is nil if there is neither.
func (s *Store) latestRevocation(namespace string) (latest *Record) {
	if record := s.table.get(RevocationKey(&peerv1.Revocation{Namespace: namespace})); record != nil {
		return record
	}
	for _, record := range s.table.byNode[""] {
		if record.GetRevocation().GetKeyId() != "" && (latest == nil || record.Time().After(latest.Time())) {
			latest = record
		}
	}
	return latest
}
