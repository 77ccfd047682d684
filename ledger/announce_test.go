package ledger

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

type signer struct {
	named
	credential *signing.Credential
}

func (s signer) Credential() *signing.Credential { return s.credential }

// A listeningStore holds a charter, and notes which ledger each policy that it is given names.
type listeningStore struct {
	Replica
	charter *record.Verified
	ledgers []string
}

func (a *listeningStore) Charter() *record.Verified        { return a.charter }
func (*listeningStore) Record(record.Key) *record.Verified { return nil }

func (*listeningStore) Decode(signed *peerv1.SignedRecord) (*record.Unverified, error) {
	return record.Parse(signed)
}

func (a *listeningStore) MissingBlobs(rec *record.Unverified) ([]record.Hash, bool) {
	if policy := rec.GetPolicy(); policy != nil {
		a.ledgers = append(a.ledgers, policy.GetLedger())
	}
	return nil, false
}

func TestPolicyIsNotSignedOverToALedgerWhoseCharterArrivesDuringAStep(t *testing.T) {
	const self = "platform/0123456789abcdef"
	now := time.Now()
	authority, err := ca.NewAuthority("acme", now)
	must(t, err)
	credential, err := authority.Issue(ca.Request{Namespace: "platform", Voter: true}, now)
	must(t, err)
	asRoot := func(rec *peerv1.Record) *record.Verified {
		rec.Sequence, rec.SignedAt = 1, now.UnixMilli()
		signed, err := record.SignAsRoot(authority, rec)
		must(t, err)
		return &record.Verified{Unverified: *signed}
	}
	charter := func(ledger string) *record.Verified {
		return asRoot(&peerv1.Record{Kind: &peerv1.Record_Charter{Charter: &peerv1.Charter{Ledger: ledger, Epoch: 1, Founder: self}}})
	}
	own, other := charter("own"), charter("other")

	m, store := newMachine(t), new(listeningStore)
	m.group = groupOf(own.GetCharter())
	must(t, m.leaveEpoch(nil))
	v := &voter{file: m.file, Ledger: &Ledger{
		store: store, self: signer{named{id: self}, credential}, dir: t.TempDir(), now: time.Now, log: slog.New(slog.DiscardHandler),
	}}
	policy, err := v.countersign(&asRoot(&peerv1.Record{Kind: &peerv1.Record_Rules{Rules: new(peerv1.Rules)}}).Unverified, own)
	must(t, err)
	command, err := proto.Marshal(&peerv1.Command{Proposed: policy})
	must(t, err)
	must(t, m.Apply(&raft.Log{Index: 1, Data: command}).(applyResult).err)

	for _, store.charter = range []*record.Verified{other, own} {
		must(t, v.announce(&group{name: m.group}))
	}
	if want := []string{"own"}; !slices.Equal(store.ledgers, want) {
		t.Errorf("policies were announced for %q, want %q", store.ledgers, want)
	}
}
