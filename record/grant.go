package record

import (
	"errors"
	"strconv"
	"time"

	"github.com/a2a-node/a2a-node/audience"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// KeyRequestKey is the key of a node's request for audiences' keys.
func KeyRequestKey(node string) Key { return Key{Kind: peerv1.Kind_KIND_KEY_REQUEST, Node: node} }

// NextKeyRequest returns the record, to be signed, that replaces held, which may be nil.
func NextKeyRequest(request *peerv1.KeyRequest, held *Verified, now time.Time) *peerv1.Record {
	next := follow(held, 1, now)
	// The time, so that a node which has lost its last request still replaces it.
	next.Sequence, next.Kind = max(next.GetSequence(), uint64(now.UnixMilli())), &peerv1.Record_KeyRequest{KeyRequest: request}
	return next
}

// NewKeyGrant returns the record of a grant, to be signed.
func NewKeyGrant(grant *peerv1.KeyGrant, now time.Time) *peerv1.Record {
	return &peerv1.Record{SignedAt: now.UnixMilli(), Kind: &peerv1.Record_KeyGrant{KeyGrant: grant}}
}

func checkKeyRequest(r *Unverified) (key Key, err error) {
	const idSize = len(audience.KeyID{})
	request := r.GetKeyRequest()
	if ids := len(request.GetKeyIds()); ids%idSize != 0 || ids > MaxRequestedKeys*idSize {
		return key, errors.New("it names part of a key, or too many")
	}
	if len(request.GetGrantKey()) != audience.GrantKeySize {
		return key, errors.New("it has no key to answer to")
	}
	return KeyRequestKey(request.GetNode()), errors.Join(checkNodeID(request.GetNode()), checkBars(request.GetBars()))
}

func checkKeyGrant(r *Unverified) (Key, error) {
	grant := r.GetKeyGrant()
	key := Key{Kind: peerv1.Kind_KIND_KEY_GRANT, Node: grant.GetNode(), Name: strconv.FormatUint(grant.GetNumber(), 16)}
	return key, errors.Join(checkNodeID(grant.GetNode()), checkBars(grant.GetBars()))
}

func checkBars(bars []byte) error {
	if len(bars) != len(audience.Bars{}) {
		return errors.New("it does not say which revocations its signer knew")
	}
	return nil
}

// Brief reports whether the record is a request or a grant. Those have a short lease, are forgotten when it ends,
// and have an allowance of their own.
func (r *Unverified) Brief() bool { return r.GetKeyRequest() != nil || r.GetKeyGrant() != nil }

func briefLeaseEnd(signed time.Time) time.Time { return signed.Add(BriefLease) }
