package record

import (
	"errors"
	"fmt"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// GatewayKey is the key of a node's record as a gateway to a partner.
func GatewayKey(node, partner string) Key {
	return Key{Kind: peerv1.Kind_KIND_GATEWAY, Node: node, Name: partner}
}

// NextGateway is [NextNode] for a gateway's record. It sorts the nodes in contact, and drops from both lists what is
// malformed or past its limit, since a partner gives them.
func NextGateway(gateway *peerv1.Gateway, held *Verified, now time.Time) *peerv1.Record {
	nodes := slices.DeleteFunc(slices.Clone(gateway.GetInContact()), func(id string) bool { return !IsNodeID(id) })
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	gateway.InContact = nodes[:min(len(nodes), MaxGatewayContact)]
	gateway.Retracted = slices.DeleteFunc(slices.Clone(gateway.GetRetracted()), isNoID)
	gateway.Retracted = gateway.Retracted[:min(len(gateway.Retracted), MaxRetracted)]
	next := follow(held, 1, now)
	// The time too, so that a node whose data folder is older than its last record still replaces that.
	next.Sequence, next.Kind = max(next.GetSequence(), uint64(now.UnixMilli())), &peerv1.Record_Gateway{Gateway: gateway}
	return next
}

func checkGateway(r *Unverified) (Key, error) {
	g := r.GetGateway()
	if len(g.GetInContact()) > MaxGatewayContact {
		return Key{}, fmt.Errorf("it lists over %d of a partner's nodes", MaxGatewayContact)
	}
	if len(g.GetRetracted()) > MaxRetracted || slices.ContainsFunc(g.GetRetracted(), isNoID) {
		return Key{}, fmt.Errorf("it retracts what is no record's id, or over %d", MaxRetracted)
	}
	for _, node := range g.GetInContact() {
		if err := checkNodeID(node); err != nil {
			return Key{}, err
		}
	}
	return GatewayKey(g.GetNode(), g.GetPartner()), errors.Join(checkNodeID(g.GetNode()), CheckPartnerName(g.GetPartner()))
}

func isNoID(id []byte) bool { return len(id) != len(ID{}) }
