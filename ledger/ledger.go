// Package ledger gives a fleet what gossip cannot: one order of events. A few
// voters run Raft over the peer port, and agree on the policy and the history.
//
// The ledger is never on the path of a lookup, a publish or a revocation. It takes records
// from the cache (observe.go), orders them in a hash chain (statemachine.go), and hands
// the policy and the chain's head back to gossip (announce.go). A node that does not vote
// keeps no files and runs no goroutine: it forwards each request to a voter.
package ledger

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/a2a-node/a2a-node/audience"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// Protocol is the ledger's ALPN name on the peer port.
const Protocol = "a2a-ledger/1"

// A Port makes and takes connections to verified members of the fleet.
type Port interface {
	net.Listener
	Dial(ctx context.Context, address string) (net.Conn, error)
	Peer(net.Conn) *signing.Identity
}

// Self is the node. Its id and credential may change while it runs.
type Self interface {
	ID() string
	Credential() *signing.Credential
	// Synced returns an error while the node may not have heard of the fleet's ledger.
	Synced() error
}

// Keys has the keys with which this node reads private entries.
type Keys interface {
	// Fetch returns a key that is held, or that comes before ctx ends. Otherwise it returns nil.
	Fetch(context.Context, audience.Ref) *audience.Key
}

// Config is what a [Ledger] needs. All of it is required.
type Config struct {
	Store  Replica
	Self   Self
	Port   Port
	Keys   Keys
	Region string
	// Voter has the node vote, and keep its files in Dir.
	Voter bool
	Dir   string
	Now   func() time.Time
	Log   *slog.Logger
}

// A Ledger is one node's way to the fleet's ledger. It is safe for concurrent use.
type Ledger struct {
	store  Replica
	self   Self
	port   Port
	keys   Keys
	region string
	dir    string
	now    func() time.Time
	log    *slog.Logger
	voter  *voter // nil unless this node votes

	lostChanges *lostChangeWatch
}

// Open prepares a ledger. The caller must call [Ledger.Run], which closes it.
func Open(cfg Config) (_ *Ledger, err error) {
	l := &Ledger{store: cfg.Store, self: cfg.Self, port: cfg.Port, keys: cfg.Keys, region: cfg.Region, dir: cfg.Dir, now: cfg.Now, log: cfg.Log}
	l.lostChanges = watchLostChanges(l.store, l.log)
	if !cfg.Voter {
		return l, cfg.Port.Close()
	}
	if l.voter, err = newVoter(l); err != nil {
		return nil, fmt.Errorf("cannot vote: %w", err)
	}
	return l, nil
}

// Run votes until ctx ends. On a node that does not vote it returns at once.
func (l *Ledger) Run(ctx context.Context) error {
	if l.voter == nil {
		return nil
	}
	return l.voter.run(ctx)
}

// charter is nil in a fleet that has no ledger.
func (l *Ledger) charter() *peerv1.Charter {
	if held := l.store.Charter(); held != nil {
		return held.GetCharter()
	}
	return nil
}

func (l *Ledger) retirement() record.Retirement {
	return record.RetirementIn(l.store.Record(record.RootKey()))
}

// checkFounded returns an error unless the fleet has a ledger.
func (l *Ledger) checkFounded() error {
	if l.charter() != nil {
		return nil
	}
	if err := l.self.Synced(); err != nil {
		return err
	}
	return errNoLedger
}
