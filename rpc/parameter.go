package rpc

import "slices"

// A Parameter is a name that an operation takes in its query string.
type Parameter struct {
	Name string
	// Field is the field of a message in a2anode.v1 that it stands for, as MESSAGE.FIELD.
	// The OpenAPI document takes the parameter's type and description from there.
	Field string
}

var (
	filterParameters = []Parameter{
		{"q", "Query.text"},
		{"minConfidence", "Query.min_confidence"},
		{"tag", "SkillFilter.tags"},
		{"skill", "SkillFilter.id"},
		{"version", "Query.version"},
		{"namespace", "Query.namespaces"},
		{"fleet", "Query.fleets"},
		{"region", "Query.regions"},
		{"capability", "Query.capabilities"},
		{"auth", "Query.auth"},
		{"binding", "Query.binding"},
		{"protocolVersion", "Query.protocol_version"},
		{"inputMode", "Query.input_mode"},
		{"outputMode", "Query.output_mode"},
		{"status", "Query.statuses"},
		{"affinity", "Query.affinity"},
		{"exclude", "Query.exclude"},
	}
	findParameters       = slices.Concat(filterParameters, []Parameter{{"limit", "FindRequest.limit"}, {"pageToken", "FindRequest.page_token"}})
	tagsParameters       = slices.Concat(filterParameters, []Parameter{{"limit", "ListTagsRequest.limit"}, {"pageToken", "ListTagsRequest.page_token"}})
	namespacesParameters = slices.Concat(filterParameters, []Parameter{{"limit", "ListNamespacesRequest.limit"}, {"pageToken", "ListNamespacesRequest.page_token"}})
	rolloutParameters    = []Parameter{
		{"digest", "GetRolloutRequest.digest"},
		{"version", "GetRolloutRequest.version"},
		{"everywhere", "GetRolloutRequest.everywhere"},
		{"skipRegion", "GetRolloutRequest.skip_regions"},
	}
	publishParameters = []Parameter{
		{"ttl", "PublishRequest.ttl"},
		{"weight", "PublishRequest.weight"},
		{"allowSecrets", "PublishRequest.allow_secrets"},
		{"visibleTo", "PrivateCards.visible_to"},
	}
	withdrawParameters = []Parameter{{"node", "WithdrawRequest.node"}}
	pruneParameters    = []Parameter{{"olderThan", "PruneRequest.older_than"}}
	drainParameters    = []Parameter{{"agent", "DrainRequest.agent"}, {"undo", "DrainRequest.undo"}, {"wait", "DrainRequest.wait"}}
	historyParameters  = []Parameter{{"agent", "HistoryRequest.agent"}}
)
