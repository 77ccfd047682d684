package cli

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// checkDraft returns the record to sign. It is made afresh from the fields that
// were checked, so that the root signs nothing else that the node has put there.
func checkDraft(fleet *signing.Fleet, request *a2anodev1.DraftCharterRequest, peers []*a2anodev1.Peer, draft *a2anodev1.CharterDraft) (*peerv1.Record, error) {
	current, err := currentCharter(fleet, draft.GetCurrent())
	if err != nil {
		return nil, err
	}
	old, got := current.GetCharter(), draft.GetDraft().GetCharter()
	founding := request.GetAction() == a2anodev1.DraftCharterRequest_ACTION_INIT
	switch {
	case got.GetLedger() == "":
		return nil, errors.New("is not a ledger's charter")
	case request.GetLastSigned() != nil && !proto.Equal(draft.GetCurrent(), request.GetLastSigned()):
		return nil, errors.New("does not follow the last charter in the fleet's folder")
	case founding && old != nil:
		return nil, errors.New("would replace the ledger that the fleet has")
	case !founding && got.GetLedger() != old.GetLedger():
		return nil, errors.New("is of another ledger")
	case draft.GetDraft().GetSequence() != current.GetSequence()+1:
		return nil, errors.New("does not follow the charter in force")
	}
	if request.GetAction() == a2anodev1.DraftCharterRequest_ACTION_REMOVE {
		err = checkRemoval(old, got, request.GetVoter(), peers)
	} else {
		err = checkNewEpoch(old, got, peers)
	}
	if err != nil {
		return nil, err
	}
	if got.GetEpoch() != old.GetEpoch() && draft.GetWarning() == "" {
		got.InheritedEntries = nil // A node of an earlier version has copied the last epoch's.
	}
	return &peerv1.Record{Sequence: current.GetSequence() + 1, Kind: &peerv1.Record_Charter{Charter: &peerv1.Charter{
		Ledger: got.GetLedger(), Epoch: got.GetEpoch(), Founder: got.GetFounder(), Removed: got.GetRemoved(),
		FoundedAt: current.FoundedAt(), InheritedEntries: got.InheritedEntries,
	}}}, nil
}

// currentCharter returns an empty record for a fleet that has no ledger.
func currentCharter(fleet *signing.Fleet, signed *peerv1.SignedRecord) (*record.Unverified, error) {
	if signed == nil {
		return &record.Unverified{}, nil
	}
	unverified, err := record.Parse(signed)
	if err != nil || unverified.GetCharter() == nil || (record.Verifier{Fleet: fleet}).VerifyRoot(unverified) != nil {
		return nil, errors.New("builds on a charter that the root did not sign")
	}
	return unverified, nil
}

func checkNewEpoch(old, got *peerv1.Charter, peers []*a2anodev1.Peer) error {
	switch {
	case got.GetEpoch() != old.GetEpoch()+1:
		return errors.New("does not begin the next epoch")
	case !slices.ContainsFunc(peers, func(p *a2anodev1.Peer) bool {
		return (p.GetSelf() || p.GetInContact()) && p.GetId() == got.GetFounder()
	}):
		return errors.New("gives the ledger to a node that is not in contact")
	case !slices.Equal(got.GetRemoved(), old.GetRemoved()):
		return errors.New("changes which voters are removed")
	}
	return nil
}

func checkRemoval(old, got *peerv1.Charter, voter string, peers []*a2anodev1.Peer) error {
	added := slices.DeleteFunc(slices.Clone(got.GetRemoved()), func(id string) bool { return slices.Contains(old.GetRemoved(), id) })
	restores := slices.ContainsFunc(old.GetRemoved(), func(id string) bool { return !slices.Contains(got.GetRemoved(), id) })
	switch {
	case got.GetEpoch() != old.GetEpoch() || got.GetFounder() != old.GetFounder():
		return errors.New("begins a new epoch")
	case restores:
		return errors.New("brings back a voter that was removed")
	case len(added) != 1 || !namesNode(added[0], voter, peers):
		return fmt.Errorf("removes %.200q, and not %.80q alone", added, voter)
	}
	return nil
}

// namesNode reports whether voter is the id, or the name of the node that has it.
func namesNode(id, voter string, peers []*a2anodev1.Peer) bool {
	if record.IsNodeID(voter) {
		return id == voter
	}
	return slices.ContainsFunc(peers, func(p *a2anodev1.Peer) bool { return p.GetId() == id && p.GetName() == voter })
}
