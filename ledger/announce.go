package ledger

import (
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// admit passes a record to the store's gate, from which gossip spreads it.
func (l *Ledger) admit(proof *peerv1.Entry) error {
	rec, err := l.store.Decode(proof.GetRecord())
	if err != nil {
		return err
	}
	if _, wanted := l.store.MissingBlobs(rec); !wanted {
		return nil
	}
	blobs := make(record.Blobs)
	blobs.Add(proof.GetChain())
	_, err = l.store.Admit([]*record.Unverified{rec}, blobs, record.Origin{})
	return err
}

func (l *Ledger) sign(rec *peerv1.Record) (*peerv1.Entry, error) {
	credential := l.self.Credential()
	rec.SignedAt = l.now().UnixMilli()
	signed, err := record.Sign(credential, rec)
	if err != nil {
		return nil, err
	}
	return &peerv1.Entry{Record: signed.Signed, Chain: credential.Identity().Chain()}, nil
}

// charterOf returns nil if the charter in force is no longer that of g. Gossip may replace it at
// any moment, and what one ledger committed must never be signed in the name of another.
func (v *voter) charterOf(g *group) *record.Verified {
	if charter := v.store.Charter(); charter != nil && g != nil && groupOf(charter.GetCharter()) == g.name {
		return charter
	}
	return nil
}

// countersign signs, as this voter, that charter's ledger committed rules.
func (v *voter) countersign(rules *record.Unverified, charter *record.Verified) (*peerv1.Entry, error) {
	policy := &peerv1.Policy{Rules: rules.Signed, Ledger: charter.GetCharter().GetLedger()}
	return v.sign(&peerv1.Record{Sequence: rules.GetSequence(), Kind: &peerv1.Record_Policy{Policy: policy}})
}

// announcePolicy countersigns anew a policy that the history has taken over from
// another ledger, which nodes would otherwise rank below all of this one's.
func (v *voter) announcePolicy(policy *peerv1.Entry, charter *record.Verified) (err error) {
	if rec := recordIn(policy); rec != nil && rec.OfOtherLedger(charter) {
		if policy, err = v.countersign(rec.Rules, charter); err != nil {
			return err
		}
	}
	return v.admit(policy)
}

// announce gossips the history's policy and its head. Every voter does, so a
// policy spreads even if the leader dies on committing it.
func (v *voter) announce(g *group) error {
	charter := v.charterOf(g)
	if charter == nil {
		return nil
	}
	var policy *peerv1.Entry
	var progress *peerv1.Progress
	err := v.file.read(func(h historyTx) (err error) {
		progress = h.progress
		if progress.GetGroup() == g.name && !proto.Equal(progress, v.announced) {
			policy, err = h.policy()
		}
		return err
	})
	if err != nil || progress.GetGroup() != g.name || progress.GetApplied() == 0 {
		return err
	}
	v.announced = progress
	if policy != nil {
		if err := v.announcePolicy(policy, charter); err != nil {
			v.log.Error("the ledger holds a policy that does not pass the gate", "error", err)
		}
	}
	v.checkpoint(progress, charter.GetCharter())
	return nil
}

func (v *voter) checkpoint(progress *peerv1.Progress, charter *peerv1.Charter) {
	interval := checkpointInterval
	if v.headWanted.Load() {
		interval = askedCheckpointInterval
	}
	if progress.GetEntries() == 0 || time.Since(v.checkpointed) < interval {
		return
	}
	v.headWanted.Store(false)
	checkpoint := &peerv1.Checkpoint{
		Node: v.self.ID(), Ledger: charter.GetLedger(), Epoch: charter.GetEpoch(), Index: progress.GetEntries(), Hash: progress.GetHead(),
	}
	for _, aside := range v.lostHistories() {
		checkpoint.LostEntries += uint64(aside.entries)
	}
	rec := &peerv1.Record{Sequence: 1, Kind: &peerv1.Record_Checkpoint{Checkpoint: checkpoint}}
	if held := v.store.Record(record.CheckpointKey(checkpoint.GetNode(), v.now())); held != nil {
		// A voter that is refilling its history must not sign a checkpoint that is shorter
		// than its last.
		last := held.GetCheckpoint()
		if proto.Equal(last, checkpoint) || v.refilling && isOfEpoch(last, charter) && last.GetIndex() > checkpoint.GetIndex() {
			return
		}
		rec.Sequence += held.GetSequence()
	}
	v.checkpointed, v.refilling = time.Now(), false
	proof, err := v.sign(rec)
	if err == nil {
		err = v.admit(proof)
	}
	if err != nil {
		v.log.Debug("cannot sign a checkpoint", "error", err) // The publisher fails for the same reason, and reports it.
	}
}
