package rpc

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
)

// An Operation is one thing that a caller can ask for. The transports take from it
// their routes, the access rule's input, the limits and what they log, and
// scripts/generate takes the OpenAPI document.
type Operation struct {
	// Name is what logs call it. If it is empty, they give the route's pattern.
	Name string
	// Right is what a caller needs.
	Right auth.Right
	// IsWrite is set if it changes the fleet.
	IsWrite bool
	// IsReport is set if the size of its HTTP answer is not known before that is sent.
	IsReport bool
	// MaxRequest bounds its body or message. The default is [QueryLimit].
	MaxRequest SizeLimit
	// Method and Paths are its HTTP routes, if it has any.
	Method string
	Paths  []string
	// Parameters are all that its query string may hold.
	Parameters []Parameter
	// GRPC is the full name of its gRPC method, if it has one.
	GRPC string
}

// A SizeLimit is the most bytes that a request may have, and the error for one that has more.
type SizeLimit struct {
	Size int64
	Err  error
}

// QueryLimit bounds a query string, and any request with no limit of its own.
var QueryLimit = SizeLimit{maxQuerySize, apierror.New(apierror.TooLarge, "the query is larger than the limit of %d KiB: use fewer filters", maxQuerySize>>10)}

var (
	signedLimit  = SizeLimit{maxSignedSize, apierror.New(apierror.TooLarge, "the request is larger than the limit of %d KiB, which no policy, charter or revocation reaches", maxSignedSize>>10)}
	callLimit    = SizeLimit{maxCallSize, apierror.New(apierror.TooLarge, "the call is larger than the limit of %d MiB: send a file by its URL, or call the url that a lookup gives", maxCallSize>>20)}
	publishLimit = SizeLimit{maxPublishSize, apierror.New(apierror.TooLarge, "the request is larger than the limit of %d MiB: publish the cards in several requests", maxPublishSize>>20)}
)

// The Discovery, Rollouts, Nodes and Tokens services.
var (
	OpFind = define(Operation{
		Name: "Find", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/agents"}, Parameters: findParameters,
		GRPC: a2anodev1.Discovery_Find_FullMethodName,
	})
	OpQuery = define(Operation{Name: "Find", Right: auth.Read, Method: "POST", Paths: []string{"/v1/query"}})
	OpGet   = define(Operation{
		Name: "Get", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/agents/{namespace}/{name}"}, Parameters: filterParameters,
		GRPC: a2anodev1.Discovery_Get_FullMethodName,
	})
	OpListTags = define(Operation{
		Name: "ListTags", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/tags"}, Parameters: tagsParameters,
		GRPC: a2anodev1.Discovery_ListTags_FullMethodName,
	})
	OpListNamespaces = define(Operation{
		Name: "ListNamespaces", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/namespaces"}, Parameters: namespacesParameters,
		GRPC: a2anodev1.Discovery_ListNamespaces_FullMethodName,
	})
	OpWhy = define(Operation{
		Name: "Why", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/agents/{namespace}/{name}/why"}, Parameters: filterParameters,
		GRPC: a2anodev1.Discovery_Why_FullMethodName,
	})
	OpGetOriginal = define(Operation{
		Name: "GetOriginal", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/agents/{namespace}/{name}/original"},
		GRPC: a2anodev1.Discovery_GetOriginal_FullMethodName,
	})
	OpGetKeys = define(Operation{
		Name: "GetKeys", Right: auth.Read,
		Method: "GET", Paths: []string{"/.well-known/jwks.json", "/agents/{namespace}/jwks.json"},
		GRPC: a2anodev1.Discovery_GetKeys_FullMethodName,
	})
	OpGetCard = define(Operation{Right: auth.Read, Method: "GET", Paths: cardPaths()})
	OpWatch   = define(Operation{
		Name: "Watch", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/watch"}, Parameters: filterParameters,
		GRPC: a2anodev1.Discovery_Watch_FullMethodName,
	})
	OpListPeers = define(Operation{
		Name: "ListPeers", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/peers"},
		GRPC: a2anodev1.Discovery_ListPeers_FullMethodName,
	})
	OpGetStatus = define(Operation{
		Name: "GetStatus", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/status"},
		GRPC: a2anodev1.Discovery_GetStatus_FullMethodName,
	})
	OpGetRollout = define(Operation{
		Name: "GetRollout", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/agents/{namespace}/{name}/rollout"}, Parameters: rolloutParameters,
		GRPC: a2anodev1.Rollouts_GetRollout_FullMethodName,
	})
	OpProveToken = define(Operation{Name: "ProveToken", Right: auth.Read, GRPC: a2anodev1.Tokens_ProveToken_FullMethodName})
	OpPublish    = define(Operation{
		Name: "Publish", Right: auth.Write, IsWrite: true, MaxRequest: publishLimit,
		Method: "POST", Paths: []string{"/v1/agents"}, Parameters: publishParameters,
		GRPC: a2anodev1.Discovery_Publish_FullMethodName,
	})
	OpWithdraw = define(Operation{
		Name: "Withdraw", Right: auth.Write, IsWrite: true,
		Method: "DELETE", Paths: []string{"/v1/agents/{namespace}/{name}"}, Parameters: withdrawParameters,
		GRPC: a2anodev1.Discovery_Withdraw_FullMethodName,
	})
	OpPrune = define(Operation{
		Name: "Prune", Right: auth.Write, IsWrite: true,
		Method: "POST", Paths: []string{"/v1/prune"}, Parameters: pruneParameters,
		GRPC: a2anodev1.Nodes_Prune_FullMethodName,
	})
	OpDrain = define(Operation{
		Name: "Drain", Right: auth.Write, IsWrite: true,
		Method: "POST", Paths: []string{"/v1/drain"}, Parameters: drainParameters,
		GRPC: a2anodev1.Nodes_Drain_FullMethodName,
	})
)

// OpCall is an agent's stable URL. It takes any method, and only from this machine.
var OpCall = define(Operation{
	Name: "Call", Right: auth.Read, MaxRequest: callLimit,
	Paths: []string{"/call/{namespace}/{name}", "/call/{namespace}/{name}/{path...}"},
})

// The Governance service. Its writes need only the right to read: the root's signature is their authority.
var (
	OpGetFleet = define(Operation{
		Name: "GetFleet", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/fleet"},
		GRPC: a2anodev1.Governance_GetFleet_FullMethodName,
	})
	OpPreviewRevocation = define(Operation{
		Name: "PreviewRevocation", Right: auth.Read, MaxRequest: signedLimit,
		Method: "POST", Paths: []string{"/v1/revocations/preview"},
		GRPC: a2anodev1.Governance_PreviewRevocation_FullMethodName,
	})
	OpRevoke = define(Operation{
		Name: "Revoke", Right: auth.Read, IsWrite: true, MaxRequest: signedLimit,
		Method: "POST", Paths: []string{"/v1/revocations"},
		GRPC: a2anodev1.Governance_Revoke_FullMethodName,
	})
	OpPreviewRoot = define(Operation{
		Name: "PreviewRoot", Right: auth.Read, MaxRequest: signedLimit,
		GRPC: a2anodev1.Governance_PreviewRoot_FullMethodName,
	})
	OpUpdateRoot = define(Operation{
		Name: "UpdateRoot", Right: auth.Read, IsWrite: true, MaxRequest: signedLimit,
		Method: "POST", Paths: []string{"/v1/root"},
		GRPC: a2anodev1.Governance_UpdateRoot_FullMethodName,
	})
	OpListPartners = define(Operation{
		Name: "ListPartners", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/partners"},
		GRPC: a2anodev1.Governance_ListPartners_FullMethodName,
	})
	OpUpdatePartner = define(Operation{
		Name: "UpdatePartner", Right: auth.Read, IsWrite: true, MaxRequest: signedLimit,
		Method: "POST", Paths: []string{"/v1/partners"},
		GRPC: a2anodev1.Governance_UpdatePartner_FullMethodName,
	})
	OpGetPolicy = define(Operation{
		Name: "GetPolicy", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/policy"},
		GRPC: a2anodev1.Governance_GetPolicy_FullMethodName,
	})
	OpPreviewPolicy = define(Operation{
		Name: "PreviewPolicy", Right: auth.Read, MaxRequest: signedLimit,
		Method: "POST", Paths: []string{"/v1/policy/preview"},
		GRPC: a2anodev1.Governance_PreviewPolicy_FullMethodName,
	})
	OpApplyPolicy = define(Operation{
		Name: "ApplyPolicy", Right: auth.Read, IsWrite: true, MaxRequest: signedLimit,
		Method: "POST", Paths: []string{"/v1/policy"},
		GRPC: a2anodev1.Governance_ApplyPolicy_FullMethodName,
	})
	OpGetLedger = define(Operation{
		Name: "GetLedger", Right: auth.Read,
		Method: "GET", Paths: []string{"/v1/ledger"},
		GRPC: a2anodev1.Governance_GetLedger_FullMethodName,
	})
	OpDraftCharter = define(Operation{Name: "DraftCharter", Right: auth.Read, GRPC: a2anodev1.Governance_DraftCharter_FullMethodName})
	OpEnactCharter = define(Operation{
		Name: "EnactCharter", Right: auth.Read, IsWrite: true, MaxRequest: signedLimit,
		Method: "POST", Paths: []string{"/v1/ledger"},
		GRPC: a2anodev1.Governance_EnactCharter_FullMethodName,
	})
	OpHistory = define(Operation{
		Name: "History", Right: auth.Read, IsReport: true,
		Method: "GET", Paths: []string{"/v1/history"}, Parameters: historyParameters,
		GRPC: a2anodev1.Governance_History_FullMethodName,
	})
	OpAgentHistory = define(Operation{Name: "History", Right: auth.Read, IsReport: true, Method: "GET", Paths: []string{"/v1/agents/{namespace}/{name}/history"}})
	OpGetAnchors   = define(Operation{Name: "GetAnchors", Right: auth.Read, GRPC: a2anodev1.Governance_GetAnchors_FullMethodName})
)

// MCP and Agentic Resource Discovery.
var (
	OpMCP        = define(Operation{Name: "Find", Right: auth.Read, IsReport: true, Method: "POST", Paths: []string{"/mcp"}})
	OpARDSearch  = define(Operation{Name: "Find", Right: auth.Read, IsReport: true, Method: "POST", Paths: []string{"/search"}})
	OpARDCatalog = define(Operation{Right: auth.Read, IsReport: true, Method: "GET", Paths: []string{"/.well-known/ard.json", "/.well-known/ai-catalog.json"}})
	OpARDExplore = define(Operation{Right: auth.Read, IsReport: true, Method: "POST", Paths: []string{"/explore"}})
)

// The web page, the OpenAPI document, metrics and probes. The port for probes shows metrics to anyone.
// The page's files need no token: they say nothing of the fleet, and ask for the one that its reads need.
var (
	OpPage         = define(Operation{Right: auth.Probe, Method: "GET", Paths: []string{"/{$}", "/page/{file}"}})
	OpOpenAPI      = define(Operation{Right: auth.Read, Method: "GET", Paths: []string{"/openapi.json"}})
	OpMetrics      = define(Operation{Right: auth.Read, Method: "GET", Paths: []string{"/metrics"}})
	OpProbeMetrics = define(Operation{Right: auth.Probe, Method: "GET", Paths: []string{"/metrics"}})
	OpHealthz      = define(Operation{Right: auth.Probe, Method: "GET", Paths: []string{"/healthz"}})
	OpReadyz       = define(Operation{Right: auth.Probe, Method: "GET", Paths: []string{"/readyz"}})
)

// cardPaths has several paths for a card: some SDKs fetch its URL as it is, and
// others append a well-known path.
func cardPaths() (paths []string) {
	for _, base := range []string{"/agents/{namespace}/{name}/", "/agents/{namespace}/{name}/{hash}/"} {
		paths = append(paths, base+"{$}", base+".well-known/agent-card.json", base+".well-known/agent.json")
	}
	return paths
}

// These are filled by define, and do not change after initialisation.
var (
	operations   []*Operation
	byGRPCMethod = make(map[string]*Operation)
)

// Operations returns every operation.
func Operations() iter.Seq[*Operation] { return slices.Values(operations) }

func define(op Operation) *Operation {
	op.MaxRequest = cmp.Or(op.MaxRequest, QueryLimit)
	operations = append(operations, &op)
	if op.GRPC != "" {
		byGRPCMethod[op.GRPC] = &op
	}
	return &op
}

// GRPCOperation returns the operation of a gRPC method that a server has, including
// gRPC's own health and reflection. Any other is [Unknown] and needs the right to write.
func GRPCOperation(method string) *Operation {
	switch op := byGRPCMethod[method]; {
	case op != nil:
		return op
	case strings.HasPrefix(method, "/grpc.health."):
		return &Operation{Name: method, Right: auth.Probe, MaxRequest: QueryLimit}
	case strings.HasPrefix(method, "/grpc.reflection."):
		return &Operation{Name: method, Right: auth.Read, MaxRequest: QueryLimit}
	}
	return Unknown(auth.Write)
}

// Unknown stands for a call that the API does not have. Only a caller with the right is told so.
func Unknown(need auth.Right) *Operation {
	return &Operation{Name: "unknown", Right: need, MaxRequest: QueryLimit}
}
