package rpc

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// A service answers the API's messages, and knows no transport. Its methods
// take the host by which the caller reached the node, to build card URLs on.
type service struct {
	rollouts rollouts
	store    *cardstore.Store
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
func (s *service) lookUp(query cardstore.Query) (cardstore.Page, error) {
	// Asked first: a sync that ends during the lookup must not vouch for it.
	unsynced := s.node.Unsynced()
	page, err := s.store.Find(query)
	if err == nil && page.Total == 0 && unsynced != nil {
		return page, refuse(unavailable, "%v", unsynced)
	}
	return page, err
}

// doubt keeps a node that has never synced from saying that something does not
// exist. The caller asks for unsynced before it reads the store.
func doubt(err, unsynced error) error {
	if unsynced != nil && errors.Is(err, cardstore.ErrNotFound) {
		return refuse(unavailable, "%v", unsynced)
	}
	return err
}

func (s *service) get(host, id string) (*a2anodev1.GetResponse, error) {
	unsynced := s.node.Unsynced()
	agent, err := s.store.Get(id)
	if err != nil {
		return nil, doubt(err, unsynced)
	}
	response := &a2anodev1.GetResponse{Agent: agentMessage(host, agent.Best), Drift: agent.Drift}
	for _, instance := range slices.Concat(agent.Instances, agent.Hidden) {
		response.Instances = append(response.Instances, instanceMessage(s.store.Fleet(), instance))
	}
	return response, nil
}

// card returns the agent's card with that hash, or with no hash its best one.
func (s *service) card(id, hash string) (*cardstore.Card, error) {
	unsynced := s.node.Unsynced()
	if hash != "" {
		card, err := s.store.Card(id, hash)
		return card, doubt(err, unsynced)
	}
	best, err := s.store.Best(id)
	if err != nil {
		return nil, doubt(err, unsynced)
	}
	return best.Card, nil
}

func (s *service) original(id string) ([]byte, error) {
	card, err := s.card(id, "")
	if err != nil {
		return nil, err
	}
	return card.Original()
}

// keys returns the JWKS of a namespace, or with none that of the fleet.
func (s *service) keys(namespace string) ([]byte, error) {
	if namespace != "" {
		if err := signing.CheckNamespace(namespace); err != nil {
			return nil, refuse(invalid, "%v", err)
		}
	}
	unsynced := s.node.Unsynced()
	identities := s.store.Identities(namespace)
	if len(identities) == 0 && unsynced != nil {
		return nil, refuse(unavailable, "%v", unsynced)
	}
	return signing.JWKS(identities)
}

func (s *service) publish(host string, data []byte, ttl time.Duration) (*a2anodev1.PublishResponse, error) {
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
	matches, err := s.node.Publish(cards, ttl)
	if err != nil {
		return nil, err
	}
	return &a2anodev1.PublishResponse{Agents: agentMessages(host, matches)}, nil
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

func (s *service) watch(host string, query cardstore.Query) (*watch, error) {
	// Its `synced` event would say that there is nothing more to know.
	if unsynced := s.node.Unsynced(); unsynced != nil {
		return nil, refuse(unavailable, "%v", unsynced)
	}
	changes, err := s.store.Watch(query)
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
