package history_test

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// sealedEntry seals the public card of an entry as a private one, under a name that may be false.
func (b *testLedger) sealedEntry(public *peerv1.Entry, key *audience.Key, name string, revision uint64) *peerv1.Entry {
	instance := proto.CloneOf(must(record.Parse(public.GetRecord())).GetInstance())
	blob, size := record.SealBlob(key, "pay", public.GetBody(), instance.GetBodySize())
	seal, hash := record.NewSeal(key, "pay", name, agentcard.Digest(instance.GetDigest()), 0), make(record.Blobs).Add(blob)
	instance.Body, instance.BodySize = hash[:], size
	rec := record.NextPrivateInstance(instance, *seal, nil, b.now)
	rec.GetSealed().Label, rec.GetSealed().GetInstance().Revision = 1, revision
	entry := b.sign(nodeA, rec)
	entry.Body = blob
	return entry
}

func TestOnlyAMemberSeesThatACardChangedUnderOneRevision(t *testing.T) {
	b := sampleLedger()
	fleet, key, first, second := b.authority.Fleet(), audience.NewKey("pay", audience.Bars{}, b.now), b.entries[1], b.entries[2]
	name := must(record.Parse(first.GetRecord())).Name()
	member, outsider := history.NewNarrator(fleet), history.NewNarrator(fleet)
	for _, step := range []struct {
		card             *peerv1.Entry
		revision         uint64
		member, outsider history.Action
	}{
		{first, 1, history.Published, history.Published},
		{first, 1, history.Resealed, history.Resealed},
		{second, 1, history.Changed, history.Resealed},
		{first, 2, history.Changed, history.Changed},
	} {
		entry := history.Mask(b.sealedEntry(step.card, key, name, step.revision))
		if event := must(outsider.Narrate(history.Check(fleet, entry))); event.Action != step.outsider || !event.Instance.Sealed {
			t.Errorf("an outsider reads %s %+v, want %s", event.Action, event.Instance, step.outsider)
		}
		entry.Opened = history.Open(fleet, entry, key, "pay/"+name)
		if event := must(member.Narrate(history.Check(fleet, entry))); event.Action != step.member || event.Instance.Agent != "pay/"+name {
			t.Errorf("a member reads %s %+v, want %s", event.Action, event.Instance, step.member)
		}
	}
}

func TestAPrivateEntryOpensOnlyIfItPassesEveryCheck(t *testing.T) {
	b := sampleLedger()
	fleet, key, public := b.authority.Fleet(), audience.NewKey("pay", audience.Bars{}, b.now), b.entries[1]
	name := must(record.Parse(public.GetRecord())).Name()
	genuine := b.sealedEntry(public, key, name, 1)
	forged, swapped := proto.CloneOf(genuine), proto.CloneOf(genuine)
	forged.Record.Signature[10] ^= 1
	swapped.Body = b.sealedEntry(public, key, name, 1).GetBody()
	for what, entry := range map[string]*peerv1.Entry{
		"a false name": b.sealedEntry(public, key, "another", 1), "a forged signature": forged, "another blob": swapped, "a public card": public,
		"another key": b.sealedEntry(public, audience.NewKey("pay", audience.Bars{}, b.now), name, 1),
	} {
		if opened := history.Open(fleet, entry, key, ""); opened != nil {
			t.Errorf("an entry with %s opens as %v", what, opened)
		}
	}
	if genuine.Opened = history.Open(fleet, genuine, key, ""); genuine.GetOpened() == nil || history.Mask(genuine).GetOpened() != nil {
		t.Error("a genuine entry does not open, or what a voter says of it is passed on")
	}
}
