package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Fleet says which root the node trusts.
func (c *Client) Fleet(ctx context.Context) (*a2anodev1.Fleet, error) {
	return c.governance.GetFleet(ctx, &a2anodev1.GetFleetRequest{})
}

// PreviewRevocation lists what would go if a credential or a namespace were
// revoked now.
func (c *Client) PreviewRevocation(ctx context.Context, request *a2anodev1.PreviewRevocationRequest) (*a2anodev1.Revocation, error) {
	return c.governance.PreviewRevocation(ctx, request)
}

// Revoke submits a revocation that the root has signed, and returns once a node
// that is not revoked has stored it.
func (c *Client) Revoke(ctx context.Context, revocation *peerv1.SignedRecord) (*a2anodev1.Revocation, error) {
	return c.governance.Revoke(ctx, &a2anodev1.RevokeRequest{Revocation: revocation})
}

// PreviewRoot says which roots the node has in force, and which nodes would be cut
// off if root, which may be nil, took their place.
func (c *Client) PreviewRoot(ctx context.Context, root *peerv1.Root) (*a2anodev1.RootPreview, error) {
	return c.governance.PreviewRoot(ctx, &a2anodev1.PreviewRootRequest{Root: root})
}

// UpdateRoot submits a rotation or a retirement that the latest root has signed, and
// returns as [Client.Revoke] does.
func (c *Client) UpdateRoot(ctx context.Context, root *peerv1.SignedRecord) (*a2anodev1.RootUpdate, error) {
	return c.governance.UpdateRoot(ctx, &a2anodev1.UpdateRootRequest{Root: root})
}

// Partners describes the fleet's partners.
func (c *Client) Partners(ctx context.Context) (*a2anodev1.Partners, error) {
	return c.governance.ListPartners(ctx, &a2anodev1.ListPartnersRequest{})
}

// PartnerRecords returns the root's last record of each partner, removals included.
func (c *Client) PartnerRecords(ctx context.Context) ([]*peerv1.SignedRecord, error) {
	anchors, err := c.governance.GetAnchors(ctx, &a2anodev1.GetAnchorsRequest{})
	return anchors.GetPartners(), err
}

// UpdatePartner submits the root's record that adds, changes or removes a partner, and returns
// as [Client.Revoke] does. If the fleet has a later one, the error's code is FailedPrecondition.
func (c *Client) UpdatePartner(ctx context.Context, partner *peerv1.SignedRecord) (*a2anodev1.Partner, error) {
	return c.governance.UpdatePartner(ctx, &a2anodev1.UpdatePartnerRequest{Partner: partner})
}

// Policy returns the policy in force on the node. Version 0 means none.
func (c *Client) Policy(ctx context.Context) (*a2anodev1.Policy, error) {
	return c.governance.GetPolicy(ctx, &a2anodev1.GetPolicyRequest{})
}

// PreviewPolicy lists what rules would hide in place of the policy in force.
func (c *Client) PreviewPolicy(ctx context.Context, rules *peerv1.Rules) (*a2anodev1.PolicyPreview, error) {
	return c.governance.PreviewPolicy(ctx, &a2anodev1.PreviewPolicyRequest{Rules: rules})
}

// ApplyPolicy submits rules that the root has signed, and returns once the
// ledger has committed them. If another policy has taken their place, the
// error's code is FailedPrecondition.
func (c *Client) ApplyPolicy(ctx context.Context, rules *peerv1.SignedRecord) (*a2anodev1.Policy, error) {
	return c.governance.ApplyPolicy(ctx, &a2anodev1.ApplyPolicyRequest{Rules: rules})
}

// Ledger describes the ledger and its voters.
func (c *Client) Ledger(ctx context.Context) (*a2anodev1.Ledger, error) {
	return c.governance.GetLedger(ctx, &a2anodev1.GetLedgerRequest{})
}

// DraftCharter asks the node to word a change to the ledger. The draft is only
// the node's word: check what it says before the root signs it.
func (c *Client) DraftCharter(ctx context.Context, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error) {
	return c.governance.DraftCharter(ctx, request)
}

// EnactCharter puts a charter that the root has signed into effect.
func (c *Client) EnactCharter(ctx context.Context, charter *peerv1.SignedRecord) (*a2anodev1.Ledger, error) {
	return c.governance.EnactCharter(ctx, &a2anodev1.EnactCharterRequest{Charter: charter})
}

// Anchors returns what a history is checked against: the root certificate that
// the node trusts, in DER, and the checkpoints, charter, roots and revocations that
// it holds, each with only its record and chain set.
func (c *Client) Anchors(ctx context.Context) (root []byte, checkpoints []*peerv1.Entry, err error) {
	anchors, err := c.governance.GetAnchors(ctx, &a2anodev1.GetAnchorsRequest{})
	return anchors.GetRoot(), anchors.GetRecords(), err
}

// History yields the entries about an agent in order, or all entries if agent is
// empty. It verifies nothing. A history that breaks off ends with one error.
func (c *Client) History(ctx context.Context, agent string) iter.Seq2[*peerv1.Entry, error] {
	return func(yield func(*peerv1.Entry, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := c.governance.History(ctx, &a2anodev1.HistoryRequest{Agent: agent})
		if err != nil {
			yield(nil, c.explain(err, false))
			return
		}
		for started := false; ; started = true {
			entry, err := stream.Recv()
			switch {
			case errors.Is(err, io.EOF):
				return
			case started && status.Code(err) == codes.Unavailable:
				yield(nil, callError{fmt.Errorf("the history from %s broke off: %w", c.address, c.explain(err, true)), codes.Unavailable})
				return
			case err != nil:
				yield(nil, c.explain(err, true))
				return
			case !yield(entry, nil):
				return
			}
		}
	}
}
