package cli

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func TestTheRootSignsOnlyTheCharterThatWasAskedFor(t *testing.T) {
	const a, b, gone = "ops/000000000000000a", "ops/000000000000000b", "ops/000000000000000c"
	peers := []*a2anodev1.Peer{{Id: a, Name: "a", Self: true}, {Id: b, Name: "b"}}
	charter := func(sequence uint64, ledger string, epoch uint32, founder string, removed ...string) *peerv1.Record {
		return &peerv1.Record{Sequence: sequence, Kind: &peerv1.Record_Charter{
			Charter: &peerv1.Charter{Ledger: ledger, Epoch: epoch, Founder: founder, Removed: removed},
		}}
	}
	authority, err := ca.NewAuthority("acme", time.Now())
	if err != nil {
		t.Fatal(err)
	}
	unverified, err := record.SignAsRoot(authority, charter(2, "l", 1, b, gone))
	if err != nil {
		t.Fatal(err)
	}
	current, unsigned := unverified.Signed, &peerv1.SignedRecord{Record: unverified.Signed.GetRecord()}
	found := &a2anodev1.DraftCharterRequest{Action: a2anodev1.DraftCharterRequest_ACTION_INIT}
	remove := &a2anodev1.DraftCharterRequest{Action: a2anodev1.DraftCharterRequest_ACTION_REMOVE, Voter: "b"}
	renew := &a2anodev1.DraftCharterRequest{Action: a2anodev1.DraftCharterRequest_ACTION_RECOVER}

	for i, c := range []struct {
		request *a2anodev1.DraftCharterRequest
		current *peerv1.SignedRecord
		draft   *peerv1.Record
		refusal string
	}{
		{found, nil, charter(1, "l", 1, a), ""},
		{remove, current, charter(3, "l", 1, b, gone, b), ""},
		{renew, current, charter(3, "l", 2, a, gone), ""},
		{found, nil, record.RevokeNamespace("ops", time.Now()), "not a ledger's charter"},
		{found, nil, charter(1<<63, "l", 1, a), "does not follow"},
		{found, current, charter(3, "m", 2, a, gone), "would replace"},
		{remove, unsigned, charter(3, "l", 1, b, gone, b), "did not sign"},
		{remove, current, charter(3, "m", 1, b, gone, b), "another ledger"},
		{remove, current, charter(3, "l", 2, a, gone, b), "new epoch"},
		{remove, current, charter(3, "l", 1, b, gone, a), "alone"},
		{remove, current, charter(3, "l", 1, b, gone, b, a), "alone"},
		{remove, current, charter(3, "l", 1, b, b), "brings back"},
		{renew, current, charter(3, "l", 9, a, gone), "next epoch"},
		{renew, current, charter(3, "l", 2, b, gone), "not in contact"},
		{renew, current, charter(3, "l", 2, a), "which voters"},
	} {
		rec, err := checkDraft(authority.Fleet(), c.request, peers, &a2anodev1.CharterDraft{Draft: c.draft, Current: c.current})
		switch {
		case c.refusal == "" && !proto.Equal(rec, c.draft):
			t.Errorf("case %d: got %v (%v), want the draft", i, rec, err)
		case c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)):
			t.Errorf("case %d: got %v, want an error that says %q", i, err, c.refusal)
		}
	}
}
