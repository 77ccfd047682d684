package ledger

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// admit hands a record to the cache's gate, and so to gossip.
func (l *Ledger) admit(proof *peerv1.Entry) error {
	claim, err := l.store.Decode(proof.GetRecord())
	if err != nil {
		return err
	}
	if _, wanted := l.store.Needs(claim); !wanted {
		return nil
	}
	blobs := make(cardstore.Blobs)
	blobs.Add(proof.GetChain())
	_, err = l.store.Admit([]*cardstore.Claim{claim}, blobs, cardstore.Origin{})
	return err
}

func (l *Ledger) sign(record *peerv1.Record) (*peerv1.Entry, error) {
	credential := l.self.Credential()
	record.SignedAt = l.now().UnixMilli()
	claim, err := cardstore.Sign(credential, record)
	if err != nil {
		return nil, err
	}
	return &peerv1.Entry{Record: claim.Signed, Chain: credential.Identity().Chain()}, nil
}

// announce gossips the history's policy and its head. Every voter does, so a
// policy spreads even if the leader dies on committing it.
func (v *voter) announce(g *group) error {
	var policy *peerv1.Entry
	var progress *peerv1.Progress
	err := v.file.read(func(b book) (err error) {
		if progress = b.progress; progress.GetGroup() == g.name && !proto.Equal(progress, v.announced) {
			policy, err = b.policy()
		}
		return err
	})
	if err != nil || progress.GetGroup() != g.name || progress.GetApplied() == 0 {
		return err
	}
	if v.announced = progress; policy != nil {
		if err := v.admit(policy); err != nil {
			v.log.Error("the ledger holds a policy that does not pass the gate", "error", err)
		}
	}
	v.checkpoint(progress)
	return nil
}

func (v *voter) checkpoint(progress *peerv1.Progress) {
	charter := v.charter()
	if progress.GetEntries() == 0 || groupOf(charter) != progress.GetGroup() || time.Since(v.checkpointed) < checkpointInterval {
		return
	}
	checkpoint := &peerv1.Checkpoint{
		Node: v.self.ID(), Ledger: charter.GetLedger(), Epoch: charter.GetEpoch(), Index: progress.GetEntries(), Hash: progress.GetHead(),
	}
	record := &peerv1.Record{Sequence: 1, Kind: &peerv1.Record_Checkpoint{Checkpoint: checkpoint}}
	if held := v.store.Record(cardstore.CheckpointKey(checkpoint.GetNode(), v.now())); held != nil {
		if proto.Equal(held.GetCheckpoint(), checkpoint) {
			return
		}
		record.Sequence += held.GetSequence()
	}
	v.checkpointed = time.Now()
	proof, err := v.sign(record)
	if err == nil {
		err = v.admit(proof)
	}
	if err != nil {
		v.log.Debug("cannot sign a checkpoint", "error", err) // The publisher has the same trouble, and tells of it.
	}
}
