package exchange

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/time/rate"

	"github.com/a2a-node/a2a-node/audience"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// answering is the requests that a node may have to answer.
type answering struct {
	// pending is by the node that asks.
	pending map[string]*pendingRequest
	// budgets is by the namespace that asks.
	budgets map[string]*rate.Limiter
}

type pendingRequest struct {
	*record.Verified
	// turn is when this node answers what no other has, or zero until a step has worked that out.
	turn time.Time
}

func newAnswering() answering {
	return answering{make(map[string]*pendingRequest), make(map[string]*rate.Limiter)}
}

// noteArrivals takes the requests that this node can answer, and counts what others of its namespace have granted.
func (e *Exchange) noteArrivals(records []*record.Verified, now time.Time) {
	for _, r := range records {
		if r.Key.Node == e.cfg.Self.ID() {
			continue
		}
		if len(e.requestedKeys(r)) > 0 {
			e.pending[r.Key.Node] = &pendingRequest{Verified: r}
		}
		for _, parcel := range r.GetKeyGrant().GetParcels() {
			if r.Namespace() == e.namespace() && e.cfg.Now().Sub(r.Time()).Abs() < time.Minute {
				e.spend(parcel, now)
			}
		}
	}
}

// requestedKeys returns the keys that this node holds and a request's signer may have, by their places in it.
func (e *Exchange) requestedKeys(r *record.Verified) map[uint32]*audience.Key {
	keys, place := make(map[uint32]*audience.Key), uint32(0)
	for id := range slices.Chunk(r.GetKeyRequest().GetKeyIds(), len(audience.KeyID{})) {
		if key := e.keys.Key(audience.KeyID(id)); key != nil && key.Audience.Has(r.Signer.Namespace) {
			keys[place] = key
		}
		place++
	}
	return keys
}

// planAnswers returns the grants that are due, and the time until the next may be.
func (e *Exchange) planAnswers(now time.Time) (grants []*peerv1.Record, wait time.Duration) {
	if len(e.pending) > 0 && !e.cfg.Store.Synced() {
		return nil, repairPoll
	}
	wait = idle
	bars, nodes := sync.OnceValue(e.bars), sync.OnceValue(e.cfg.Store.Nodes)
	given := sync.OnceValue(e.givenParcels)
	var parcels []*peerv1.Parcel
	for node, r := range e.pending {
		lacking := e.lackingKeys(r.Verified, given()[r.ID])
		if len(lacking) == 0 || !bytes.Equal(r.GetKeyRequest().GetBars(), new(bars())[:]) {
			delete(e.pending, node)
			continue
		}
		if r.turn.IsZero() {
			r.turn = now.Add(turnLength * time.Duration(bits.Len(e.rank(r.Verified, lacking, nodes()))))
		}
		if now.Before(r.turn) {
			wait = min(wait, r.turn.Sub(now))
			continue
		}
		delete(e.pending, node)
		if parcel := e.answer(r.Verified, lacking, bars()); parcel != nil && e.spend(parcel, now) {
			parcels = append(parcels, parcel)
		}
	}
	if len(parcels) == 0 {
		return nil, wait
	}
	return e.grantsOf(parcels, bars()), wait
}

// spend reports whether a parcel is within its namespace's budget. Every grant takes room from the namespace that signs it,
// which another's requests must not use up.
func (a *answering) spend(parcel *peerv1.Parcel, now time.Time) bool {
	namespace := parcel.GetNamespace()
	if namespace == "" {
		return true
	}
	if a.budgets[namespace] == nil {
		a.budgets[namespace] = rate.NewLimiter(rate.Limit(answerBudget/record.BriefLease.Seconds()), answerBudget/8)
	}
	return a.budgets[namespace].AllowN(now, max(2*len(parcel.GetKeyring()), minAnswerCost))
}

// rank counts the nodes in contact that answer a request before this one. Those of the requester's namespace come
// first, since one of them has all that it lacks.
func (e *Exchange) rank(r *record.Verified, keys map[uint32]*audience.Key, nodes []record.Peer) (ahead uint) {
	holders := make(map[string]bool)
	for _, key := range keys {
		for _, namespace := range key.Audience.Namespaces() {
			holders[namespace] = true
		}
	}
	order := func(node string) uint64 {
		draw := xxhash.Sum64String(string(r.ID[:])+node) >> 1
		if record.NamespaceOf(node) == r.Namespace() {
			return draw
		}
		return draw | 1<<63
	}
	own := order(e.cfg.Self.ID())
	for _, peer := range nodes {
		if peer.InContact && canHoldKeys(peer) && peer.ID != r.Key.Node && holders[record.NamespaceOf(peer.ID)] && order(peer.ID) < own {
			ahead++
		}
	}
	return ahead
}

// A givenParcel is an answer that some node has signed.
type givenParcel struct {
	*peerv1.Parcel
	by string // its namespace
}

// givenParcels is by request. It leaves out those that no node takes.
func (e *Exchange) givenParcels() map[record.ID][]givenParcel {
	given, bars := make(map[record.ID][]givenParcel), e.bars()
	for _, r := range e.cfg.Store.Records(peerv1.Kind_KIND_KEY_GRANT) {
		if !bytes.Equal(r.GetKeyGrant().GetBars(), bars[:]) || !e.isValid(r.Signer) {
			continue
		}
		for _, parcel := range r.GetKeyGrant().GetParcels() {
			if id := parcel.GetRequest(); len(id) == len(record.ID{}) {
				given[record.ID(id)] = append(given[record.ID(id)], givenParcel{parcel, r.Namespace()})
			}
		}
	}
	return given
}

// lackingKeys is [Exchange.requestedKeys], less those that a member of their audience has given.
func (e *Exchange) lackingKeys(r *record.Verified, given []givenParcel) map[uint32]*audience.Key {
	lacking := e.requestedKeys(r)
	for _, parcel := range given {
		for _, place := range parcel.GetAnswered() {
			if key := lacking[place]; key != nil && key.Audience.Has(parcel.by) {
				delete(lacking, place)
			}
		}
	}
	return lacking
}

// answer returns the parcel for a request, or nil if it is to have none. A key brings its audience's others.
func (e *Exchange) answer(r *record.Verified, lacking map[uint32]*audience.Key, bars audience.Bars) *peerv1.Parcel {
	if !e.isValid(r.Signer) {
		return nil
	}
	var keys []*audience.Key
	var answered []uint32
	packed, size := make(map[*audience.Key]bool), 0
	for _, place := range slices.Sorted(maps.Keys(lacking)) {
		if size >= parcelSize {
			break
		}
		answered, size = append(answered, place), size+len(lacking[place].Audience)
		for _, key := range append(e.keys.Latest(lacking[place].Audience), lacking[place]) {
			if !packed[key] {
				keys, packed[key], size = append(keys, key), true, size+keySize
			}
		}
	}
	parcel := e.wrap(keys, r.GetKeyRequest().GetGrantKey(), bars)
	if parcel != nil {
		parcel.Request, parcel.Answered = r.ID[:], answered
		if r.Namespace() != e.namespace() {
			parcel.Namespace = r.Namespace()
		}
	}
	return parcel
}

// grantToMembers passes a new key to the other nodes of its audience.
func (e *Exchange) grantToMembers(key *audience.Key, bars audience.Bars) []*peerv1.Record {
	var parcels []*peerv1.Parcel
	for _, peer := range e.cfg.Store.Nodes() {
		if peer.ID == e.cfg.Self.ID() || !canHoldKeys(peer) || !key.Audience.Has(record.NamespaceOf(peer.ID)) {
			continue
		}
		if r := e.cfg.Store.Record(record.NodeKey(peer.ID)); r != nil && e.isValid(r.Signer) {
			if parcel := e.wrap([]*audience.Key{key}, r.GetNode().GetGrantKey(), bars); parcel != nil {
				parcels = append(parcels, parcel)
			}
		}
	}
	return e.grantsOf(parcels, bars)
}

// wrap returns nil if there are no keys, or grantKey is unusable.
func (e *Exchange) wrap(keys []*audience.Key, grantKey []byte, bars audience.Bars) *peerv1.Parcel {
	if len(keys) == 0 {
		return nil
	}
	wrapped, err := audience.Sender{Namespace: e.namespace(), Bars: bars}.Wrap(keys, grantKey)
	if err != nil {
		return nil
	}
	return &peerv1.Parcel{Recipient: binary.BigEndian.Uint64(grantKey), Keyring: wrapped}
}

// grantsOf keeps each grant small enough to be pushed to peers, ahead of the card that needs it.
func (e *Exchange) grantsOf(parcels []*peerv1.Parcel, bars audience.Bars) (grants []*peerv1.Record) {
	for len(parcels) > 0 {
		grant := &peerv1.KeyGrant{Node: e.cfg.Self.ID(), Number: rand.Uint64(), Bars: bars[:]}
		for size := 0; len(parcels) > 0 && size < grantSize; parcels = parcels[1:] {
			grant.Parcels, size = append(grant.Parcels, parcels[0]), size+len(parcels[0].GetKeyring())
		}
		grants = append(grants, record.NewKeyGrant(grant, e.cfg.Now()))
	}
	return grants
}

// takeGrant adds the keys of a grant's first parcel for this node. It needs mu.
func (e *Exchange) takeGrant(r *record.Verified, bars func() audience.Bars) {
	recipient, parcels := e.currentRecipient(), r.GetKeyGrant().GetParcels()
	own := binary.BigEndian.Uint64(recipient.GrantKey())
	at := slices.IndexFunc(parcels, func(p *peerv1.Parcel) bool { return p.GetRecipient() == own })
	if at < 0 {
		return
	}
	if sender := (audience.Sender{Namespace: r.Signer.Namespace, Bars: bars()}); e.isValid(r.Signer) {
		keys, _ := recipient.Unwrap(parcels[at].GetKeyring(), sender, e.namespace()) // Under other bars it does not unwrap.
		e.keys.Add(keys...)
	}
}
