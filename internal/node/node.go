// Package node wires the parts of a node together and owns their lifetimes.
//
// It decides nothing about records, links or lookups. A node is opened once, run
// once, and closed when that run ends.
package node

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience/exchange"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/gossip"
	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/publisher"
	"github.com/a2a-node/a2a-node/internal/source"
	"github.com/a2a-node/a2a-node/ledger"
	"github.com/a2a-node/a2a-node/partner"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/server"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/intermediate"
)

// shutdownTimeout is how long a stopping node waits for a peer to have its withdrawals.
const shutdownTimeout = 2 * time.Second

// ErrCrash stops a node without notifying its peers, as a kill would, when it is the cause
// with which Run's context ends.
var ErrCrash = errors.New("crash")

// A Node is one member of a fleet.
type Node struct {
	cfg       Config
	folder    *dataFolder
	store     *cardstore.Store
	sources   *source.Set
	gossip    *gossip.Gossip
	gateway   *partner.Gateway
	ledger    *ledger.Ledger
	server    *server.Server
	publisher *publisher.Publisher
	keys      *exchange.Exchange
	model     *searchModel
	enrolment enrolment

	credentialFiles keyFiles[*signing.Credential]
	issuerFiles     keyFiles[*intermediate.Authority]
}

// Open loads the credential, the cache and the cards. A node that has to enrol waits here until
// it has. Nothing else is sent or served until [Node.Run], which the caller must call.
func Open(ctx context.Context, cfg Config) (*Node, error) {
	if err := cfg.complete(); err != nil {
		return nil, err
	}
	folder, err := inspectFolder(cfg.DataDir)
	if err != nil {
		return nil, err
	}
	n := &Node{cfg: cfg, folder: folder}
	credential, err := n.obtainCredential(ctx)
	if err != nil {
		return nil, err
	}
	if err := cfg.checkVoter(credential); err != nil {
		return nil, err
	}
	if n.store, err = n.openStore(credential.Fleet(), credential.Identity().Lineage); err != nil {
		return nil, err
	}
	if err := n.assemble(ctx, credential); err != nil {
		return nil, errors.Join(err, n.store.Close())
	}
	return n, nil
}

// Run runs the node until ctx ends. It then withdraws the node's agents, waits
// briefly for a peer to have that and for its calls to end, and closes the node.
func (n *Node) Run(ctx context.Context) error {
	// The parts outlive ctx, since shutdown needs them.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	parts, running := errgroup.WithContext(running)
	for _, part := range []func(context.Context) error{
		n.store.Run, n.publisher.Run, n.keys.Run, n.sources.Run, n.gossip.Run, n.gateway.Run, n.ledger.Run, n.followKeys, n.runEnrolment, n.model.Run,
	} {
		parts.Go(func() error { return part(running) })
	}
	if n.cfg.API != nil {
		parts.Go(func() error { return n.server.Serve(running, n.cfg.API) })
	}
	if n.cfg.Metrics != nil {
		parts.Go(func() error { return n.server.ServeProbes(running, n.cfg.Metrics) })
	}

	select {
	case <-running.Done():
	case <-ctx.Done():
		if !errors.Is(context.Cause(ctx), ErrCrash) {
			n.shutdown(running)
			n.server.FinishCalls()
		}
	}
	stop()
	err := parts.Wait()
	if !errors.Is(context.Cause(ctx), ErrCrash) {
		if err := n.publisher.BackUp(); err != nil {
			n.cfg.Log.Warn("cannot back up the cards from the API", "error", err)
		}
	}
	if err := n.store.Close(); err != nil {
		n.cfg.Log.Warn("the cache was not saved whole; it will refill from peers", "error", err)
	}
	return err
}

func (n *Node) shutdown(ctx context.Context) {
	err := n.publisher.Leave()
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	if err == nil && n.gossip.Stats().Links > 0 {
		err = n.gossip.Flush(ctx)
	}
	if err != nil {
		n.cfg.Log.Warn("stopping without a confirmed withdrawal; peers may show this node's agents as stale", "error", err)
	}
}

// ID is the node's id. It changes only when another node proves to share it.
func (n *Node) ID() string { return n.publisher.ID() }

// Credential is the one that the node signs with now.
func (n *Node) Credential() *signing.Credential { return n.publisher.Credential() }

// Publish is [publisher.Publisher.Publish].
func (n *Node) Publish(cards []*agentcard.Card, ttl time.Duration, weight record.Weight, visibleTo ...string) ([]cardstore.Match, error) {
	return n.publisher.Publish(cards, ttl, weight, visibleTo...)
}

// Declare is [publisher.Publisher.Declare].
func (n *Node) Declare(d publisher.Declaration) error { return n.publisher.Declare(d) }

// Withdraw is [publisher.Publisher.Withdraw].
func (n *Node) Withdraw(agent, node string) error { return n.publisher.Withdraw(agent, node) }

// Prune is [publisher.Publisher.Prune].
func (n *Node) Prune(age time.Duration) ([]cardstore.DeadNode, error) { return n.publisher.Prune(age) }

// GossipStats counts links, refusals and the pool's verdicts.
func (n *Node) GossipStats() core.Stats { return n.gossip.Stats() }

// Store is the node's cache.
func (n *Node) Store() *cardstore.Store { return n.store }

// Ready is nil once the first sync has finished or failed.
func (n *Node) Ready() error {
	if !n.gossip.Ready() || !n.keys.Ready() {
		return fault.Errorf(fault.ErrUnavailable, "the first sync has not finished")
	}
	return nil
}

// Unsynced is why "no match" is not yet an answer, or nil. If it is a
// [fault.ErrPartial], neither is a match.
func (n *Node) Unsynced() error {
	err := n.gossip.Unsynced()
	if err == nil && !n.keys.Ready() {
		return errAwaitingKeys
	}
	return err
}

func (n *Node) view() cardstore.View { return n.store.View(cardstore.Caller{}) }
