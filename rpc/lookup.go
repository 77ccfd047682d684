package rpc

import (
	"cmp"
	"errors"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/signing"
)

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
