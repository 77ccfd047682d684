package httpapi

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// Every parser here refuses what it does not understand, since a filter that
// is dropped in silence widens the query.

const queryShape = `send {"query":{…},"limit":20,"pageToken":"…"}, where the query may hold "skills":{"tags":[…],"id":"…"}, ` +
	`the strings text, version, binding, protocolVersion, inputMode, outputMode and affinity, the number minConfidence, ` +
	`and the lists namespaces, fleets, regions, capabilities, auth, statuses and exclude`

// parseLookup reads the query string of GET /v1/agents, /v1/tags and /v1/namespaces.
func parseLookup(rawQuery string, op *rpc.Operation) (catalog.Query, error) {
	var query filters
	var limit string
	err := eachParameter(rawQuery, op.Parameters, func(name, value string) error {
		switch name {
		case "limit":
			return setOnce(&limit, name, value)
		case "pageToken":
			if value == "" { // as a paging loop sends at first
				return nil
			}
			return setOnce(&query.PageToken, name, value)
		}
		return query.set(name, value)
	})
	if err != nil || limit == "" {
		return query.Query, err
	}
	n, err := strconv.ParseInt(limit, 10, 32)
	if err != nil || n < 1 {
		return query.Query, apierror.New(apierror.Invalid, "limit is %.40q: give a whole number from 1 to %d", limit, catalog.MaxLimit)
	}
	query.Limit = int(n)
	return query.Query, nil
}

// parseFilters reads the query string of GET /v1/watch, and of an agent and its /why.
func parseFilters(rawQuery string, op *rpc.Operation) (catalog.Query, error) {
	var query filters
	err := eachParameter(rawQuery, op.Parameters, query.set)
	return query.Query, err
}

// parseQueryBody reads the body of POST /v1/query.
func parseQueryBody(body []byte) (*a2anodev1.FindRequest, error) {
	body, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if err != nil {
		return nil, apierror.New(apierror.Invalid, "cannot read the query as text: %v: send it as UTF-8", err)
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, apierror.New(apierror.Invalid, "the request has no body: %s", queryShape)
	}
	request := &a2anodev1.FindRequest{}
	if err := protojson.Unmarshal(body, request); err != nil {
		cause := strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:"))
		return nil, apierror.New(apierror.Invalid, "cannot read the query: %.200s: %s", cause, queryShape)
	}
	return request, nil
}

// filters is a query that is being read from a query string.
type filters struct {
	catalog.Query
	// minConfidence is as it was written, which tells a 0 from none.
	minConfidence string
}

func (query *filters) set(name, value string) (err error) {
	switch name {
	case "q":
		return setOnce(&query.Text, name, value)
	case "minConfidence":
		if err := setOnce(&query.minConfidence, name, value); err != nil {
			return err
		}
		if query.MinConfidence, err = strconv.ParseFloat(value, 64); err != nil {
			return apierror.New(apierror.Invalid, "minConfidence is %.40q: give a number from 0 to 1, such as 0.25", value)
		}
		return nil
	case "tag":
		return add(&query.Tags, name, value)
	case "skill":
		return setOnce(&query.Skill, name, value)
	case "version":
		return setOnce(&query.Version, name, value)
	case "namespace":
		return add(&query.Namespaces, name, value)
	case "fleet":
		return add(&query.Fleets, name, value)
	case "region":
		return add(&query.Regions, name, value)
	case "capability":
		return add(&query.Capabilities, name, value)
	case "auth":
		return add(&query.Auth, name, value)
	case "binding":
		return setOnce(&query.Binding, name, restorePlus(value))
	case "protocolVersion":
		return setOnce(&query.ProtocolVersion, name, value)
	case "inputMode":
		return setOnce(&query.InputMode, name, restorePlus(value))
	case "outputMode":
		return setOnce(&query.OutputMode, name, restorePlus(value))
	case "affinity":
		return setOnce(&query.Affinity, name, value)
	case "exclude":
		return add(&query.Exclude, name, value)
	case "status":
		if value == "" {
			return emptyParameter(name)
		}
		return rpc.AddStatus(&query.Query, value)
	}
	return unreadParameter(name)
}

// restorePlus mends HTTP+JSON and application/ld+json as people type them in a
// URL, where a plus reads as a space. No binding or media type holds a space.
func restorePlus(value string) string { return strings.ReplaceAll(value, " ", "+") }
