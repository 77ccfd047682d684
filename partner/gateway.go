// Package partner is the gateway: it links this fleet to others that the root has made partners.
//
// A partner is sent only what exports.go allows, which is decided as each record is written, whatever was
// asked for. It can ask only by a record's id, and never for a blob. What it sends enters the store as
// imports, through the same gate as all else. A link holds ids and no records, within limits.go.
package partner

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// Protocol is the ALPN name of a link between gateways.
const Protocol = "a2a-partner/1"

// Config is what a [Gateway] needs. All of it is required.
type Config struct {
	// Partners has the HOST:PORT addresses to dial for each name. One with none waits to be dialled.
	Partners map[string][]string
	Store    *cardstore.Store
	Port     *transport.Partners
	// Publish signs the gateway's record, unless that is current, and fills in its node.
	Publish func(*peerv1.Gateway) (signed bool, err error)
	// Ready is nil once the node has synced with its fleet, or has failed to.
	Ready func() error
	Now   func() time.Time
	Log   *slog.Logger
}

// A Gateway is one node's links to partners.
type Gateway struct {
	cfg       *Config
	relations []*relation // by name
}

// New opens the port to the partners, if there are any. It must be called before the port runs.
func New(cfg Config) *Gateway {
	g := &Gateway{cfg: &cfg}
	for _, name := range slices.Sorted(maps.Keys(cfg.Partners)) {
		g.relations = append(g.relations, newRelation(g.cfg, name))
	}
	if len(g.relations) == 0 {
		return g
	}
	cfg.Port.Admit(g.identifyCaller, g.accept)
	cfg.Store.Listen(func(records []*record.Verified, _ record.Origin) {
		for _, r := range g.relations {
			r.onAdmitted(records)
		}
	})
	return g
}

// Run dials the partners and keeps the gateway's records until ctx ends.
func (g *Gateway) Run(ctx context.Context) error {
	var parts sync.WaitGroup
	for _, r := range g.relations {
		parts.Go(func() { r.announce(ctx) })
		for _, address := range r.addresses {
			parts.Go(func() { r.keepDialling(ctx, address) })
		}
	}
	parts.Wait()
	return nil
}

// identifyCaller refuses all strangers alike: the handshake's alert is the same for any error.
func (g *Gateway) identifyCaller(state tls.ConnectionState) (*signing.Fleet, *signing.Identity, error) {
	for _, r := range g.relations {
		switch fleet, identity, err := r.identify(state); {
		case err == nil:
			return fleet, identity, nil
		case identity != nil:
			r.fail("", err)
			return nil, nil, err
		}
	}
	return nil, nil, errors.New("it is of no partner to which this node is a gateway")
}

func (g *Gateway) accept(ctx context.Context, conn *transport.PartnerConn) {
	for _, r := range g.relations {
		if p := g.cfg.Store.Partner(r.name); p != nil && p.Fleet.ID() == conn.Fleet.ID() {
			r.serve(ctx, conn, "")
			return
		}
	}
}

// identify returns an identity with an error if that is the partner's and may not link.
func (r *relation) identify(state tls.ConnectionState) (*signing.Fleet, *signing.Identity, error) {
	list, err := r.list()
	if err != nil {
		return nil, nil, err
	}
	partner, now := list.Partner, r.cfg.Now()
	identity, err := partner.Fleet.Peer(state, now)
	if foreign, ok := errors.AsType[*signing.ForeignError](err); ok {
		return nil, nil, fmt.Errorf("that node is of a fleet named %.80q, and not under the root %.12s that `partner add` was given", foreign.Theirs, partner.Fleet.ID())
	} else if err != nil {
		return nil, nil, err
	}
	return partner.Fleet, identity, r.cfg.Store.CheckPartnerIdentity(partner, identity, now)
}

func (r *relation) keepDialling(ctx context.Context, address string) {
	for delay := minRedial; ctx.Err() == nil; sleep.For(ctx, delay/2+rand.N(delay/2)) {
		if _, err := r.list(); err != nil {
			delay = checkInterval // Status says why, and nothing is sent.
			continue
		}
		began := time.Now()
		conn, err := r.cfg.Port.Dial(ctx, address, r.identify)
		if errors.Is(err, transport.ErrNoGateway) {
			err = fmt.Errorf("%w: it must run with --partner", err)
		}
		if err != nil && ctx.Err() == nil {
			r.fail(address, err)
		}
		// A link that ends as soon as it is up is a failure too.
		if delay = min(2*delay, maxRedial); err == nil && r.serve(ctx, conn, address) && time.Since(began) >= maxRedial {
			delay = minRedial
		}
	}
}

// A State is how a gateway stands with one partner.
type State struct {
	Partner string
	Links   int
	// Reason says why there is no link. It may quote the partner.
	Reason string
}

// States describes each partner, by name.
func (g *Gateway) States() (states []State) {
	for _, r := range g.relations {
		states = append(states, r.describe())
	}
	return states
}

func (r *relation) describe() State {
	state := State{Partner: r.name}
	if _, err := r.list(); err != nil {
		state.Reason = err.Error()
		return state
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.links {
		if l.isUp {
			state.Links++
		}
	}
	var reasons []string
	for _, address := range slices.Sorted(maps.Keys(r.failures)) {
		reasons = append(reasons, strings.TrimPrefix(fmt.Sprintf("%s: %v", address, r.failures[address]), ": "))
	}
	switch {
	case state.Links > 0:
	case len(reasons) > 0:
		state.Reason = strings.Join(reasons, "; ")
	case len(r.addresses) > 0:
		state.Reason = "it is being dialled"
	default:
		state.Reason = fmt.Sprintf("its gateway has not dialled this one: wait for that, or dial it with --partner %s=HOST:PORT", r.name)
	}
	return state
}
