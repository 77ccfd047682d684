package cardstore_test

import (
	"github.com/a2a-node/a2a-node/record"

	"testing"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func TestWhichCharterWinsDoesNotDependOnItsHash(t *testing.T) {
	f := newForge()
	founded := f.now.UnixMilli()
	sign := func(ledger string, sequence uint64, epoch uint32, foundedAt, signedAt int64) *record.Unverified {
		return must(record.SignAsRoot(f.authority, &peerv1.Record{Sequence: sequence, SignedAt: signedAt, Kind: &peerv1.Record_Charter{
			Charter: &peerv1.Charter{Ledger: ledger, Epoch: epoch, Founder: nodeV, FoundedAt: foundedAt},
		}}))
	}
	for name, pair := range map[string]func(later int64) (winner, loser *record.Unverified){
		"the first founding": func(later int64) (*record.Unverified, *record.Unverified) {
			return sign("a", 1, 1, 0, founded), sign("b", 1, 1, 0, later)
		},
		"the first founding, against a second with changes": func(later int64) (*record.Unverified, *record.Unverified) {
			return sign("a", 1, 1, 0, founded), sign("b", 3, 2, later, later)
		},
		"a change that dropped the time of founding": func(later int64) (*record.Unverified, *record.Unverified) {
			return sign("a", 3, 1, 0, later), sign("a", 2, 1, founded, founded)
		},
		"a recovery, against a removal": func(later int64) (*record.Unverified, *record.Unverified) {
			return sign("a", 2, 2, founded, later), sign("a", 2, 1, founded, founded)
		},
		"the earlier of two recoveries": func(later int64) (*record.Unverified, *record.Unverified) {
			return sign("a", 2, 2, founded, founded), sign("a", 2, 2, founded, later)
		},
	} {
		for delay := range int64(16) {
			winner, loser := pair(founded + 1 + delay)
			if !winner.Supersedes(&record.Verified{Unverified: *loser}, nil, f.now) || loser.Supersedes(&record.Verified{Unverified: *winner}, nil, f.now) {
				t.Fatalf("%s does not win", name)
			}
		}
	}
}

func TestCheckpointsThinOutWithAgeAndEveryEntryKeepsOneNearIt(t *testing.T) {
	const day, days = 24 * time.Hour, 1000
	f := newForge()
	f.credentials["pay"] = must(f.authority.Issue(ca.Request{Namespace: "pay", Voter: true, Life: 2 * days * day}, f.now))
	c := f.open(t)
	for index := range uint64(days) {
		c.admit(t, f.sign(nodeA, &peerv1.Record{Sequence: 1, SignedAt: f.now.UnixMilli(), Kind: &peerv1.Record_Checkpoint{
			Checkpoint: &peerv1.Checkpoint{Node: nodeA, Index: index},
		}}))
		c.pass(day)
	}
	kept := make(map[uint64]bool)
	for _, rec := range c.Records(peerv1.Kind_KIND_CHECKPOINT) {
		kept[rec.GetCheckpoint().GetIndex()] = true
	}
	if len(kept) > 128 {
		t.Errorf("%d checkpoints of %d are kept", len(kept), days)
	}
	for index := range uint64(days) {
		next := index
		for next < days && !kept[next] {
			next++
		}
		if age := days - index; next-index > age/16 {
			t.Fatalf("an entry that is %d days old waits %d days for a checkpoint", age, next-index)
		}
	}
}
