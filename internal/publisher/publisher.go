// Package publisher signs the records of this node and of its agents.
//
// It holds the desired state, and reconciles the store with that, after each change and
// at intervals. So one path covers a new card, a renewal, a new credential, a restored
// disk, and a retry after the disk or the clock has failed.
package publisher

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/lasterror"
	"github.com/a2a-node/a2a-node/internal/wake"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// Config is what a [Publisher] needs.
type Config struct {
	Store      *cardstore.Store
	Credential *signing.Credential
	// Dir is the data folder, where the node's id is kept.
	Dir                   string
	Name, Region, Address string
	Loopback              uint64
	// Weight is for the agents that have none of their own.
	Weight record.Weight
	// Voter offers this node's vote to the ledger.
	Voter bool
	// Issuer, unless it is nil, says what this node issues, or returns nil.
	Issuer func() *peerv1.Issuer
	Keys   Keys
	// Sources names every --card source. One that has not declared itself yet
	// keeps the agents that it had, as down.
	Sources []string
	// AllowingSecrets names the sources that may keep a card that seems to hold a secret.
	AllowingSecrets []string
	Now             func() time.Time
	Log             *slog.Logger
}

// A Publisher signs this node's records. It is safe for concurrent use.
type Publisher struct {
	cfg    Config
	store  *cardstore.Store
	host   string // the advertised host
	bootID uint64
	woken  wake.Signal

	credential atomic.Pointer[signing.Credential]
	id         atomic.Pointer[string]
	failure    lasterror.Value

	// mu is held while records are signed and written, so that each has a
	// sequence number above the last.
	mu      sync.Mutex
	agents  map[string]*agent
	pending map[uint64]bool // sources that have not declared themselves
	// secrets is whether each card that a pending source had holds one, by its hash.
	secrets map[record.Hash]bool
	// deleted is when names were withdrawn, in Unix milliseconds, or sinceStart.
	deleted map[string]int64
	left    bool
	// unsaved is the changes to cards from the API that the disk has yet to take.
	// A nil card is removed.
	unsaved map[string]*peerv1.Posted
	lost    map[string]Loss
	drains  drains
	// reconciledAt is when the last pass began.
	reconciledAt time.Time
	// See backup.go.
	hasBackup, restored bool

	// The node's own record has its own lock, so that news of a lost link never
	// waits for the disk.
	self selfRecord
}

// New prepares a publisher. It signs nothing yet.
func New(cfg Config) (*Publisher, error) {
	host, _, err := net.SplitHostPort(cfg.Address)
	if err != nil {
		return nil, err
	}
	p := &Publisher{
		cfg: cfg, store: cfg.Store, host: host, bootID: rand.Uint64(), woken: wake.New(),
		agents: make(map[string]*agent), pending: make(map[uint64]bool), deleted: make(map[string]int64),
		unsaved: make(map[string]*peerv1.Posted), lost: make(map[string]Loss), secrets: make(map[record.Hash]bool),
	}
	p.credential.Store(cfg.Credential)
	if err := p.loadID(); err != nil {
		return nil, err
	}
	for _, source := range cfg.Sources {
		p.pending[sourceID(source)] = true
	}
	if err := p.restorePosted(); err != nil {
		return nil, err
	}
	p.store.Listen(p.onAdmitted)
	return p, nil
}

// onAdmitted wakes the publisher when a peer brings a record about this node, or a
// revocation, which may have taken one away.
func (p *Publisher) onAdmitted(records []*record.Verified, origin record.Origin) {
	if origin.Peer == "" {
		return
	}
	id := p.ID()
	for _, rec := range records {
		if rec.Key.Node == id || rec.GetRevocation() != nil {
			p.Wake()
			return
		}
	}
}

// Wake has a running publisher reconcile at once.
func (p *Publisher) Wake() { p.woken.Notify() }

// Run keeps the node's records current until ctx ends.
func (p *Publisher) Run(ctx context.Context) error {
	tick := time.NewTicker(reconcileInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
			if !p.isDue() {
				continue
			}
		case <-p.woken:
		}
		_ = p.Reconcile() // Err reports it.
	}
}

// isDue reports whether a tick should reconcile. That reads every agent's record, so a node with thousands
// lets ticks pass, but for the end of a ttl or a failure.
func (p *Publisher) isDue() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if now.Sub(p.reconciledAt) >= time.Duration(len(p.agents)/agentsPerTick)*reconcileInterval || p.Err() != nil || p.canSign() != nil {
		return true
	}
	for _, a := range p.agents {
		if !a.deadline.Before(p.reconciledAt) && !a.deadline.After(now) {
			return true
		}
	}
	return false
}

// Reconcile signs a record wherever the store differs from the desired state.
func (p *Publisher) Reconcile() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reconciledAt = time.Now()
	err := p.reconcileOnce()
	if errors.Is(err, errNeedsNewID) {
		if err = p.changeID(err); err == nil {
			err = p.reconcileOnce()
		}
	}

	var failing map[record.Key]bool
	if err != nil {
		failing = p.failing()
	}
	p.store.SetFailing(failing)
	switch p.failure.Set(err) {
	case lasterror.Failed:
		p.cfg.Log.Error("cannot publish", "error", err)
	case lasterror.Recovered:
		p.cfg.Log.Info("publishing again")
	}
	return err
}

func (p *Publisher) reconcileOnce() error {
	if err := p.canSign(); err != nil {
		return err
	}
	return errors.Join(p.reconcileSelf(), p.reconcileAgents())
}

func (p *Publisher) canSign() error {
	if err := p.store.CheckIdentity(p.Credential().Identity(), p.cfg.Now()); err != nil {
		return fault.Errorf(fault.ErrUnavailable, "this node cannot sign: %w", err)
	}
	return nil
}

// Err is why the last attempt to reconcile failed, or nil.
func (p *Publisher) Err() error { return p.failure.Err() }

// Credential is the one that the node signs with now.
func (p *Publisher) Credential() *signing.Credential { return p.credential.Load() }

// Rotate takes a new credential of the same fleet and namespace, and signs
// everything again with it.
func (p *Publisher) Rotate(credential *signing.Credential) error {
	old := p.Credential()
	if credential.Fleet().ID() != old.Fleet().ID() {
		return fmt.Errorf("it belongs to another fleet, named %q, than this node's %q", credential.Fleet().Name(), old.Fleet().Name())
	}
	if is, was := credential.Identity().Namespace, old.Identity().Namespace; is != was {
		return fmt.Errorf("it is for namespace %s, and this node publishes in %s; to move it, restart it with another --data-dir", is, was)
	}
	now := p.cfg.Now()
	if err := p.store.CheckIdentity(credential.Identity(), now); err != nil && p.canSign() == nil {
		return err
	}
	if p.cfg.Voter && !credential.Identity().Voter {
		return errors.New("this node votes, and that credential was not issued with --voter")
	}
	p.credential.Store(credential)
	p.Wake()
	return nil
}

// retire withdraws the node's agents for good. Cards from the API stay on disk.
func (p *Publisher) retire() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.left = true
	if err := p.canSign(); err != nil {
		return err
	}
	return p.reconcileAgents()
}

// Leave withdraws the node's agents and then the node, for good.
func (p *Publisher) Leave() error {
	err := p.retire()
	if p.canSign() != nil {
		return err
	}
	return errors.Join(err, p.leaveSelf())
}
