package cardstore

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/recent"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// refusals are counted, and the last few remembered, so that the node can say where an
// agent went. No lookup depends on them.
type refusals struct {
	mu     *sync.Mutex
	counts map[record.Reason]int
	recent *recent.Map[refusalKey, Refused]
}

func newRefusals() refusals {
	return refusals{new(sync.Mutex), make(map[record.Reason]int), recent.New[refusalKey, Refused](maxRefusals)}
}

// A refusalKey keeps reasons apart, so that a forgery does not displace the news
// that a namespace is full.
type refusalKey struct {
	agent  string
	reason record.Reason
}

// A Refused is what is remembered of an instance's record that the gate refused.
type Refused struct {
	*record.Refusal
	Arrival
	// NodeName and Region are as the record gives them.
	NodeName, Region string

	// record is nil if it was too large to keep, as no honest one is.
	record *record.Unverified
	// signer is the credential that the record names, if the store holds it and it
	// is of the record's namespace.
	signer *signing.Identity
}

// Authentic reports whether the agent's own namespace signed the record. The gate
// refuses much before it looks at a signature, so that is checked only here.
func (r Refused) Authentic() bool {
	return r.signer != nil && !r.Reason.Hostile() && r.signer.VerifyRecord(r.record.AsSigned().Signed.GetRecord(), r.record.Signed.GetSignature()) == nil
}

// note counts and remembers err if it is a refusal. r is nil for a record that could not be read.
func (all refusals) note(r *record.Unverified, err error, arrival Arrival) {
	refusal, ok := errors.AsType[*record.Refusal](err)
	if !ok {
		return
	}
	all.mu.Lock()
	all.counts[refusal.Reason]++
	all.mu.Unlock()
	if r == nil || r.Key.Kind != peerv1.Kind_KIND_INSTANCE && r.Key.Kind != peerv1.Kind_KIND_IMPORTED_INSTANCE {
		return
	}
	refused := Refused{Refusal: refusal, Arrival: arrival, NodeName: r.GetInstance().GetNodeName(), Region: r.GetInstance().GetRegion()}
	if len(r.Signed.GetRecord()) <= maxRememberedRecord {
		refused.record = r
	}
	all.recent.Add(refusalKey{r.Agent(), refusal.Reason}, refused)
}

// stands reports whether a refusal is recent, and no record admitted since has made it moot.
func (r Refused) stands(table *replica.Table, now time.Time) bool {
	return now.Sub(r.At).Abs() < refusalLife && (r.record == nil || table.Supersedes(r.record, now))
}

// of lists the refusals of an agent that stand, the latest first.
func (all refusals) of(agent string, table *replica.Table, now time.Time) (standing []Refused) {
	for _, reason := range record.Reasons() {
		r, ok := all.recent.Peek(refusalKey{agent, reason})
		if !ok || !r.stands(table, now) {
			continue
		}
		if r.record != nil {
			signer := table.Signer(r.record.ChainHash())
			if signer != nil && signer.Namespace == r.record.Namespace() && table.RevocationOf(signer) == nil {
				r.signer = signer
			}
		}
		standing = append(standing, r)
	}
	slices.SortFunc(standing, func(a, b Refused) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Reason, b.Reason)) })
	return standing
}

// Refusals counts the records refused since the start.
func (s *Store) Refusals() map[record.Reason]int {
	s.refusals.mu.Lock()
	defer s.refusals.mu.Unlock()
	return maps.Clone(s.refusals.counts)
}

// OverQuota lists, in order, the agents of which a card is not held because their
// namespace is full.
func (v View) OverQuota() (agents []string) {
	c := v.store.rlock()
	for _, i := range c.table.Unstored(replica.OverQuota) {
		agents = append(agents, i.Agent())
	}
	c.mu.RUnlock()
	slices.Sort(agents)
	return slices.Compact(agents)
}

// Overfull lists the namespaces that hold more than the quota, as after it was lowered.
func (v View) Overfull() []string {
	c := v.store.rlock()
	defer c.mu.RUnlock()
	return c.table.Overfull()
}
