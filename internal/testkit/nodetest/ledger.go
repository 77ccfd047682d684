package nodetest

import (
	"fmt"

	"github.com/a2a-node/a2a-node/internal/node"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// StartVoter is [Fleet.Start] for a node that votes.
func (f *Fleet) StartVoter(namespace string, edits ...func(*node.Config)) *Node {
	f.tb.Helper()
	voting := func(cfg *node.Config) {
		cfg.Voter, cfg.Credential = true, f.Credential(ca.Request{Namespace: namespace, Voter: true})
	}
	return f.Start(namespace, append([]func(*node.Config){voting}, edits...)...)
}

// Found founds the ledger on a voter, and waits until the others have joined it.
func (f *Fleet) Found(founder *Node, others ...*Node) {
	f.tb.Helper()
	ctx := f.tb.Context()
	var draft *a2anodev1.CharterDraft
	Eventually(f.tb, "the founder can draft a charter", func() bool {
		draft, _ = founder.DraftCharter(ctx, &a2anodev1.DraftCharterRequest{Action: a2anodev1.DraftCharterRequest_ACTION_INIT})
		return draft != nil
	})
	charter, err := record.SignAsRoot(f.Authority, draft.GetDraft())
	must(f.tb, err)
	must(f.tb, founder.EnactCharter(ctx, charter.Signed))
	Eventually(f.tb, fmt.Sprintf("the ledger has %d voters", 1+len(others)), func() bool {
		status, err := founder.Ledger(ctx)
		return err == nil && status.GetQuorum() && len(status.GetVoters()) > len(others)
	})
}
