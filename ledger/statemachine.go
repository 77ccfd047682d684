package ledger

import (
	"context"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A stateMachine applies one group's commands to the file. Every voter gets the same
// history, since nothing here reads a clock or the cache.
type stateMachine struct {
	file      *historyFile
	group     string
	snapshots *snapshotStore
	// Once a write has failed no later command may be applied. The group is then
	// stopped, and replays from the last one that was saved.
	failed context.Context
	fail   context.CancelCauseFunc
}

// An applyResult is the result of a command: its policy's entry, or why it has none.
type applyResult struct {
	entry *peerv1.Entry
	err   error
}

// Apply implements [raft.FSM].
func (m *stateMachine) Apply(log *raft.Log) any {
	var v applyResult
	if m.failed.Err() == nil {
		err := m.file.write(func(h historyTx) (err error) {
			if log.Index <= h.progress.GetApplied() {
				return nil // Raft replays its log after a restart.
			}
			h.progress.Applied = log.Index
			v, err = execute(h, log.Data)
			return err
		})
		if err == nil {
			return v
		}
		m.fail(err)
	}
	return applyResult{err: uncertain("the leader cannot write its history: %v", context.Cause(m.failed))}
}

// execute returns an error only if the file fails, or the command is a later version's.
func execute(h historyTx, data []byte) (applyResult, error) {
	command := new(peerv1.Command)
	if proto.Unmarshal(data, command) != nil {
		return applyResult{err: fault.Errorf(fault.ErrInvalid, "the command is malformed")}, nil //nolint:nilerr // The file is sound.
	}
	if err := checkMessageFormat("a command of the ledger's leader", command.GetFormat()); err != nil {
		return applyResult{}, err
	}
	for _, proof := range command.GetObserved() {
		if err := observe(h, proof, command.GetAt()); err != nil {
			return applyResult{}, err
		}
	}
	if command.GetProposed() == nil {
		return applyResult{}, nil
	}
	return decide(h, command.GetProposed(), command.GetAt())
}

// recordIn returns an entry's record, or nil if no history could hold it.
func recordIn(proof *peerv1.Entry) *record.Unverified {
	rec, err := record.Parse(proof.GetRecord())
	if err != nil || !isHistoric(rec) {
		return nil
	}
	return rec
}

func observe(h historyTx, proof *peerv1.Entry, at int64) error {
	rec := recordIn(proof)
	if rec == nil || h.overBudget(rec.Namespace(), at) {
		return nil
	}
	last, err := h.last(rec.Key)
	if err != nil || !isNews(rec, last) {
		return err
	}
	return h.add(rec, proof, at)
}

// decide commits a policy if it follows the last. Rules that were committed before
// succeed again, so a caller who got no answer can safely repeat itself.
func decide(h historyTx, proof *peerv1.Entry, at int64) (applyResult, error) {
	rec := recordIn(proof)
	if rec == nil || rec.Rules == nil {
		return applyResult{err: fault.Errorf(fault.ErrInvalid, "the record is not a policy")}, nil
	}
	if h.bucket(rulesBucket).Get(rec.Rules.ID[:]) == nil {
		last, err := h.last(record.PolicyKey())
		if err != nil {
			return applyResult{}, err
		}
		if !follows(rec.Rules, last) {
			return applyResult{err: lostTo(last)}, nil
		}
		if err := h.add(rec, proof, at); err != nil {
			return applyResult{}, err
		}
	}
	entry, err := h.entry(h.bucket(rulesBucket).Get(rec.Rules.ID[:]))
	return applyResult{entry: entry}, err
}
