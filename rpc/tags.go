package rpc

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// ListTags lists the tags of the agents that meet a query, whose Limit and PageToken are of tags.
func (s *Service) ListTags(c Caller, query catalog.Query) (*a2anodev1.ListTagsResponse, error) {
	page, err := s.CountTags(c, query, catalog.TagOptions{})
	response := &a2anodev1.ListTagsResponse{Total: int32(page.Total), NextPageToken: page.NextPageToken}
	for _, tag := range page.Tags {
		response.Tags = append(response.Tags, &a2anodev1.TagCount{Tag: tag.Name, Count: int32(tag.Agents)})
	}
	return response, err
}

// ListNamespaces lists the namespaces of the agents that meet a query, whose Limit and PageToken are of namespaces.
func (s *Service) ListNamespaces(c Caller, query catalog.Query) (*a2anodev1.ListNamespacesResponse, error) {
	page, err := s.CountTags(c, query, catalog.TagOptions{Namespaces: true})
	response := &a2anodev1.ListNamespacesResponse{Total: int32(page.Total), NextPageToken: page.NextPageToken}
	for _, each := range page.Tags {
		response.Namespaces = append(response.Namespaces, &a2anodev1.NamespaceCount{Namespace: each.Name, Count: int32(each.Agents)})
	}
	return response, err
}

// CountTags is ListTags or ListNamespaces in the store's terms.
func (s *Service) CountTags(c Caller, query catalog.Query, options catalog.TagOptions) (catalog.TagPage, error) {
	unsynced := s.node.Unsynced()
	page, err := s.view(c).Tags(query, options)
	if err != nil {
		return page, err
	}
	return page, s.checkSynced(unsynced, page.Total > 0)
}
