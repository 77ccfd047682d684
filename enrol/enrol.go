// Package enrol gets a node its credential from an issuer, and renews it, over the peer port.
//
// A [Keeper] asks, and an [Issuer] answers. Every node has a [Server], which connects an applicant to
// its own issuer, or names others and relays to them.
//
// Its invariant: a request travels only in a TLS session whose far end has proved that it holds an
// intermediate of the fleet, and whose near end has proved the key to be certified. So a relay or a false
// seed learns nothing, can forge no answer, and can replay nothing.
package enrol

import (
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/intermediate"
)

// The ALPN names of the protocol: from an applicant, which needs no certificate, and between members.
const (
	Protocol      = "a2a-enrol/1"
	RelayProtocol = "a2a-enrol-relay/1"
)

// A Cache is this node's copy of the fleet's records.
type Cache interface {
	Fleet() *signing.Fleet
	// Nodes includes those that have left.
	Nodes() []record.Peer
	Records(...peerv1.Kind) []*record.Verified
	// RevocationOf returns what has shut an identity out for good, or nil. CheckBarred also refuses one
	// whose namespace is blocked, which can end.
	RevocationOf(*signing.Identity) *record.Verified
	CheckBarred(*signing.Identity) error
	VerifyRootSignature(payload, signature []byte) error
}

// isIntermediateBarred reports whether an identity is barred for its intermediate, or for a former one.
func isIntermediateBarred(cache Cache, identity *signing.Identity) bool {
	anyone := *identity
	anyone.Namespace, anyone.KeyID, anyone.KeyIDs = "", identity.KeyIDs[1], identity.KeyIDs[1:]
	return cache.RevocationOf(&anyone) != nil
}

// suits reports whether an issuer, which may be nil, is one that an applicant wants.
func suits(issuer *peerv1.Issuer, want *peerv1.EnrolOpen) bool {
	return issuer != nil &&
		(want.GetKeyId() == "" || want.GetKeyId() == issuer.GetKeyId()) &&
		(want.GetNamespace() == "" || intermediate.Scope(issuer.GetNamespaces()).Admits(want.GetNamespace())) &&
		(!want.GetToken() || issuer.GetTakesTokens())
}
