package record

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Decode checks the form of a record as peers send it, and nothing that needs a key,
// a blob or a clock.
func Decode(signed *peerv1.SignedRecord) (*Unverified, error) {
	r, err := Parse(signed)
	if err == nil && r.GetRules() != nil {
		return nil, Refuse(Malformed, "a policy's rules came without a voter's word that they were committed")
	}
	return r, err
}

// Parse is [Decode], and also takes a policy's rules on their own.
func Parse(signed *peerv1.SignedRecord) (*Unverified, error) {
	r, err := unmarshal(signed)
	if err != nil {
		return nil, err
	}
	if r.GetImport() != nil {
		err = r.openImport()
	} else {
		err = r.check()
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// check checks the form of a record that is no import, and sets its key.
func (r *Unverified) check() (err error) {
	k, known := kindOf(r.Record)
	if !known {
		return Refuse(UnknownKind, "a record is of a kind that this version does not know")
	}
	r.Key, err = kinds[k].check(r)
	if err == nil && !r.ByRoot() && len(r.GetChain()) != len(Hash{}) {
		err = errors.New("it names no signer")
	}
	if err != nil {
		return Refuse(Malformed, "a record is malformed: %v", err)
	}
	if size := r.GetInstance().GetBodySize(); size > maxBodySize {
		return Refuse(Oversized, "the card of %s takes %d bytes, and the limit is %d", r.Agent(), size, maxBodySize)
	}
	return nil
}

func unmarshal(signed *peerv1.SignedRecord) (*Unverified, error) {
	payload, signature := signed.GetRecord(), signed.GetSignature()
	if len(payload) > maxRecordSize || len(signature) > maxSignatureSize {
		return nil, Refuse(Oversized, "a record of %d bytes with a signature of %d is over the limits of %d and %d",
			len(payload), len(signature), maxRecordSize, maxSignatureSize)
	}
	sum := sha256.Sum256(payload)
	r := &Unverified{
		Record: new(peerv1.Record),
		// A new envelope, so that unsigned padding in the old one is not kept.
		Signed:     &peerv1.SignedRecord{Record: payload, Signature: signature},
		ID:         ID(sum[:len(ID{})]),
		HeaderOnly: signed.GetHeaderOnly(),
	}
	if err := proto.Unmarshal(payload, r.Record); err != nil {
		return nil, Refuse(Malformed, "a record cannot be decoded: %v", err)
	}
	return r, nil
}

func checkInstance(r *Unverified) (Key, error) {
	return InstanceKey(r.GetInstance().GetNode(), r.GetInstance().GetName()), cmp.Or(checkNameAndDigest(r), checkStateAndPublisher(r))
}

var errNoCard = errors.New("it names no card")

func checkNameAndDigest(r *Unverified) error {
	switch name := r.GetInstance().GetName(); {
	case name == "" || len(name) > agentcard.MaxNameSize || agentcard.NameOf(name) != name:
		return errors.New("its agent's name is not in normal form")
	case r.Published() && len(r.GetInstance().GetDigest()) != len(agentcard.Digest{}):
		return errNoCard
	}
	return nil
}

func checkStateAndPublisher(r *Unverified) error {
	instance := r.GetInstance()
	switch {
	case instance.GetState() < peerv1.Instance_STATE_UP || instance.GetState() > peerv1.Instance_STATE_LEFT:
		return errors.New("it has no known state")
	case r.Published() && len(instance.GetBody()) != len(Hash{}):
		return errNoCard
	}
	return errors.Join(checkNodeID(instance.GetNode()), CheckRegion(instance.GetRegion()), CheckNodeName(instance.GetNodeName()))
}

func checkNodeRecord(r *Unverified) (Key, error) {
	return NodeKey(r.GetNode().GetId()), CheckNode(r.GetNode())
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

func checkPolicy(r *Unverified) (key Key, err error) {
	if r.Rules, err = unmarshal(r.GetPolicy().GetRules()); err != nil {
		return key, err
	}
	if r.Rules.GetRules() == nil || r.Rules.GetSequence() != r.GetSequence() {
		return key, errors.New("it does not hold the rules of its version")
	}
	_, err = checkRules(r.Rules)
	return PolicyKey(), err
}

func checkRules(r *Unverified) (Key, error) {
	for _, block := range r.GetRules().GetBlock() {
		if size := len(block.GetDigest()); size != 0 && size != len(agentcard.Digest{}) {
			return Key{}, fmt.Errorf("the rule that blocks %.200q has a malformed digest", block.GetAgent())
		}
	}
	return Key{}, nil
}

func checkCharter(r *Unverified) (Key, error) {
	return CharterKey(), checkNodeID(r.GetCharter().GetFounder())
}

func checkCheckpoint(r *Unverified) (Key, error) {
	node := r.GetCheckpoint().GetNode()
	return CheckpointKey(node, r.Time()), checkNodeID(node)
}
