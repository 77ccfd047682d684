package rpc

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func (e *encoder) governance(message proto.Message) error {
	switch m := message.(type) {
	case *a2anodev1.Fleet:
		e.text(`{"name":`, m.GetName())
		e.text(`,"id":`, m.GetId())
		e.raw(`}`)
	case *a2anodev1.Revocation:
		e.revocation(m)
	case *a2anodev1.Policy:
		e.policy(m)
	case *a2anodev1.PolicyPreview:
		e.raw(`{"current":`)
		e.policy(m.GetCurrent())
		list(e, `,"hidden":`, m.GetHidden(), (*encoder).affected)
		list(e, `,"restored":`, m.GetRestored(), (*encoder).affected)
		list(e, `,"unmatched":`, m.GetUnmatched(), (*encoder).quote)
		e.raw(`}`)
	case *a2anodev1.Ledger:
		e.ledger(m)
	case *peerv1.Entry, *a2anodev1.RevokeRequest:
		return e.signed(m)
	default:
		return fmt.Errorf("%T is not a message of the HTTP API", message)
	}
	return nil
}

// signed writes a message that programs read back, in protobuf's own mapping,
// less the spaces that protojson adds at random.
func (e *encoder) signed(message proto.Message) error {
	text, err := protojson.Marshal(message)
	if err == nil {
		e.buf, err = jsontext.AppendFormat(e.buf, text)
	}
	return err
}

func (e *encoder) revocation(r *a2anodev1.Revocation) {
	e.text(`{"credentialId":`, r.GetCredentialId())
	e.text(`,"namespace":`, r.GetNamespace())
	e.time(`,"issuedBefore":`, r.GetIssuedBefore())
	e.flag(`,"revokedBefore":`, r.GetRevokedBefore())
	list(e, `,"nodes":`, r.GetNodes(), (*encoder).quote)
	list(e, `,"instances":`, r.GetInstances(), (*encoder).affected)
	e.raw(`}`)
}

func (e *encoder) policy(p *a2anodev1.Policy) {
	e.serial(`{"version":`, p.GetVersion())
	e.text(`,"id":`, p.GetId())
	e.time(`,"signedAt":`, p.GetSignedAt())
	e.text(`,"text":`, p.GetText())
	list(e, `,"hidden":`, p.GetHidden(), (*encoder).affected)
	e.raw(`}`)
}

func (e *encoder) affected(i *a2anodev1.AffectedInstance) {
	e.text(`{"agent":`, i.GetAgent())
	e.text(`,"node":`, i.GetNode())
	e.text(`,"nodeId":`, i.GetNodeId())
	e.text(`,"region":`, i.GetRegion())
	e.text(`,"version":`, i.GetVersion())
	e.text(`,"digest":`, i.GetDigest())
	e.optionalText(`,"rule":`, i.GetRule())
	e.raw(`}`)
}

func (e *encoder) ledger(l *a2anodev1.Ledger) {
	e.flag(`{"founded":`, l.GetFounded())
	e.text(`,"id":`, l.GetId())
	e.serial(`,"epoch":`, uint64(l.GetEpoch()))
	e.text(`,"leader":`, l.GetLeader())
	e.flag(`,"quorum":`, l.GetQuorum())
	list(e, `,"voters":`, l.GetVoters(), (*encoder).voter)
	e.serial(`,"entries":`, l.GetEntries())
	e.text(`,"head":`, l.GetHead())
	e.serial(`,"policyVersion":`, l.GetPolicyVersion())
	e.text(`,"copyOf":`, l.GetCopyOf())
	e.raw(`}`)
}

func (e *encoder) voter(v *a2anodev1.Voter) {
	e.text(`{"id":`, v.GetId())
	e.text(`,"name":`, v.GetName())
	e.text(`,"region":`, v.GetRegion())
	e.text(`,"address":`, v.GetAddress())
	e.flag(`,"inContact":`, v.GetInContact())
	e.flag(`,"leader":`, v.GetLeader())
	e.flag(`,"notVoting":`, v.GetNotVoting())
	e.raw(`}`)
}

func (e *encoder) serial(name string, value uint64) {
	e.buf = strconv.AppendUint(append(e.buf, name...), value, 10)
}
