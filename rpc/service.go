package rpc

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// A service answers the API's messages, and knows no transport. Its methods
// take the host by which the caller reached the node, to build card URLs on.
type service struct {
	rollouts rollouts
	store    *cardstore.Store
	view     cardstore.View
	node     Node
}

func (s *service) find(host string, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	query, err := storeLookup(request)
	if err != nil {
		return nil, err
	}
	page, err := s.lookUp(query)
	if err != nil {
		return nil, err
	}
	return &a2anodev1.FindResponse{
		Agents:        agentMessages(host, page.Matches),
		Total:         int32(page.Total),
		NextPageToken: page.NextPageToken,
	}, nil
}

// lookUp is find in the store's terms, for a face that needs no messages.
func (s *service) lookUp(query catalog.Query) (cardstore.Page, error) {
	unsynced := s.node.Unsynced()
	page, err := s.view.Find(query)
	if err != nil {
		return page, err
	}
	return page, s.checkSynced(unsynced, page.Total > 0)
}

// checkSynced refuses an answer that the first sync could change: any while that is
// under way, and "there is none" until it is done. before is what [Node.Unsynced]
// said before the store was read, so that a sync which ends meanwhile vouches for nothing.
func (s *service) checkSynced(before error, found bool) error {
	after := s.node.Unsynced()
	if before == nil && after == nil {
		return nil
	}
	changed := before == nil || after == nil
	if !found || changed || errors.Is(before, fault.ErrPartial) || errors.Is(after, fault.ErrPartial) {
		return refuse(unavailable, "%v", cmp.Or(after, before))
	}
	return nil
}

// checkFound is checkSynced for a read of one thing, which ended with err.
func (s *service) checkFound(before, err error) error {
	if err != nil && !errors.Is(err, fault.ErrNotFound) {
		return err
	}
	return cmp.Or(s.checkSynced(before, err == nil), err)
}

// get also lists the agent's cards that meet query, unless that is nil.
func (s *service) get(host, id string, query *catalog.Query) (*a2anodev1.GetResponse, error) {
	unsynced := s.node.Unsynced()
	agent, err := s.view.Get(id)
	var matches []cardstore.Match
	if err == nil && query != nil {
		matches, err = s.view.Matches(id, *query)
	}
	if err := s.checkFound(unsynced, err); err != nil {
		return nil, err
	}
	response := &a2anodev1.GetResponse{Agent: agentMessage(host, agent.Best), Drift: agent.Drift, Matches: agentMessages(host, matches)}
	for _, instance := range agent.Instances {
		response.Instances = append(response.Instances, instanceMessage(s.store.Fleet(), instance))
	}
	return response, nil
}

// card returns the agent's card that a card URL names, or with no ref its best one.
func (s *service) card(id, ref string) (*catalog.Card, error) {
	unsynced := s.node.Unsynced()
	if ref != "" {
		card, err := s.view.Card(id, ref)
		return card, s.checkFound(unsynced, err)
	}
	best, err := s.view.Best(id)
	if err := s.checkFound(unsynced, err); err != nil {
		return nil, err
	}
	return best.Card, nil
}

func (s *service) original(id string) ([]byte, error) {
	unsynced := s.node.Unsynced()
	original, err := s.view.Original(id)
	return original, s.checkFound(unsynced, err)
}

// keys returns the JWKS of a namespace, or with none that of the fleet.
func (s *service) keys(namespace string) ([]byte, error) {
	if namespace != "" {
		if err := signing.CheckNamespace(namespace); err != nil {
			return nil, refuse(invalid, "%v", err)
		}
	}
	unsynced := s.node.Unsynced()
	identities := s.view.Identities(namespace)
	if err := s.checkSynced(unsynced, len(identities) > 0); err != nil {
		return nil, err
	}
	return signing.JWKS(identities)
}

func (s *service) publish(host string, data []byte, ttl time.Duration, allowSecrets bool) (*a2anodev1.PublishResponse, error) {
	if len(data) > maxPublishSize {
		return nil, errPublishTooLarge
	}
	cards, err := agentcard.ReadAll(data)
	switch {
	case errors.Is(err, agentcard.ErrTooLarge):
		return nil, err
	case err != nil:
		return nil, refuse(invalid, "%v", err)
	}
	if !allowSecrets {
		if err := checkSecrets(cards); err != nil {
			return nil, err
		}
	}
	matches, err := s.node.Publish(cards, ttl)
	if err != nil {
		return nil, err
	}
	return &a2anodev1.PublishResponse{Agents: agentMessages(host, matches)}, nil
}

func checkSecrets(cards []*agentcard.Card) error {
	for _, card := range cards {
		if err := agentcard.CheckSecrets(card.Original()); err != nil {
			return refuse(invalid, "cannot publish %s: %v\n  if that is no secret, add --allow-secrets, or allowSecrets=true in the API", card.Name(), err)
		}
	}
	return nil
}

func (s *service) withdraw(id, node string) (*a2anodev1.WithdrawResponse, error) {
	if err := s.node.Withdraw(id, node); err != nil {
		return nil, err
	}
	return &a2anodev1.WithdrawResponse{}, nil
}

func (s *service) peers() *a2anodev1.ListPeersResponse {
	response := &a2anodev1.ListPeersResponse{}
	for _, peer := range s.store.Peers() {
		response.Peers = append(response.Peers, peerMessage(peer))
	}
	return response
}

// A watch is a stream of events, which its owner must close.
type watch struct {
	changes *cardstore.Watch
	host    string
}

func (s *service) watch(host string, query catalog.Query) (*watch, error) {
	// Its `synced` event would say that there is nothing more to know.
	if unsynced := s.node.Unsynced(); unsynced != nil {
		return nil, refuse(unavailable, "%v", unsynced)
	}
	changes, err := s.view.Watch(query)
	if err != nil {
		return nil, err
	}
	return &watch{changes: changes, host: host}, nil
}

func (w *watch) next(ctx context.Context) (*a2anodev1.WatchEvent, error) {
	event, err := w.changes.Next(ctx)
	if err != nil {
		return nil, err
	}
	return eventMessage(w.host, event), nil
}

func (w *watch) close() { w.changes.Close() }
