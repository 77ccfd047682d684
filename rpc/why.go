package rpc

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Why adds to the store's explanation what only the node knows. Unlike a lookup
// it answers before the first sync, since that is one of the things to explain.
func (s *Service) Why(c Caller, id string, query catalog.Query) (*a2anodev1.WhyResponse, error) {
	unsynced := s.node.Unsynced()
	e, err := explain.Why(s.view(c), id, query)
	if err != nil {
		return nil, err
	}
	e = explain.WithSources(e, s.node.Sources(record.NamespaceOf(e.Agent)))
	e = explain.BeforeSync(e, unsynced)
	response := &a2anodev1.WhyResponse{Reason: string(e.Verdict)}
	for _, sentence := range e.Sentences {
		response.Explanation = append(response.Explanation, explain.OneLine(sentence))
	}
	return response, nil
}
