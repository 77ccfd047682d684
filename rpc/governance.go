package rpc

import (
	"context"
	"iter"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Governor is what the Governance service needs of a node, beyond its cache.
// Its errors are shown as those of [Node] are.
type Governor interface {
	// Revoke takes in a revocation, and returns once a node that is not revoked
	// has stored it.
	Revoke(ctx context.Context, revocation *peerv1.SignedRecord) error
	// Ledger describes the ledger and its voters.
	Ledger(ctx context.Context) (*a2anodev1.Ledger, error)
	// DraftCharter words a change to the ledger, for the root to sign.
	DraftCharter(ctx context.Context, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error)
	// EnactCharter puts a charter that the root has signed into effect.
	EnactCharter(ctx context.Context, charter *peerv1.SignedRecord) error
	// ApplyPolicy returns once the ledger has committed rules that the root has
	// signed. If another policy has taken their place, the error wraps
	// cardstore.ErrConflict.
	ApplyPolicy(ctx context.Context, rules *peerv1.SignedRecord) error
	// History yields the entries about an agent in order, or all entries if
	// agent is empty.
	History(ctx context.Context, agent string) iter.Seq2[*peerv1.Entry, error]
}
