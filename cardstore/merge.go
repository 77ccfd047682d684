package cardstore

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/policy"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A mergeMode says which checks a verified record has yet to pass.
type mergeMode bool

const (
	// underQuota is for news, which must be timely and fit.
	underQuota mergeMode = false
	// asAccepted is for what passed those checks when it came. Neither a wrong clock nor
	// a lower quota may empty the cache.
	asAccepted mergeMode = true
)

// merge makes each entrant that wins the record of its key, and returns those that did.
// It needs writeMu.
func (s *Store) merge(c *contents, entrants []*entrant, arrival *Arrival, mode mergeMode) (admitted []*record.Verified) {
	c.followKeys()
	var cards []*catalog.Analysis
	for _, e := range entrants {
		if e.analysis != nil {
			cards = append(cards, e.analysis)
		}
	}
	c.install(c.catalog.PlanAdding(cards))

	now := c.now()
	var unopened []*entrant
	put := func(e *entrant) {
		var action cardAction
		if e.err == nil {
			e.err = cmp.Or(c.check(e, now, mode), s.checkOwnLineage(e.Verified))
		}
		if e.err == nil {
			action, e.err = c.decideCard(e, mode)
		}
		switch {
		case errors.Is(e.err, errUnopened):
			unopened = append(unopened, e)
			return
		case e.err != nil:
			return
		case e.GetInstance() != nil:
			s.putInstance(c, e, action, arrival)
		default:
			putRecord(&c.batch, e.Verified, e.Signer != nil && c.table.Signer(e.ChainHash()) == nil)
			c.table.PutResident(e.Verified)
			c.batch.Put(residentsBucket, e.ID[:], nil)
			c.dirty = true
		}
		if mode == underQuota && arrival.Peer != "" {
			s.noteSignOfLife(c, e.Verified, now)
		}
		admitted = append(admitted, e.Resealed())
	}

	// A revocation, a retirement or a policy takes its whole effect before the records after it.
	for len(entrants) > 0 {
		run := slices.IndexFunc(entrants, func(e *entrant) bool { return e.err == nil && e.FleetWide() }) + 1
		if run == 0 {
			run = len(entrants)
		}
		inTurns(c, entrants[:run], put)
		switch last := entrants[run-1]; {
		case last.err != nil:
		case last.GetRevocation() != nil:
			s.purge(c, last.Verified)
		case last.GetRoot() != nil:
			s.purge(c, last.Verified)
			inTurns(c, c.table.Void(), func(r *record.Verified) { c.table.Remove(r.ID) })
			c.adoptPolicy()
			c.dropDisallowed()
		case last.Rules != nil:
			c.adoptPolicy()
		case last.Partner != nil:
			c.adoptPartner(last.Partner)
		case last.Key.Kind == peerv1.Kind_KIND_IMPORTED_REVOCATION && c.table.CheckSuspended(last.Imported.Partner) == nil:
			s.purge(c, last.Verified)
		case last.DecidesImports():
			s.purge(c, last.Verified)
			c.dropDisallowed()
		}
		entrants = entrants[run:]
	}
	if len(unopened) == 0 {
		return admitted
	}
	for _, e := range unopened {
		e.err = e.openCard()
	}
	return append(admitted, s.merge(c, unopened, arrival, mode)...)
}

// check makes the checks that depend on what is held. It is part of a turn.
func (c *contents) check(e *entrant, now time.Time, mode mergeMode) error {
	r := &e.Unverified
	if mode == underQuota {
		if err := c.checkAdmissible(r, now); err != nil {
			return err
		}
	} else if !c.table.Supersedes(r, now) && !c.table.AwaitsCard(r.ID) && !c.unseals(e) {
		return replica.ErrSuperseded
	}
	return c.table.CheckSigner(e.Verified)
}

// checkOwnLineage keeps a node that has yet to hear of a rotation from following a thief of an earlier root than
// its own credential's.
func (s *Store) checkOwnLineage(r *record.Verified) error {
	if r.GetRoot() == nil || r.Lineage.Extends(s.cfg.Lineage) || s.cfg.Lineage.Extends(r.Lineage) {
		return nil
	}
	return record.Refuse(record.Revoked, "that change of root leads away from the root of this node's credential")
}

// A cardAction is what becomes of the card of an instance that is put.
type cardAction uint8

const (
	leaveCard  cardAction = iota // it is stored already, or there is none
	storeCard                    // it is at hand and fits
	wantCard                     // it fits, and is fetched later
	refuseCard                   // it does not fit
)

// errUnopened is for an entrant whose card was stored when it was verified, and has gone since.
var errUnopened = errors.New("its card has yet to be opened")

// decideCard returns an error if the instance cannot be put as it is.
func (c *contents) decideCard(e *entrant, mode mergeMode) (cardAction, error) {
	if !e.Published() || c.table.HasCardOf(e.Verified) {
		return leaveCard, nil
	}
	fits := c.table.WantsCard(&e.Unverified)
	room := fits && c.db.Unflushed() < maxUnflushed
	switch {
	case e.blob != nil && e.Card == nil:
		return 0, errUnopened
	case e.blob != nil && (room || mode == asAccepted):
		return storeCard, nil
	case e.blob == nil && mode == underQuota && (c.table.Has(e.ID) || room && !e.HeaderOnly):
		return 0, errIncomplete
	case fits:
		return wantCard, nil
	}
	return refuseCard, nil
}

// putInstance is part of a turn. If the card does not fit, the record is held without it
// and the entrant says why.
func (s *Store) putInstance(c *contents, e *entrant, action cardAction, arrival *Arrival) {
	if action != storeCard {
		e.Verified = &record.Verified{Unverified: e.Unverified, Signer: e.Signer}
	}
	e.HeaderOnly = action == wantCard || action == refuseCard // As listeners are to pass it on.
	if !e.Published() {
		c.catalog.NoteWithdrawal(&e.Unverified, c.now())
	}
	i, held := c.table.InstanceByID(e.ID)
	if !held || i.Sealed() != e.IsSealed() {
		if held {
			arrival = c.arrivals[i.Slot]
		}
		newChain := c.table.Signer(e.ChainHash()) == nil
		i = c.table.PutInstance(e.Verified)
		c.fit()
		c.arrivals[i.Slot] = arrival
		putRecord(&c.batch, e.Verified, newChain)
	}
	if e.keyTried {
		c.table.StopAwaitingKey(i)
	}
	switch action {
	case storeCard:
		c.batch.Put(blobsBucket, e.GetInstance().GetBody(), e.blob)
		c.storeCard(i, e.analysis)
	case wantCard:
		c.table.WantCard(i)
	case refuseCard:
		e.err = c.table.RefuseCard(e.Namespace())
	case leaveCard:
	}
	if e.Published() {
		s.purges.forget(e.Agent())
	} else if !e.IsSealed() {
		c.adoptPassedOver(e.Verified)
	}
}

// adoptPassedOver takes a withdrawal's word on the instances that were passed over. That
// is how a node that joins later learns of them.
func (c *contents) adoptPassedOver(withdrawal *record.Verified) {
	nodes := withdrawal.GetInstance().GetPassedOver()
	for _, node := range nodes[:min(len(nodes), maxPassedOver)] {
		if !record.IsNodeID(record.OriginalID(node)) || record.NamespaceOf(node) != withdrawal.Namespace() || c.presence.InContact(node) {
			continue
		}
		key := record.InstanceKey(node, withdrawal.Name())
		if _, held := c.table.Published(key); held || c.presence.CountPassedOver() < maxAwaitedPassedOver {
			c.presence.PassOver(key, withdrawal.GetSignedAt())
		}
	}
}

// adoptPolicy hides records and drops none, so an unblock takes effect at once.
func (c *contents) adoptPolicy() {
	rules := c.catalog.PlanRules(c.policy())
	concerned := append(rules.Concerned(), c.catalog.WithHidden()...)
	c.turn(func() { c.catalog.SetRules(rules) })
	c.touch(concerned)
}

func (c *contents) policy() *policy.Set {
	return policy.New(c.readHandles(record.RulesIn(c.table.Resident(record.PolicyKey()))))
}

// purge drops what a revocation or a retirement covers. The sequence numbers go too, so that what
// a thief signed cannot stand in the way of the rightful owner.
func (s *Store) purge(c *contents, revocation *record.Verified) {
	residents, instances := c.table.SignedBy(revocation.Revokes)
	inTurns(c, residents, func(r *record.Verified) { c.table.Remove(r.ID) })
	inTurns(c, instances, func(i replica.Instance) {
		if record.IsPublished(i.State()) {
			s.purges.note(i.Agent(), &Purge{i.Publisher().Signer, revocation})
		}
		c.table.Remove(i.ID())
	})
}
