package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func TestAnEditedHistoryFailsAtTheEntry(t *testing.T) {
	swap := func(b *testLedger) { b.entries[3], b.entries[4] = b.entries[4], b.entries[3] }
	remove := func(b *testLedger) { b.entries = slices.Delete(b.entries, 3, 4) }
	backdate := func(b *testLedger) { b.entries[3].RecordedAt-- }
	for name, c := range map[string]struct {
		edits []func(*testLedger)
		want  string
	}{
		"signature":      {[]func(*testLedger){func(b *testLedger) { b.entries[3].Record.Signature[9]++ }}, "entry 4 was changed"},
		"card":           {[]func(*testLedger){func(b *testLedger) { b.entries[3].Body = b.entries[1].Body }}, "entry 4 was changed"},
		"certificate":    {[]func(*testLedger){func(b *testLedger) { b.entries[3].Chain = b.entries[1].Chain }}, "entry 4 was changed"},
		"stowaway":       {[]func(*testLedger){func(b *testLedger) { b.entries[4].Body = b.entries[1].Body }}, "entry 5 was changed"},
		"time":           {[]func(*testLedger){backdate}, "entry 5 does not follow from entry 4"},
		"removed":        {[]func(*testLedger){remove}, "entry 4 was removed or moved"},
		"reordered":      {[]func(*testLedger){swap}, "entry 4 was removed or moved"},
		"no start":       {[]func(*testLedger){func(b *testLedger) { b.entries = b.entries[1:] }}, "entry 1 was removed or moved"},
		"no end":         {[]func(*testLedger){func(b *testLedger) { b.entries = b.entries[:6] }}, "cut short: it ends at entry 6"},
		"nothing":        {[]func(*testLedger){func(b *testLedger) { b.entries = nil }}, "cut short: it ends at entry 0"},
		"time relinked":  {[]func(*testLedger){backdate, (*testLedger).rechain}, "rewritten between entries 4 and 7"},
		"order relinked": {[]func(*testLedger){swap, (*testLedger).rechain}, "rewritten between entries 4 and 7"},
		"hole relinked":  {[]func(*testLedger){remove, (*testLedger).rechain}, "cut short: it ends at entry 6"},
		"no heads":       {[]func(*testLedger){func(b *testLedger) { b.anchors = b.anchors[:1] }}, "no voter in good standing"},
		"no charter":     {[]func(*testLedger){func(b *testLedger) { b.anchors = b.anchors[1:] }}, "has no ledger"},
		"member's head":  {[]func(*testLedger){func(b *testLedger) { b.signHead(nodeA) }}, "only a voter may"},
		"head as entry":  {[]func(*testLedger){func(b *testLedger) { b.add(b.anchors[1]) }}, "entry 8 was changed or forged"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sampleLedger()
			for _, edit := range c.edits {
				edit(b)
			}
			_, err := b.verify()
			expectError(t, err, c.want)
		})
	}
}

func TestAHistoryPassesOnlyOnceItsLastEntryIsSignedFor(t *testing.T) {
	b := sampleLedger()
	b.publish(nodeA, 3, "2.0.0")
	_, err := b.verify()
	expectError(t, err, "no voter has signed for entries 8 to 8")
	b.signHead(voter1)
	if r := must(b.verify()); r.Entries != 8 || r.Covered != 8 || r.Checkpoints != 3 || r.Voters != 2 || len(r.SetAside) > 0 {
		t.Errorf("the report is %+v", r)
	}
}

func TestADismissedVoterNeitherVouchesNorAccuses(t *testing.T) {
	for reason, dismiss := range map[string]func(*testLedger){
		"revoked": func(b *testLedger) { b.revoke(voter2) },
		"removed": func(b *testLedger) { b.enact(1, voter2) },
	} {
		b := sampleLedger()
		truth := b.entries
		b.entries = []*peerv1.Entry{{Index: 5}}
		b.signHead(voter2)
		b.entries = truth
		_, err := b.verify()
		expectError(t, err, "entry 5 is not the one that voter "+voter2)

		dismiss(b)
		b.signHead(voter2)
		b.signHead(voter1)
		if r := must(b.verify()); r.Covered != 8 || len(r.SetAside) != 3 || !strings.Contains(r.SetAside[0].Reason, reason) {
			t.Errorf("with the voter %s, the report is %+v", reason, r)
		}
	}
}

func TestARevocationInTheHistoryCountsWithoutItsAnchor(t *testing.T) {
	b := sampleLedger()
	b.revoke(voter1)
	b.anchors = b.anchors[:len(b.anchors)-1]
	_, err := b.verify()
	expectError(t, err, "no voter has signed for entries 4 to 8")
}

func TestWhatARecoveryLostIsReported(t *testing.T) {
	b := sampleLedger()
	b.entries = b.entries[:4]
	// What was signed while there was no quorum is recorded before the new charter.
	for revision := range uint64(3) {
		b.publish(nodeA, 3+revision, fmt.Sprint(revision))
	}
	b.enact(2)
	b.signHead(voter1)
	r := must(b.verify())
	if r.Covered != 8 || r.Checkpoints != 2 || len(r.SetAside) != 1 || r.SetAside[0].Index != 7 || !strings.Contains(r.SetAside[0].Reason, "epoch 1") {
		t.Errorf("the report is %+v", r)
	}
}
