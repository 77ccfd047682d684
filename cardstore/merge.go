package cardstore

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/policy"
	"github.com/a2a-node/a2a-node/cardstore/replica"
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
	var cards []*catalog.Analysis
	for _, e := range entrants {
		if e.analysis != nil {
			cards = append(cards, e.analysis)
		}
	}
	c.install(c.catalog.PlanAdding(cards))

	now := c.now()
	put := func(e *entrant) {
		if e.err == nil {
			e.err = c.check(e, now, mode)
		}
		switch {
		case e.err != nil:
			return
		case e.GetInstance() != nil:
			s.putInstance(c, e, arrival, mode)
		default:
			putSource(&c.batch, e.Verified, e.Signer != nil && c.table.Signer(e.ChainHash()) == nil)
			c.table.PutResident(e.Verified)
			c.batch.Put(residentsBucket, e.ID[:], nil)
			c.dirty = true
		}
		admitted = append(admitted, e.Verified)
	}

	// A revocation or a policy takes its whole effect before the records after it.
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
		case last.Rules != nil:
			c.adoptPolicy()
		}
		entrants = entrants[run:]
	}
	return admitted
}

// check makes the checks that depend on what is held. It is part of a turn.
func (c *contents) check(e *entrant, now time.Time, mode mergeMode) error {
	r := &e.Unverified
	if mode == asAccepted && !c.table.Supersedes(r, now) && !c.table.AwaitsCard(r.ID) {
		return replica.ErrSuperseded
	}
	if mode == underQuota {
		if err := c.checkAdmissible(r, now); err != nil {
			return err
		}
		lacksCard := r.Published() && e.Card == nil && !c.table.HasCardOf(e.Verified)
		if lacksCard && (c.table.Has(r.ID) || !r.HeaderOnly && c.wantsCard(r)) {
			return errIncomplete
		}
	}
	return c.table.CheckSigner(e.Verified)
}

// putInstance is part of a turn. If the card does not fit, the record is held without it
// and the entrant says why.
func (s *Store) putInstance(c *contents, e *entrant, arrival *Arrival, mode mergeMode) {
	isNew := e.Card != nil && !c.table.HasCardOf(e.Verified)
	if !isNew || mode == underQuota && !c.wantsCard(&e.Unverified) {
		e.Verified, isNew = &record.Verified{Unverified: e.Unverified, Signer: e.Signer}, false
	}
	lacksCard := e.Published() && !isNew && !c.table.HasCardOf(e.Verified)
	fits := lacksCard && c.table.WantsCard(&e.Unverified)
	if lacksCard && !fits {
		e.err = c.table.RefuseCard(e.Namespace())
	}

	if !e.Published() {
		c.catalog.NoteWithdrawal(&e.Unverified, c.now())
	}
	newChain := c.table.Signer(e.ChainHash()) == nil
	i, held := c.table.InstanceByID(e.ID)
	if !held {
		i = c.table.PutInstance(e.Verified)
		c.fit()
		c.arrivals[i.Slot] = arrival
		putSource(&c.batch, e.Verified, newChain)
	} else if isNew {
		c.batch.Put(blobsBucket, e.GetInstance().GetBody(), e.Card.Blob)
	}
	if isNew {
		c.storeCard(i, e.analysis)
	} else if fits {
		c.table.WantCard(i)
	}
	if e.Published() {
		s.purges.forget(e.Agent())
	} else {
		c.adoptPassedOver(e.Verified)
	}
}

// adoptPassedOver takes a withdrawal's word on the instances that were passed over. That
// is how a node that joins later learns of them.
func (c *contents) adoptPassedOver(withdrawal *record.Verified) {
	nodes := withdrawal.GetInstance().GetPassedOver()
	for _, node := range nodes[:min(len(nodes), maxPassedOver)] {
		if !record.IsNodeID(node) || record.NamespaceOf(node) != withdrawal.Namespace() || c.presence.InContact(node) {
			continue
		}
		key := record.InstanceKey(node, withdrawal.Key.Name)
		if _, held := c.table.InstanceByKey(key); held || c.presence.CountPassedOver() < maxAwaitedPassedOver {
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
	if r := c.table.Resident(record.PolicyKey()); r != nil {
		return policy.New(r.Rules.GetRules())
	}
	return new(policy.Set)
}

// purge drops what a revocation covers. The sequence numbers go too, so that what
// a thief signed cannot stand in the way of the rightful owner.
func (s *Store) purge(c *contents, revocation *record.Verified) {
	residents, instances := c.table.Covered(revocation.GetRevocation())
	inTurns(c, residents, func(r *record.Verified) { c.table.Remove(r.ID) })
	inTurns(c, instances, func(i replica.Instance) {
		if record.IsPublished(i.State()) {
			s.purges.note(i.Agent(), &Purge{i.Publisher().Signer, revocation})
		}
		c.table.Remove(i.ID())
	})
}
