package rpc

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// ListNamespaces lists the namespaces of the agents that meet a query, whose Limit and PageToken are of namespaces.
func (s *Service) ListNamespaces(c Caller, query catalog.Query) (*a2anodev1.ListNamespacesResponse, error) {
	page, err := s.CountTags(c, query, catalog.TagOptions{Namespaces: true})
	response := &a2anodev1.ListNamespacesResponse{Total: int32(page.Total), NextPageToken: page.NextPageToken}
	for _, each := range page.Tags {
		response.Namespaces = append(response.Namespaces, &a2anodev1.NamespaceCount{Namespace: each.Name, Count: int32(each.Agents)})
	}
	return response, err
}
