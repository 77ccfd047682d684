// Package rpc is a node's API without its transports: the services, the [Caller]
// that each of their methods takes, and the table of operations. Package
// rpc/server serves it over HTTP and gRPC.
//
// Its invariant: both transports call the same methods, which read agents only
// through the view made for the caller, so they cannot give different answers.
package rpc

import (
	"context"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/explain"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/limit"
	"github.com/a2a-node/a2a-node/signing"
)

// Node is what the API needs of a node, beyond its cache. An error that wraps
// one of the classes of package fault gets that class's code, and its text is shown to
// the caller.
type Node interface {
	// ID is the node's id.
	ID() string
	// Publish publishes all the cards or none. A zero ttl means no limit.
	Publish(cards []*agentcard.Card, ttl time.Duration, weight record.Weight, visibleTo ...string) ([]cardstore.Match, error)
	// Drain begins or ends a drain, and waits until the nodes in contact know.
	Drain(ctx context.Context, agent string, undo bool, wait time.Duration) (*a2anodev1.DrainResponse, error)
	// Withdraw withdraws an instance of the agent: this node's when node is
	// empty, else that of the dead node with that name or id.
	Withdraw(agent, node string) error
	// Prune removes the nodes of this namespace that have been out of contact for age or more.
	Prune(age time.Duration) ([]cardstore.DeadNode, error)
	// Status describes the node.
	Status() *a2anodev1.Status
	// Sources describes the card sources that the node has for a namespace.
	Sources(namespace string) []explain.Source
	// Ready says why the node should get no traffic yet, or returns nil.
	Ready() error
	// Unsynced says why a lookup with no match proves nothing yet, or returns
	// nil. It is called on every lookup.
	Unsynced() error
}

// A Caller is who makes a call.
type Caller struct {
	// Host is the host by which the caller reached the node. Card URLs are built on it.
	Host string
	// Right is what the caller was authorised to do.
	Right auth.Right
}

// Config is what a Service is made from. Without a Governor it has no [Governance].
type Config struct {
	Store    *cardstore.Store
	Node     Node
	Governor Governor
	Surveyor Surveyor
	// Answers is the quota of large answers. It also bounds the cards being read from the store.
	Answers *limit.Quota
}

// A Service answers the API's calls, and knows no transport.
type Service struct {
	// Governance is nil if the node has no Governor.
	Governance *Governance

	store    *cardstore.Store
	memory   cardstore.Memory
	node     Node
	surveyor Surveyor
}

// NewService returns the service of a node.
func NewService(config Config) *Service {
	s := &Service{store: config.Store, memory: limit.Memory{Quota: config.Answers}, node: config.Node, surveyor: config.Surveyor}
	if config.Governor != nil {
		s.Governance = &Governance{service: s, governor: config.Governor}
	}
	return s
}

// errUnknownField refuses a request that this node would carry out only in part.
var errUnknownField = apierror.New(apierror.Invalid, "the request has a field that this node does not know: upgrade the node, or leave the field out")

// view is the only place where a call gets to read agents, nodes or history. Today every
// caller sees the same.
func (s *Service) view(Caller) cardstore.View {
	return s.store.View(cardstore.Caller{Memory: s.memory})
}

// Status describes the node.
func (s *Service) Status(c Caller) *a2anodev1.Status {
	status := s.node.Status()
	for _, p := range s.view(c).Partners() {
		if p.InForce {
			status.Fleets = append(status.Fleets, p.Record.Key.Name)
		}
	}
	return status
}

// Ready says why the node should get no traffic yet, or returns nil.
func (s *Service) Ready() error { return s.node.Ready() }

// Unsynced says why a lookup with no match proves nothing yet, or returns nil.
func (s *Service) Unsynced() error { return s.node.Unsynced() }

// NodeID is the id of the node that answers.
func (s *Service) NodeID() string { return s.node.ID() }

// Fleet is the node's fleet.
func (s *Service) Fleet() *signing.Fleet { return s.store.Fleet() }

// Peers lists the nodes of the fleet.
func (s *Service) Peers(c Caller) *a2anodev1.ListPeersResponse {
	response := &a2anodev1.ListPeersResponse{}
	peers := s.view(c).Peers()
	links := record.Links(peers)
	for _, peer := range peers {
		response.Peers = append(response.Peers, peerMessage(peer, links[peer.ID]))
	}
	return response
}
