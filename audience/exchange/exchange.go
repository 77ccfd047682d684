// Package exchange gets a node the keys of the audiences that it is in, and passes them on.
//
// A node that lacks a key signs a request (request.go), and a holder answers with a grant (grant.go). Both
// are records, so nodes outside the audience carry them.
//
// Its invariant: a key goes only to a valid credential of its audience, and only between nodes that know
// the same bars. So every holder knows of each revocation that the key's maker knew, and whom that covers never gets it.
package exchange

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/internal/lasterror"
	"github.com/a2a-node/a2a-node/internal/wake"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Store is this node's copy of the fleet's records. All but UnsealAwaiting are called from its listener too.
type Store interface {
	Listen(record.Listener)
	Record(record.Key) *record.Verified
	Records(...peerv1.Kind) []*record.Verified
	Nodes() []record.Peer
	// CheckIdentity returns an error if an identity is revoked, blocked, or not valid at now.
	CheckIdentity(identity *signing.Identity, now time.Time) error
	// Synced is false if the store may have lost a revocation.
	Synced() bool

	Keys() *audience.Ring
	// AwaitedKeys lists the keys that unread records name, by the namespace that published them.
	AwaitedKeys() map[string][]audience.Ref
	UnsealAwaiting()
}

// Self is the node that exchanges keys.
type Self interface {
	ID() string
	Credential() *signing.Credential
	// Joined reports whether the first sync has finished or failed. [Exchange.Wake] must follow its change.
	Joined() bool
	// SignAndAdmit publishes a record.
	SignAndAdmit(*peerv1.Record) error
	// KeysChanged follows a change in what [Exchange.Expects] says, or in what this node can read.
	KeysChanged()
}

// Config is what an [Exchange] needs.
type Config struct {
	Store Store
	Self  Self
	// Now is the wall clock.
	Now func() time.Time
	Log *slog.Logger
}

// An Exchange is one node's part in passing keys. It is safe for concurrent use.
type Exchange struct {
	cfg     Config
	keys    *audience.Ring
	woken   wake.Signal
	failure lasterror.Value
	ready   atomic.Bool
	// makeMu has one key made at a time. It is taken before the store's locks.
	makeMu sync.Mutex

	// mu is taken inside the store's listener, so nothing is admitted while it is held.
	mu sync.Mutex
	// recipient belongs to the credential's key with the id recipientFor.
	recipient    *audience.Recipient
	recipientFor string
	// stepped is closed, and replaced, after each step.
	stepped chan struct{}
	// arrived is the requests and grants that no step has seen.
	arrived []*record.Verified
	asking

	// answering is the steps' own.
	answering
}

// New prepares an exchange. It uses cfg.Self only once a record arrives or a method is called.
func New(cfg Config) *Exchange {
	e := &Exchange{cfg: cfg, keys: cfg.Store.Keys(), woken: wake.New(), stepped: make(chan struct{})}
	e.asking, e.answering = newAsking(cfg.Now()), newAnswering()
	e.ready.Store(cfg.Store.Synced())
	cfg.Store.Listen(e.admitted)
	return e
}

// admitted takes a grant at once, so that a card which follows it is read as it arrives.
func (e *Exchange) admitted(records []*record.Verified, _ record.Origin) {
	if !slices.ContainsFunc(records, func(r *record.Verified) bool { return r.Brief() || r.FleetWide() || r.Seal != nil }) {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if slices.ContainsFunc(records, (*record.Verified).FleetWide) {
		records = e.cfg.Store.Records(peerv1.Kind_KIND_KEY_GRANT, peerv1.Kind_KIND_KEY_REQUEST) // Their bars may be this node's now.
	}
	e.note(records)
	e.woken.Notify()
}

// note needs mu.
func (e *Exchange) note(records []*record.Verified) {
	bars := sync.OnceValue(e.bars)
	for _, r := range records {
		if r.GetKeyGrant() != nil {
			e.takeGrant(r, bars)
		}
		if r.Brief() && e.keys.Version() > 0 {
			e.arrived = append(e.arrived, r)
		}
		e.hasMissedGrants = e.hasMissedGrants || r.Seal != nil && r.Time().Before(e.startedAt)
	}
}

// Wake has a running exchange look at once for what is due.
func (e *Exchange) Wake() { e.woken.Notify() }

// Run asks for keys and grants them until ctx ends.
func (e *Exchange) Run(ctx context.Context) error {
	e.mu.Lock()
	e.note(e.cfg.Store.Records(peerv1.Kind_KIND_KEY_REQUEST))
	e.mu.Unlock()
	for {
		timer := time.NewTimer(e.step(time.Now()))
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		case <-e.woken:
		}
	}
}

// step does what is due, and returns how long nothing else will be.
func (e *Exchange) step(now time.Time) time.Duration {
	e.cfg.Store.UnsealAwaiting()
	e.mu.Lock()
	arrived := e.arrived
	e.arrived = nil
	e.mu.Unlock()
	e.noteArrivals(arrived, now)
	if !e.cfg.Self.Joined() {
		return idle
	}
	if !e.isValid(e.cfg.Self.Credential().Identity()) {
		return repairPoll
	}
	e.mu.Lock()
	request, askAt := e.planRequest(now)
	e.mu.Unlock()
	grants, answerAt := e.planAnswers(now)
	e.publish(append(request, grants...))

	e.mu.Lock()
	close(e.stepped)
	e.stepped = make(chan struct{})
	changed := e.noteProgress(now)
	e.mu.Unlock()
	if changed {
		e.cfg.Self.KeysChanged()
	}
	return min(askAt, answerAt)
}

// publish leaves a failure to the requester, who asks again.
func (e *Exchange) publish(records []*peerv1.Record) {
	for _, r := range records {
		if err := e.cfg.Self.SignAndAdmit(r); e.failure.Set(err) == lasterror.Failed {
			e.cfg.Log.Warn("cannot exchange the keys of private cards", "error", err)
		}
	}
}

// bars must be read before a credential is checked, so that the check knows at least as much.
func (e *Exchange) bars() audience.Bars {
	var ids []record.ID
	for _, r := range e.cfg.Store.Records(peerv1.Kind_KIND_REVOCATION, peerv1.Kind_KIND_ROOT) {
		ids = append(ids, r.ID)
	}
	// By its id, so that a namespace which is blocked a second time does not hold the key of the first.
	if policy := e.cfg.Store.Record(record.PolicyKey()); len(record.BlockedNamespaces(record.RulesIn(policy))) > 0 {
		ids = append(ids, policy.Rules.ID)
	}
	return hashOf(ids)
}

func hashOf(ids []record.ID) audience.Bars {
	slices.SortFunc(ids, record.ID.Compare)
	hash := sha256.New()
	for _, id := range ids {
		hash.Write(id[:])
	}
	return audience.Bars(hash.Sum(nil))
}

func (e *Exchange) namespace() string { return e.cfg.Self.Credential().Identity().Namespace }

func (e *Exchange) isValid(signer *signing.Identity) bool {
	return e.cfg.Store.CheckIdentity(signer, e.cfg.Now()) == nil
}

// GrantKey is the public key to which others grant keys, for this node's record.
func (e *Exchange) GrantKey() []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.currentRecipient().GrantKey()
}

// currentRecipient is new with each credential's key, since whoever stole the last may have that too. It needs mu.
func (e *Exchange) currentRecipient() *audience.Recipient {
	if keyID := e.cfg.Self.Credential().Identity().KeyID; keyID != e.recipientFor {
		e.recipient, e.recipientFor = audience.NewRecipient(), keyID
	}
	return e.recipient
}

// CurrentKey returns the key that seals an audience's new cards, or nil if this node has none.
func (e *Exchange) CurrentKey(members audience.Audience) *audience.Key {
	return e.keys.Current(members, e.bars(), e.cfg.Now())
}

// SealingKey is [Exchange.CurrentKey], and makes one if need be. That costs the fleet a grant to every member,
// so a caller that can wait does while [Exchange.Expects] says so.
func (e *Exchange) SealingKey(members audience.Audience) *audience.Key {
	e.makeMu.Lock()
	defer e.makeMu.Unlock()
	bars, now := e.bars(), e.cfg.Now()
	key := e.keys.Current(members, bars, now)
	if key == nil {
		key = audience.NewKey(members, bars, now)
		e.keys.Add(key)
		e.publish(e.grantToMembers(key, bars))
	}
	return key
}
