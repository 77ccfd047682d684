package rpc

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// StoreQuery turns a query's message into the store's terms.
func StoreQuery(q *a2anodev1.Query) (catalog.Query, error) {
	query := catalog.Query{
		Text:            q.GetText(),
		MinConfidence:   q.GetMinConfidence(),
		Tags:            q.GetSkills().GetTags(),
		Skill:           q.GetSkills().GetId(),
		Version:         q.GetVersion(),
		Namespaces:      q.GetNamespaces(),
		Fleets:          q.GetFleets(),
		Regions:         q.GetRegions(),
		Capabilities:    q.GetCapabilities(),
		Auth:            q.GetAuth(),
		Binding:         q.GetBinding(),
		ProtocolVersion: q.GetProtocolVersion(),
		InputMode:       q.GetInputMode(),
		OutputMode:      q.GetOutputMode(),
		Affinity:        q.GetAffinity(),
		Exclude:         q.GetExclude(),
	}
	for _, name := range q.GetStatuses() {
		if err := AddStatus(&query, name); err != nil {
			return catalog.Query{}, err
		}
	}
	return query, nil
}

// A PageRequest asks for one page of the answer to a query.
type PageRequest interface {
	GetQuery() *a2anodev1.Query
	GetLimit() int32
	GetPageToken() string
}

// StoreLookup is StoreQuery for a whole request.
func StoreLookup(request PageRequest) (catalog.Query, error) {
	query, err := StoreQuery(request.GetQuery())
	query.Limit, query.PageToken = int(request.GetLimit()), request.GetPageToken()
	return query, err
}

// AddStatus adds the status with that name to a query.
func AddStatus(query *catalog.Query, name string) error {
	status, err := catalog.ParseStatus(name)
	if err != nil {
		return apierror.New(apierror.Invalid, "%v", err)
	}
	query.Statuses = append(query.Statuses, status)
	return nil
}
