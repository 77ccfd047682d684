package rpc

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// ListTags lists the tags of the agents that match.
func (s *Service) ListTags(c Caller, request *a2anodev1.ListTagsRequest) (*a2anodev1.ListTagsResponse, error) {
	query, err := StoreLookup(request)
	if err != nil {
		return nil, err
	}
	page, err := s.CountTags(c, query, catalog.TagOptions{})
	return TagsMessage(page), err
}

// CountTags is ListTags in the store's terms.
func (s *Service) CountTags(c Caller, query catalog.Query, options catalog.TagOptions) (catalog.TagPage, error) {
	unsynced := s.node.Unsynced()
	page, err := s.view(c).Tags(query, options)
	if err != nil {
		return page, err
	}
	return page, s.checkSynced(unsynced, page.Total > 0)
}

// TagsMessage describes a page of tags.
func TagsMessage(page catalog.TagPage) *a2anodev1.ListTagsResponse {
	response := &a2anodev1.ListTagsResponse{Total: int32(page.Total), NextPageToken: page.NextPageToken}
	for _, tag := range page.Tags {
		response.Tags = append(response.Tags, &a2anodev1.TagCount{Tag: tag.Name, Count: int32(tag.Agents)})
	}
	return response
}
