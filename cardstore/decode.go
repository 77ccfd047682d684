package cardstore

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Decode is the first half of the gate: it checks the form of a record, and
// nothing that needs a key, a blob or a clock.
func (s *Store) Decode(signed *peerv1.SignedRecord) (*Claim, error) {
	claim, err := decode(signed)
	s.note(nil, err, Arrival{})
	return claim, err
}

func decode(signed *peerv1.SignedRecord) (*Claim, error) {
	claim, err := Parse(signed)
	if err == nil && claim.GetRules() != nil {
		return nil, refuse(Malformed, "a policy's rules came without a voter's word that they were committed")
	}
	return claim, err
}

// Parse checks the form of a record, or of a policy's rules.
func Parse(signed *peerv1.SignedRecord) (*Claim, error) {
	return parse(signed, false)
}

func parse(signed *peerv1.SignedRecord, nested bool) (*Claim, error) {
	payload, signature := signed.GetRecord(), signed.GetSignature()
	if len(payload) > maxRecordSize || len(signature) > maxSignatureSize {
		return nil, refuse(Oversized, "a record of %d bytes with a signature of %d is over the limits of %d and %d",
			len(payload), len(signature), maxRecordSize, maxSignatureSize)
	}
	sum := sha256.Sum256(payload)
	claim := &Claim{
		Record: new(peerv1.Record),
		// A new envelope, so that unsigned padding in the old one is not kept.
		Signed: &peerv1.SignedRecord{Record: payload, Signature: signature},
		ID:     ID(sum[:len(ID{})]),
	}
	if err := proto.Unmarshal(payload, claim.Record); err != nil {
		return nil, refuse(Malformed, "a record cannot be decoded: %v", err)
	}

	var err error
	switch kind := claim.GetKind().(type) {
	case *peerv1.Record_Instance:
		claim.Key = InstanceKey(kind.Instance.GetNode(), kind.Instance.GetName())
		err = checkInstance(claim)
	case *peerv1.Record_Node:
		claim.Key = NodeKey(kind.Node.GetId())
		err = CheckNode(kind.Node)
	case *peerv1.Record_Revocation:
		claim.Key = RevocationKey(kind.Revocation)
		err = checkRevocation(claim)
	case *peerv1.Record_Policy:
		claim.Key = policyKey()
		err = checkPolicy(claim, nested)
	case *peerv1.Record_Rules:
		err = checkRules(kind.Rules)
	case *peerv1.Record_Charter:
		claim.Key = charterKey()
		err = checkNodeID(kind.Charter.GetFounder())
	case *peerv1.Record_Checkpoint:
		claim.Key = CheckpointKey(kind.Checkpoint.GetNode(), claim.Time())
		err = checkNodeID(kind.Checkpoint.GetNode())
	default:
		return nil, refuse(UnknownKind, "a record is of a kind that this version does not know")
	}
	if err == nil && !claim.byRoot() && len(claim.GetChain()) != len(Hash{}) {
		err = errors.New("it names no signer")
	}
	if err != nil {
		return nil, refuse(Malformed, "a record is malformed: %v", err)
	}
	if size := claim.GetInstance().GetBodySize(); size > maxBodySize {
		return nil, refuse(Oversized, "the card of %s takes %d bytes, and the limit is %d", claim.Agent(), size, maxBodySize)
	}
	return claim, nil
}

func checkInstance(claim *Claim) error {
	instance := claim.GetInstance()
	name := instance.GetName()
	switch {
	case name == "" || len(name) > agentcard.MaxNameSize || agentcard.NameOf(name) != name:
		return errors.New("its agent's name is not in normal form")
	case instance.GetState() < peerv1.Instance_STATE_UP || instance.GetState() > peerv1.Instance_STATE_LEFT:
		return errors.New("it has no known state")
	case claim.Published() && (len(instance.GetBody()) != len(Hash{}) || len(instance.GetDigest()) != len(agentcard.Digest{})):
		return errors.New("it names no card")
	}
	return errors.Join(checkNodeID(instance.GetNode()), CheckRegion(instance.GetRegion()), CheckNodeName(instance.GetNodeName()))
}

// CheckNode checks the form of what a node says of itself.
func CheckNode(node *peerv1.Node) error {
	if len(node.GetLinks()) > MaxLinks {
		return fmt.Errorf("it lists over %d links", MaxLinks)
	}
	for _, link := range node.GetLinks() {
		if err := checkNodeID(link.GetId()); err != nil {
			return err
		}
	}
	return errors.Join(checkNodeID(node.GetId()), CheckRegion(node.GetRegion()), CheckNodeName(node.GetName()), CheckAddress(node.GetAddress()))
}

// CheckAddress checks that address has the form HOST:PORT.
func CheckAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || len(address) > maxAddressSize || !madeOf(host, letters+digits+"-._:%") || !madeOf(port, digits) {
		return fmt.Errorf("the address %.80q is not HOST:PORT", address)
	}
	return nil
}
