// Package rpc is a node's API without its transports: the services, the [Caller]
// that each of their methods takes, and the table of operations. Package
// rpc/server serves it over HTTP and gRPC.
//
// Its invariant: both transports call the same methods, which read agents only
// through the view made for the caller, so they cannot give different answers.
package rpc

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	"github.com/a2a-node/a2a-node/internal/fault"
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

// Fleet is the node's fleet.
func (s *Service) Fleet() *signing.Fleet { return s.store.Fleet() }

// Find looks agents up.
func (s *Service) Find(c Caller, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	query, err := StoreLookup(request)
	if err != nil {
		return nil, err
	}
	page, err := s.LookUp(c, query)
	if err != nil {
		return nil, err
	}
	defer page.Release()
	return &a2anodev1.FindResponse{
		Agents:        agentMessages(c, page.Matches, query.Version),
		Total:         int32(page.Total),
		NextPageToken: page.NextPageToken,
		Departed:      DepartedMessage(page.Departed),
	}, nil
}

// LookUp is Find in the store's terms, for a transport that needs no messages.
func (s *Service) LookUp(c Caller, query catalog.Query) (cardstore.Page, error) {
	unsynced := s.node.Unsynced()
	page, err := s.view(c).Find(query)
	if err != nil {
		return page, err
	}
	return page, s.checkSynced(unsynced, page.Total > 0)
}

// checkSynced refuses an answer that the first sync could change: any while that is
// under way, and "there is none" until it is done. before is what [Node.Unsynced]
// said before the store was read, so that a sync which ends meanwhile does not count as done.
func (s *Service) checkSynced(before error, found bool) error {
	after := s.node.Unsynced()
	if before == nil && after == nil {
		return nil
	}
	changed := before == nil || after == nil
	if !found || changed || errors.Is(before, fault.ErrPartial) || errors.Is(after, fault.ErrPartial) {
		return apierror.New(apierror.Unavailable, "%v", cmp.Or(after, before))
	}
	return nil
}

// checkFound is checkSynced for a read of one thing, which ended with err.
func (s *Service) checkFound(before, err error) error {
	if err != nil && !errors.Is(err, fault.ErrNotFound) {
		return err
	}
	return cmp.Or(s.checkSynced(before, err == nil), err)
}

// Get returns an agent. It also lists its cards that meet query, unless that is nil.
func (s *Service) Get(c Caller, id string, query *catalog.Query) (*a2anodev1.GetResponse, error) {
	unsynced := s.node.Unsynced()
	agent, err := s.view(c).Get(id)
	var matches []*a2anodev1.Agent
	if err == nil && query != nil {
		var found []cardstore.Match
		found, err = s.view(c).Matches(id, *query)
		matches = agentMessages(c, found, query.Version)
	}
	if err := s.checkFound(unsynced, err); err != nil {
		return nil, err
	}
	response := &a2anodev1.GetResponse{Agent: AgentMessage(c, agent.Best, ""), Drift: agent.Drift, Matches: matches}
	for _, instance := range agent.Instances {
		response.Instances = append(response.Instances, instanceMessage(c, s.view(c), instance))
	}
	for _, kinds := range agent.Best.Card.Facts().Auth {
		response.Auth = append(response.Auth, &a2anodev1.AuthAlternative{Kinds: kinds})
	}
	return response, nil
}

// Card returns the agent's card that a card URL names, or with no ref its best one.
func (s *Service) Card(c Caller, id, ref string) (*catalog.Card, error) {
	unsynced := s.node.Unsynced()
	if ref != "" {
		card, err := s.view(c).Card(id, ref)
		return card, s.checkFound(unsynced, err)
	}
	best, err := s.view(c).Best(id)
	if err := s.checkFound(unsynced, err); err != nil {
		return nil, err
	}
	return best.Card, nil
}

// Original returns the author's bytes of an agent's best card.
func (s *Service) Original(c Caller, id string) ([]byte, error) {
	unsynced := s.node.Unsynced()
	original, err := s.view(c).Original(id)
	return original, s.checkFound(unsynced, err)
}

// Keys returns the JWKS of a namespace, or with none that of the fleet.
func (s *Service) Keys(c Caller, namespace string) ([]byte, error) {
	if namespace != "" {
		if err := record.CheckAnyNamespace(namespace); err != nil {
			return nil, apierror.New(apierror.Invalid, "%v", err)
		}
	}
	unsynced := s.node.Unsynced()
	identities := s.view(c).Identities(namespace)
	if err := s.checkSynced(unsynced, len(identities) > 0); err != nil {
		return nil, err
	}
	return signing.JWKS(identities)
}

// PublishOptions are the options of a publish. A zero TTL means no limit.
type PublishOptions struct {
	TTL          time.Duration
	Weight       record.Weight
	AllowSecrets bool
	// VisibleTo, unless it is empty, makes the cards private.
	VisibleTo []string
}

// Publish publishes all the cards in data, or none.
func (s *Service) Publish(c Caller, data []byte, options PublishOptions) (*a2anodev1.PublishResponse, error) {
	if int64(len(data)) > OpPublish.MaxRequest.Size {
		return nil, OpPublish.MaxRequest.Err
	}
	cards, err := agentcard.ReadAll(data)
	switch {
	case errors.Is(err, agentcard.ErrTooLarge):
		return nil, err
	case err != nil:
		return nil, apierror.New(apierror.Invalid, "%v", err)
	}
	if !options.AllowSecrets {
		if err := checkSecrets(cards); err != nil {
			return nil, err
		}
	}
	matches, err := s.node.Publish(cards, options.TTL, options.Weight, options.VisibleTo...)
	if err != nil {
		return nil, err
	}
	return &a2anodev1.PublishResponse{Agents: agentMessages(c, matches, "")}, nil
}

func checkSecrets(cards []*agentcard.Card) error {
	for _, card := range cards {
		if err := secret.Check(card.Original()); err != nil {
			return apierror.New(apierror.Invalid, "cannot publish %s: %v\n  if that is no secret, add --allow-secrets, or allowSecrets=true in the API", card.Name(), err)
		}
	}
	return nil
}

// Withdraw withdraws an instance, as [Node.Withdraw] does.
func (s *Service) Withdraw(_ Caller, id, node string) (*a2anodev1.WithdrawResponse, error) {
	if err := s.node.Withdraw(id, node); err != nil {
		return nil, err
	}
	return &a2anodev1.WithdrawResponse{}, nil
}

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
