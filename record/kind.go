package record

import (
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Key names one thing about which records compete.
type Key struct {
	Kind peerv1.Kind
	// Node is the id of the node that the record is about, and empty for a record
	// about the whole fleet.
	Node string
	// Name is a public instance's agent, a private one's label, a checkpoint's day, an enrolled key's id, or what a revocation names.
	Name string
}

// InstanceKey is the key of the agent name as node publishes it.
func InstanceKey(node, name string) Key {
	if PartnerOf(node) != "" {
		return Key{Kind: peerv1.Kind_KIND_IMPORTED_INSTANCE, Node: node, Name: name}
	}
	return Key{Kind: peerv1.Kind_KIND_INSTANCE, Node: node, Name: name}
}

// IsInstance reports whether the key is that of an instance: public, private or imported.
func (k Key) IsInstance() bool {
	return k.Kind == peerv1.Kind_KIND_INSTANCE || k.Kind == peerv1.Kind_KIND_SEALED || k.Kind == peerv1.Kind_KIND_IMPORTED_INSTANCE
}

// NodeKey is the key of a node's record.
func NodeKey(node string) Key { return Key{Kind: peerv1.Kind_KIND_NODE, Node: node} }

// RevocationKey is the key of the revocation of a key or a namespace.
func RevocationKey(r *peerv1.Revocation) Key {
	// A key's id is longer than any namespace, so the two cannot meet.
	return Key{Kind: peerv1.Kind_KIND_REVOCATION, Name: r.GetKeyId() + r.GetNamespace()}
}

// PolicyKey is the key of the fleet's policy.
func PolicyKey() Key { return Key{Kind: peerv1.Kind_KIND_POLICY} }

// CharterKey is the key of the fleet's charter.
func CharterKey() Key { return Key{Kind: peerv1.Kind_KIND_CHARTER} }

// RootKey is the key of the record of the fleet's roots.
func RootKey() Key { return Key{Kind: peerv1.Kind_KIND_ROOT} }

// CheckpointKey is the key of a voter's checkpoint for the day of t, in UTC.
func CheckpointKey(node string, t time.Time) Key {
	return Key{Kind: peerv1.Kind_KIND_CHECKPOINT, Node: node, Name: t.UTC().Format(time.DateOnly)}
}

// A role is who may sign a kind of record.
type role uint8

const (
	byNamespace role = iota // of the node that the record is about
	byVoter
	byRoot
)

// A kind is all that differs between the kinds of record.
type kind struct {
	// check checks the form of a record, and returns its key.
	check  func(*Unverified) (Key, error)
	signer role
	expiry func(signed time.Time) time.Time
	// fleetWide records count whatever the clock says, have no quota, outlive their
	// signer's revocation, and are synced to disk at once.
	fleetWide bool
	// protocol is the first that has the kind.
	protocol uint32
}

// kinds is by [peerv1.Kind]. The unspecified one stands for a policy's rules, which
// travel only inside a policy.
var kinds = [...]kind{
	peerv1.Kind_KIND_UNSPECIFIED: {check: checkRules, signer: byRoot, expiry: never, fleetWide: true},
	peerv1.Kind_KIND_INSTANCE:    {check: checkInstance, signer: byNamespace, expiry: leaseEnd},
	peerv1.Kind_KIND_NODE:        {check: checkNodeRecord, signer: byNamespace, expiry: leaseEnd},
	peerv1.Kind_KIND_REVOCATION:  {check: checkRevocation, signer: byRoot, expiry: never, fleetWide: true},
	peerv1.Kind_KIND_POLICY:      {check: checkPolicy, signer: byVoter, expiry: never, fleetWide: true},
	peerv1.Kind_KIND_CHARTER:     {check: checkCharter, signer: byRoot, expiry: never, fleetWide: true},
	peerv1.Kind_KIND_CHECKPOINT:  {check: checkCheckpoint, signer: byVoter, expiry: checkpointExpiry},
	peerv1.Kind_KIND_ENROLMENT:   {check: checkEnrolment, signer: byNamespace, expiry: leaseEnd, protocol: 1},
	peerv1.Kind_KIND_ROOT:        {check: checkRoot, signer: byRoot, expiry: never, fleetWide: true, protocol: 1},
	peerv1.Kind_KIND_SEALED:      {check: checkSealed, signer: byNamespace, expiry: leaseEnd, protocol: 1},
	peerv1.Kind_KIND_KEY_REQUEST: {check: checkKeyRequest, signer: byNamespace, expiry: briefLeaseEnd, protocol: 1},
	peerv1.Kind_KIND_KEY_GRANT:   {check: checkKeyGrant, signer: byNamespace, expiry: briefLeaseEnd, protocol: 1},

	peerv1.Kind_KIND_PARTNER: {check: checkPartner, signer: byRoot, expiry: never, fleetWide: true, protocol: 1},
	peerv1.Kind_KIND_GATEWAY: {check: checkGateway, signer: byNamespace, expiry: leaseEnd, protocol: 1},
	// The signers of these are a partner's; see import.go.
	peerv1.Kind_KIND_IMPORTED_INSTANCE:   {signer: byNamespace, expiry: leaseEnd, protocol: 1},
	peerv1.Kind_KIND_IMPORTED_REVOCATION: {signer: byRoot, expiry: never, fleetWide: true, protocol: 1},
	peerv1.Kind_KIND_IMPORTED_ROOT:       {signer: byRoot, expiry: never, fleetWide: true, protocol: 1},
	peerv1.Kind_KIND_IMPORTED_EXPORTS:    {signer: byRoot, expiry: never, fleetWide: true, protocol: 1},
}

func kindOf(r *peerv1.Record) (_ peerv1.Kind, known bool) {
	switch r.GetKind().(type) {
	case *peerv1.Record_Instance:
		return peerv1.Kind_KIND_INSTANCE, true
	case *peerv1.Record_Node:
		return peerv1.Kind_KIND_NODE, true
	case *peerv1.Record_Revocation:
		return peerv1.Kind_KIND_REVOCATION, true
	case *peerv1.Record_Policy:
		return peerv1.Kind_KIND_POLICY, true
	case *peerv1.Record_Charter:
		return peerv1.Kind_KIND_CHARTER, true
	case *peerv1.Record_Checkpoint:
		return peerv1.Kind_KIND_CHECKPOINT, true
	case *peerv1.Record_Enrolment:
		return peerv1.Kind_KIND_ENROLMENT, true
	case *peerv1.Record_Root:
		return peerv1.Kind_KIND_ROOT, true
	case *peerv1.Record_Sealed:
		return peerv1.Kind_KIND_SEALED, true
	case *peerv1.Record_KeyRequest:
		return peerv1.Kind_KIND_KEY_REQUEST, true
	case *peerv1.Record_KeyGrant:
		return peerv1.Kind_KIND_KEY_GRANT, true
	case *peerv1.Record_Partner:
		return peerv1.Kind_KIND_PARTNER, true
	case *peerv1.Record_Gateway:
		return peerv1.Kind_KIND_GATEWAY, true
	}
	return peerv1.Kind_KIND_UNSPECIFIED, r.GetRules() != nil
}

// Kinds lists the kinds of record that this version knows.
func Kinds() (known []peerv1.Kind) {
	for k := peerv1.Kind_KIND_INSTANCE; int(k) < len(kinds); k++ {
		if kinds[k].expiry != nil {
			known = append(known, k)
		}
	}
	return known
}

// ProtocolOf is the first protocol that has a kind of record.
func ProtocolOf(k peerv1.Kind) uint32 { return kinds[k].protocol }

func (r *Unverified) kind() *kind { return &kinds[r.Key.Kind] }

// ByRoot reports whether the record is of a kind that only the root signs.
func (r *Unverified) ByRoot() bool { return r.kind().signer == byRoot }

// FleetWide reports whether the record is a policy, or of a kind that a root signs.
func (r *Unverified) FleetWide() bool { return r.kind().fleetWide }

func leaseEnd(signed time.Time) time.Time { return signed.Add(Lease) }

func never(time.Time) time.Time { return time.Unix(endOfTime, 0) }
