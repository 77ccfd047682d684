package ledger

import (
	"context"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A machine applies one group's commands to the file. Every voter gets the same
// history, since nothing here reads a clock or the cache.
type machine struct {
	file      *file
	group     string
	snapshots *snapshotStore
	// Once a write has failed no later command may be applied. The group is then
	// stopped, and replays from the last one that was saved.
	failed context.Context
	fail   context.CancelCauseFunc
}

// A verdict is what became of a command: its policy's entry, or why it has none.
type verdict struct {
	entry *peerv1.Entry
	err   error
}

// Apply implements [raft.FSM].
func (m *machine) Apply(log *raft.Log) any {
	var v verdict
	if m.failed.Err() == nil {
		err := m.file.write(func(b book) (err error) {
			if log.Index <= b.progress.GetApplied() {
				return nil // Raft replays its log after a restart.
			}
			b.progress.Applied = log.Index
			v, err = execute(b, log.Data)
			return err
		})
		if err == nil {
			return v
		}
		m.fail(err)
	}
	return verdict{err: uncertain("the leader cannot write its history: %v", context.Cause(m.failed))}
}

// execute returns an error only if the file fails, or the command is a later version's.
func execute(b book, data []byte) (verdict, error) {
	command := new(peerv1.Command)
	if proto.Unmarshal(data, command) != nil {
		return verdict{err: fault.Errorf(fault.ErrInvalid, "the command is malformed")}, nil //nolint:nilerr // The file is sound.
	}
	if err := checkMessageFormat("a command of the ledger's leader", command.GetFormat()); err != nil {
		return verdict{}, err
	}
	for _, proof := range command.GetObserved() {
		if err := observe(b, proof, command.GetAt()); err != nil {
			return verdict{}, err
		}
	}
	if command.GetProposed() == nil {
		return verdict{}, nil
	}
	return decide(b, command.GetProposed(), command.GetAt())
}

// claimIn returns an entry's record, or nil if no history could hold it.
func claimIn(proof *peerv1.Entry) *record.Unverified {
	claim, err := record.Parse(proof.GetRecord())
	if err != nil || !isHistoric(claim) {
		return nil
	}
	return claim
}

func observe(b book, proof *peerv1.Entry, at int64) error {
	claim := claimIn(proof)
	if claim == nil || b.overBudget(claim.Namespace(), at) {
		return nil
	}
	last, err := b.last(claim.Key)
	if err != nil || !isNews(claim, last) {
		return err
	}
	return b.add(claim, proof, at)
}

// decide commits a policy if it follows the last. Rules that were committed before
// succeed again, so a caller who got no answer can safely repeat itself.
func decide(b book, proof *peerv1.Entry, at int64) (verdict, error) {
	claim := claimIn(proof)
	if claim == nil || claim.Rules == nil {
		return verdict{err: fault.Errorf(fault.ErrInvalid, "the record is not a policy")}, nil
	}
	if b.bucket(rulesBucket).Get(claim.Rules.ID[:]) == nil {
		last, err := b.last(record.PolicyKey())
		if err != nil {
			return verdict{}, err
		}
		if !follows(claim.Rules, last) {
			return verdict{err: lostTo(last)}, nil
		}
		if err := b.add(claim, proof, at); err != nil {
			return verdict{}, err
		}
	}
	entry, err := b.entry(b.bucket(rulesBucket).Get(claim.Rules.ID[:]))
	return verdict{entry: entry}, err
}
