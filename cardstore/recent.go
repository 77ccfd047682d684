package cardstore

import (
	"cmp"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// What the store refuses leaves no record, so it remembers a little of that, in
// memory, to be able to say where an agent went. No lookup depends on it.

// A recent is a map that forgets its oldest key to make room.
type recent[K comparable, V any] struct {
	values map[K]V
	order  []K
	limit  int
}

func newRecent[K comparable, V any](limit int) recent[K, V] {
	return recent[K, V]{values: make(map[K]V), limit: limit}
}

func (r *recent[K, V]) put(key K, value V) {
	if _, known := r.values[key]; !known {
		r.order = append(r.order, key)
	}
	r.values[key] = value
	if len(r.order) > r.limit {
		delete(r.values, r.order[0])
		r.order = r.order[1:]
	}
}

// A refusalKey keeps reasons apart, so that a forgery does not displace the news
// that a namespace is full.
type refusalKey struct {
	agent  string
	reason Reason
}

// A refused is what is remembered of an instance's record that the gate refused.
type refused struct {
	*Refusal
	Arrival
	place string
	// claim is nil if it was too large to keep, as no honest one is.
	claim *Claim
	// signer is the credential that the claim names, if the store holds it and it
	// is of the claim's namespace. Only refusalsOf sets it.
	signer *signing.Identity
}

// authentic reports whether the agent's own namespace signed the record. The gate
// refuses much before it looks at a signature, so that is checked only here.
func (r refused) authentic() bool {
	return r.signer != nil && !r.Reason.Hostile() && r.signer.VerifyRecord(r.claim.Signed.GetRecord(), r.claim.Signed.GetSignature()) == nil
}

// remember needs refusalsMu.
func (s *Store) remember(claim *Claim, refusal *Refusal, arrival Arrival) {
	if claim.Key.Kind != peerv1.Kind_KIND_INSTANCE {
		return
	}
	r := refused{Refusal: refusal, Arrival: arrival, place: placeOf(claim)}
	if len(claim.Signed.GetRecord()) <= maxRememberedClaim {
		r.claim = claim
	}
	s.refused.put(refusalKey{claim.Agent(), refusal.Reason}, r)
}

// standingRefusals visits, by agent, the refusals that are recent and that no
// record admitted since has made moot. It needs mu.
func (s *Store) standingRefusals(now time.Time, visit func(agent string, r refused)) {
	s.refusalsMu.Lock()
	defer s.refusalsMu.Unlock()
	for key, r := range s.refused.values {
		if now.Sub(r.At).Abs() < refusalLife && (r.claim == nil || supersedes(r.claim, s.table.get(r.claim.Key), now)) {
			visit(key.agent, r)
		}
	}
}

// refusalsOf lists an agent's standing refusals, the latest first. It needs mu.
func (s *Store) refusalsOf(id string, now time.Time) (refusals []refused) {
	s.standingRefusals(now, func(agent string, r refused) {
		if agent != id {
			return
		}
		if r.claim != nil {
			signer := s.table.signer(r.claim.chainHash())
			if signer != nil && signer.Namespace == r.claim.Namespace() && s.revocationOf(signer) == nil {
				r.signer = signer
			}
		}
		refusals = append(refusals, r)
	})
	slices.SortFunc(refusals, func(a, b refused) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Reason, b.Reason)) })
	return refusals
}

// OverQuota lists the agents of which a record was lately refused because their
// namespace is full, in order.
func (s *Store) OverQuota() (agents []string) {
	now := s.now()
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.standingRefusals(now, func(agent string, r refused) {
		if r.Reason == OverQuota {
			agents = append(agents, agent)
		}
	})
	slices.Sort(agents)
	return agents
}
