package history

import (
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Narrator turns entries, given in order, into events. It does not check the
// chain, so it can be given one agent's entries alone.
// Its memory is bounded.
type Narrator struct {
	fleet     *signing.Fleet
	charter   *peerv1.Charter
	instances recent[record.Key, lastWord]
	agents    recent[string, agentcard.Digest]
	cards     recent[agentcard.Digest, []byte]
}

// A lastWord is what the history last said of an instance.
type lastWord struct {
	revision  uint64
	published bool
	// madePrivate is set if its node has since published the agent as private.
	madePrivate bool
	audience    audience.Audience
	digest      agentcard.Digest // zero if no card of it was seen
}

// NewNarrator returns a narrator of the fleet's history.
func NewNarrator(fleet *signing.Fleet) *Narrator {
	n := &Narrator{fleet: fleet}
	n.instances.budget, n.agents.budget, n.cards.budget = rememberedInstances, rememberedInstances, rememberedCardBytes
	return n
}

// Narrate describes the next entry.
func (n *Narrator) Narrate(checked Checked) (event *Event, err error) {
	if checked.err != nil {
		return nil, checked.err
	}
	entry, rec := checked.Entry, checked.record
	event = &Event{
		Index: entry.GetIndex(), RecordedAt: time.UnixMilli(entry.GetRecordedAt()).UTC(), SignedAt: rec.Time().UTC(),
		Credential: "root", CredentialID: n.fleet.ID(), Hash: hex.EncodeToString(Hash(entry)),
	}
	if len(rec.Lineage) > 0 {
		event.CredentialID = rec.Lineage[len(rec.Lineage)-1]
	}
	switch {
	case rec.GetRoot() != nil:
		event.Action, event.Root = describeRoot(n.fleet, rec.GetRoot())
	case rec.GetInstance() != nil:
		event.Credential, event.CredentialID = rec.Signer.String(), rec.Signer.KeyID
		if event.Action, event.Instance, err = n.instance(entry, rec); err != nil {
			return nil, fmt.Errorf("cannot read the card of entry %d: %w", entry.GetIndex(), err)
		}
	case rec.GetEnrolment() != nil:
		event.Credential, event.CredentialID = rec.Signer.String(), rec.Signer.KeyID
		event.Action, event.Enrolment = Enrolled, describeEnrolment(rec.GetEnrolment(), rec.Enrolled)
	case rec.GetPartner() != nil:
		event.Action, event.Partner = describePartner(rec)
	case rec.GetRevocation() != nil:
		event.Action, event.Revocation = Revoked, describeRevocation(rec.GetRevocation())
	case rec.Rules != nil:
		event.Action, event.SignedAt = Applied, rec.Rules.Time().UTC()
		event.Policy = &Policy{Version: rec.GetSequence(), Text: rec.Rules.GetRules().GetText()}
	default:
		event.Action, event.Charter = describeCharter(n.charter, rec.GetCharter())
		n.charter = rec.GetCharter()
	}
	return event, nil
}

func (n *Narrator) instance(entry *peerv1.Entry, rec *record.Verified) (action Action, _ *Instance, err error) {
	said := rec.GetInstance()
	instance := &Instance{
		Agent: rec.Agent(), Node: said.GetNodeName(), NodeID: said.GetNode(), Region: said.GetRegion(), Revision: said.GetRevision(),
		Withheld: entry.GetWithheld(),
	}
	var digest agentcard.Digest
	stated := said.GetDigest()
	if rec.Seal != nil {
		stated = entry.GetOpened().GetDigest()
	}
	if len(stated) == len(digest) {
		digest = agentcard.Digest(stated)
		instance.Digest = digest.String()
	}
	last, known := n.instances.get(rec.Key)
	if known || !n.instances.forgetful {
		instance.MissingRevisions = missingRevisions(last.revision, rec)
	}
	next := lastWord{revision: said.GetRevision(), published: rec.Published(), audience: rec.Audience(), digest: last.digest}
	if rec.Published() {
		next.digest = digest
	}
	if rec.Seal != nil {
		n.notePrivate(instance, rec, entry.GetOpened(), last)
	}

	switch {
	case said.GetState() == peerv1.Instance_STATE_LEFT:
		action = Left
	case !rec.Published():
		action, instance.StaysPrivate = Withdrew, last.madePrivate
	case last.published && rec.Seal != nil:
		action = privateAction(last, next)
	case last.published && last.digest != digest:
		action = Changed
	default:
		action = Published
	}
	if rec.Published() && !instance.Sealed {
		var card []byte
		card, instance.Version = cardOf(entry, rec)
		err = n.compare(instance, last.digest, digest, card)
	}
	n.instances.put(rec.Key, next, 1)
	return action, instance, err
}

// missingRevisions counts the revisions after last for which there is no card. A
// withdrawal has the revision of the card that it withdraws.
func missingRevisions(last uint64, rec *record.Verified) uint64 {
	revision := rec.GetInstance().GetRevision()
	switch {
	case revision <= last:
		return 0
	case rec.Published():
		return revision - last - 1
	}
	return revision - last
}

// cardOf returns the card as its author wrote it, or masked, or nil.
func cardOf(entry *peerv1.Entry, rec *record.Verified) (card []byte, version string) {
	text := entry.GetMaskedCard()
	switch opened := entry.GetOpened(); {
	case rec.Seal != nil && opened.GetMasked():
		text = opened.GetCard()
	case rec.Seal != nil:
		return opened.GetCard(), opened.GetVersion()
	case rec.Card != nil:
		return rec.Card.Original, rec.Card.Facts.Version
	}
	var masked map[string]jsontext.Value
	if json.Unmarshal(text, &masked) == nil {
		card = text
		_ = json.Unmarshal(masked["version"], &version) // A card may have none.
	}
	return card, version
}

// compare notes in instance how a card, which may be nil, differs from the one that
// it replaces.
func (n *Narrator) compare(instance *Instance, replaced, digest agentcard.Digest, after []byte) error {
	var none agentcard.Digest
	if replaced == none {
		replaced, _ = n.agents.get(instance.Agent)
	}
	before, _ := n.cards.get(replaced)
	n.agents.put(instance.Agent, digest, 1)
	if after != nil {
		n.cards.put(digest, after, len(after))
	}
	if replaced == none || replaced == digest {
		return nil
	}
	instance.Replaces = replaced.String()
	if before == nil || after == nil {
		return nil
	}
	d, err := compareCards(before, after)
	instance.Changes, instance.MoreChanges = d.changes, d.more
	return err
}

func describeEnrolment(e *peerv1.Enrolment, enrolled *signing.Identity) *Enrolment {
	return &Enrolment{
		Credential: enrolled.String(), CredentialID: enrolled.KeyID, Ground: enrolled.Enrolment, IssuerID: enrolled.KeyIDs[1],
		NodeID: e.GetNode(), Invitation: e.GetInvitation(), Address: e.GetAddress(),
	}
}

func describeRoot(fleet *signing.Fleet, r *peerv1.Root) (Action, *Root) {
	root := &Root{Roots: append([]string{fleet.ID()}, r.GetLineage()...), Retired: r.GetRetired(), Adopted: len(r.GetAdopted()), Kept: len(r.GetKept())}
	if int(r.GetRetired()) == len(r.GetLineage()) {
		return Retired, root
	}
	return Rotated, root
}

func describeRevocation(r *peerv1.Revocation) *Revocation {
	if r.GetKeyId() != "" {
		return &Revocation{CredentialID: r.GetKeyId()}
	}
	return &Revocation{Namespace: r.GetNamespace(), IssuedBefore: time.Unix(0, r.GetIssuedBefore()).UTC()}
}

func describeCharter(last, next *peerv1.Charter) (Action, *Charter) {
	charter := &Charter{Ledger: next.GetLedger(), Epoch: next.GetEpoch(), Founder: next.GetFounder()}
	charter.Removed = slices.DeleteFunc(slices.Clone(next.GetRemoved()), func(id string) bool { return slices.Contains(last.GetRemoved(), id) })
	switch {
	case last == nil && next.GetEpoch() == 1:
		return Founded, charter
	case last.GetEpoch() != next.GetEpoch():
		return Recovered, charter
	}
	return Removed, charter
}
