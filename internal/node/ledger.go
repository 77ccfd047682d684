package node

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/ledger"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// ledgerDir is a voter's folder within the data folder.
const ledgerDir = "ledger"

func (cfg *Config) checkVoter(credential *signing.Credential) error {
	if identity := credential.Identity(); cfg.Voter && !identity.Voter {
		return fmt.Errorf("cannot vote with %s: it was not issued to a voter\n  get one that was with `a2a-node issue %s --voter --out new.pem`, or run without --voter",
			cfg.Credential, identity.Namespace)
	}
	return nil
}

func (n *Node) openLedger() (err error) {
	n.ledger, err = ledger.Open(ledger.Config{
		Store: n.store, Self: n, Keys: n.keys, Port: n.gossip.Protocol(ledger.Protocol), Region: n.cfg.Region,
		Voter: n.cfg.Voter, Dir: filepath.Join(n.cfg.DataDir, ledgerDir), Now: n.cfg.Now, Log: n.cfg.Log,
	})
	return err
}

// Synced is why this node may not have heard of the fleet's ledger yet, or nil.
func (n *Node) Synced() error {
	if err := cmp.Or(n.Unsynced(), n.Ready()); err != nil {
		return fault.Errorf(fault.ErrUnavailable, "this node cannot tell yet whether the fleet has a ledger: %w", err)
	}
	return nil
}

// Ledger describes the ledger and its voters.
func (n *Node) Ledger(ctx context.Context) (*a2anodev1.Ledger, error) { return n.ledger.Status(ctx) }

// DraftCharter builds a change to the ledger, for the root to sign.
func (n *Node) DraftCharter(ctx context.Context, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error) {
	return n.ledger.Draft(ctx, request)
}

// EnactCharter puts a charter that the root has signed into effect.
func (n *Node) EnactCharter(ctx context.Context, charter *peerv1.SignedRecord) error {
	return n.ledger.Enact(ctx, charter)
}

// ApplyPolicy returns once the ledger has committed rules that the root has signed.
func (n *Node) ApplyPolicy(ctx context.Context, rules *peerv1.SignedRecord) error {
	return n.ledger.Apply(ctx, rules)
}

// History yields the entries about an agent in order, or all if agent is empty.
func (n *Node) History(ctx context.Context, agent string) iter.Seq2[*peerv1.Entry, error] {
	return n.ledger.History(ctx, agent)
}
