package record

import (
	"encoding/binary"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A private instance is signed as a kind of its own, which leaves out its name, digest and source. Once parsed
// it is an instance like any other, with a [Seal]. Until it is unsealed those three are empty, its
// label stands in for its name, and its card is only a blob.

// A Seal is what a private instance has beside what any instance says.
type Seal struct {
	audience.Ref
	// Label tells a node's private instances apart.
	Label uint64
	// Hidden is the name, the digest and the source, sealed.
	Hidden []byte
	// Posted is set if it has no source.
	Posted bool
}

// SealedKey is the key of a node's private instance.
func SealedKey(node string, label uint64) Key {
	return Key{Kind: peerv1.Kind_KIND_SEALED, Node: node, Name: fmt.Sprintf("%s%016x", LabelMark, label)}
}

// LabelMark begins the name of a sealed instance. No card's name has it.
const LabelMark = "#"

// NewSeal hides an instance's name, digest and source. It has no label yet.
func NewSeal(key *audience.Key, namespace, name string, digest agentcard.Digest, source uint64) *Seal {
	hidden := &peerv1.Hidden{Name: name, Digest: digest[:], Source: source}
	hidden.Padding = make([]byte, 1+roundUp(proto.Size(hidden), hiddenPadding)-proto.Size(hidden))
	data, _ := proto.Marshal(hidden) // A name is valid text.
	return &Seal{Ref: key.Ref, Hidden: key.Seal(audience.Header, namespace, data), Posted: source == 0}
}

// SealBlob seals what [Pack] gave. Both results are rounded up, so that they confirm no guess at the card.
func SealBlob(key *audience.Key, namespace string, blob []byte, size uint32) (sealed []byte, statedSize uint32) {
	padded := make([]byte, roundUp(4+len(blob), blobPadding))
	binary.BigEndian.PutUint32(padded, size)
	copy(padded[4:], blob)
	return key.Seal(audience.Card, namespace, padded), uint32(min(roundUp(int(size), sizePadding), maxBodySize))
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// wrap returns a private instance as it is signed.
func (s *Seal) wrap(instance *peerv1.Instance) *peerv1.Record_Sealed {
	open := proto.CloneOf(instance)
	open.Name, open.Digest, open.Source = "", nil, 0
	return &peerv1.Record_Sealed{Sealed: &peerv1.Sealed{Instance: open, Label: s.Label, KeyId: s.ID[:], Audience: string(s.Audience), Hidden: s.Hidden, Posted: s.Posted}}
}

func checkSealed(r *Unverified) (key Key, err error) {
	sealed := r.GetSealed()
	instance := sealed.GetInstance()
	members, err := audience.Parse(sealed.GetAudience())
	switch {
	case err != nil:
		return key, err
	case !members.Has(NamespaceOf(instance.GetNode())):
		return key, errors.New("its publisher is not in its audience")
	case len(sealed.GetKeyId()) != len(audience.KeyID{}):
		return key, errors.New("it names no key")
	case instance.GetName() != "" || len(instance.GetDigest()) > 0 || instance.GetSource() != 0:
		return key, errors.New("it shows what it should hide")
	}
	r.Kind = &peerv1.Record_Instance{Instance: instance}
	r.Seal = &Seal{audience.Ref{ID: audience.KeyID(sealed.GetKeyId()), Audience: members}, sealed.GetLabel(), sealed.GetHidden(), sealed.GetPosted()}
	return SealedKey(instance.GetNode(), sealed.GetLabel()), checkStateAndPublisher(r)
}

// Audience is [audience.Public] unless the record is a private instance.
func (r *Unverified) Audience() audience.Audience {
	if r.Seal == nil {
		return audience.Public
	}
	return r.Seal.Audience
}

// IsSealed reports whether the record is a private instance that has not been unsealed.
func (r *Unverified) IsSealed() bool { return r.Seal != nil && r.unsealed == nil }

// An unsealing is how a record was unsealed.
type unsealing struct {
	key    *audience.Key
	sealed *peerv1.Record
}

// Unseal returns a sealed record as its audience reads it, without its card. An error is its signer's fault alone.
func (r *Verified) Unseal(key *audience.Key) (*Verified, error) {
	data, err := key.Open(audience.Header, r.Namespace(), r.Seal.Hidden)
	hidden := new(peerv1.Hidden)
	if err == nil {
		err = proto.Unmarshal(data, hidden)
	}
	if err != nil {
		return nil, err
	}
	open := &Verified{Unverified: r.Unverified, Signer: r.Signer}
	open.Record, open.unsealed = proto.CloneOf(r.Record), &unsealing{key, r.Record}
	instance := open.GetInstance()
	instance.Name, instance.Digest = hidden.GetName(), hidden.GetDigest()
	if instance.GetState() != peerv1.Instance_STATE_WITHDRAWN { // A withdrawal keeps the seal of the record before it.
		instance.Source = hidden.GetSource()
	}
	if err := checkNameAndDigest(&open.Unverified); err != nil {
		return nil, err
	}
	return open, nil
}

// Resealed returns the record as a node outside its audience has it.
func (r *Verified) Resealed() *Verified {
	if r.unsealed == nil {
		return r
	}
	sealed := *r
	sealed.Record, sealed.unsealed = r.unsealed.sealed, nil
	if r.Card != nil {
		sealed.Card = &Card{Blob: r.Card.Blob}
	}
	return &sealed
}

// packedCard returns what [Pack] gave for the blob of a record that is not sealed.
func (r *Unverified) packedCard(blob []byte) (packed []byte, size uint32, err error) {
	if size = r.GetInstance().GetBodySize(); r.Seal == nil {
		return blob, size, nil
	}
	if r.IsSealed() {
		return nil, 0, errors.New("it is sealed")
	}
	padded, err := r.unsealed.key.Open(audience.Card, r.Namespace(), blob)
	if err != nil {
		return nil, 0, err
	}
	if len(padded) < 4 || binary.BigEndian.Uint32(padded) > size {
		return nil, 0, errors.New("it is larger than its stated size")
	}
	return padded[4:], binary.BigEndian.Uint32(padded), nil
}
