package cardstore

import (
	"cmp"
	"slices"
	"sync"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Caller is whom a [View] answers. The zero value is the node itself.
type Caller struct {
	// Memory, unless it is nil, bounds the copies of cards that are being made for callers.
	Memory Memory
}

// Memory is bytes that callers share.
type Memory interface {
	Reserve(size int64) error
	Release(size int64)
}

// A View is the store as one caller sees it. Every read that the API makes of agents,
// nodes or history passes through one.
type View struct {
	store  *Store
	caller Caller
}

// View returns the view of a caller.
func (s *Store) View(caller Caller) View { return View{s, caller} }

// Compile is [catalog.Compile] for a query that may name fleets. It refuses one that is not known.
func (v View) Compile(q catalog.Query) (*catalog.Filter, error) {
	if own := v.store.Fleet().Name(); slices.Contains(q.Fleets, own) {
		q.Fleets = append(slices.DeleteFunc(slices.Clone(q.Fleets), func(name string) bool { return name == own }), catalog.OwnFleet)
	}
	f, err := catalog.Compile(q)
	if err != nil {
		return nil, err
	}
	for _, partner := range f.Partners() {
		c := v.store.rlock()
		err = cmp.Or(err, c.checkPartner(partner, fault.ErrInvalid))
		c.mu.RUnlock()
	}
	return f, err
}

// A Match is an agent as its best instance that meets a query.
type Match struct {
	*catalog.Hit
	Card *catalog.Card
	// Interface is the first that meets the query.
	Interface *agentcard.Interface
	// Relevance is zero for a query with no text.
	Relevance
}

// A Page is part of the answer to a query.
type Page struct {
	Matches []Match
	// Total counts the matches on all pages.
	Total int
	// NextPageToken is empty on the last page.
	NextPageToken string
	// Departed is nil unless an agent that has left would lead a search.
	Departed *catalog.Departed

	cards *[]byte
}

// pageBuffers hold the cards of pages, which would be most of what a lookup allocates.
var pageBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Release lets another lookup overwrite the Served bytes of the page's cards. Calling it is optional.
func (p Page) Release() {
	if p.cards != nil {
		pageBuffers.Put(p.cards)
	}
}

// makeRoom has a reading copy the cards of hits into a pooled buffer, as far as they fit.
func (p *Page) makeRoom(r *reading, hits []catalog.Hit) {
	size := 0
	for i := range hits {
		size += int(hits[i].Size) + rowMargin
	}
	p.cards = pageBuffers.Get().(*[]byte)
	*p.cards = slices.Grow(*p.cards, min(size, maxPageBuffer))
	r.room = *p.cards
}

// Find looks agents up. They are ordered by relevance, then status, then nearness, then id.
func (v View) Find(q catalog.Query) (page Page, err error) {
	f, err := v.Compile(q)
	if err != nil {
		return Page{}, err
	}
	s := v.store.newSearch(f)
	defer s.release()
	err = v.store.read(func(r *reading) error {
		result, err := r.catalog.Find(f, s.similar, r)
		if err != nil {
			return err
		}
		page = Page{Total: result.Total, NextPageToken: result.NextPageToken, Departed: result.Departed}
		page.makeRoom(r, result.Hits)
		s.ranking = result.Ranking
		page.Matches, err = v.withCards(r, result.Hits, &s)
		return err
	})
	return page, err
}

// withCards ends the reading's use of the catalog, and reads the cards of hits.
func (v View) withCards(r *reading, hits []catalog.Hit, s *search) ([]Match, error) {
	if len(hits) == 0 {
		return nil, nil
	}
	refs, size := make([]cardRef, len(hits)), int64(0)
	for i := range hits {
		refs[i], size = r.refer(&hits[i].Instance), size+int64(hits[i].Size)
	}
	r.unlock()
	if memory := v.caller.Memory; memory != nil {
		if err := memory.Reserve(size); err != nil {
			return nil, err
		}
		defer memory.Release(size)
	}
	if err := r.verifyFirstUse(refs); err != nil {
		return nil, err
	}

	matches := make([]Match, len(hits))
	for i, ref := range refs {
		card, err := r.card(ref)
		if err != nil {
			return nil, err
		}
		matches[i] = Match{Hit: &hits[i], Card: card, Interface: firstInterface(ref.Instance, card, s.Filter)}
	}
	for i, ref := range refs {
		var err error
		if matches[i].Relevance, err = s.judge(r, ref); err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// anyInterface is the filter of a read that has none.
var anyInterface = new(catalog.Filter)

func firstInterface(i *catalog.Instance, card *catalog.Card, f *catalog.Filter) *agentcard.Interface {
	for n := range card.Interfaces {
		if face := &card.Interfaces[n]; i.Reaches(face) && f.AdmitsInterface(face) {
			return face
		}
	}
	return nil
}

// withCard is withCards for one hit, and no filter.
func (v View) withCard(r *reading, hit catalog.Hit) (Match, error) {
	matches, err := v.withCards(r, []catalog.Hit{hit}, &search{Filter: anyInterface})
	if err != nil {
		return Match{}, err
	}
	return matches[0], nil
}

// An Agent is one agent with all its instances.
type Agent struct {
	Best Match
	// Instances are in order of preference, and end with those that the policy hides.
	Instances []Instance
	// Drift is set when up instances share a version, yet their cards differ in
	// more than their hosts.
	Drift bool
}

// Get returns an agent, whatever its status.
func (v View) Get(id string) (agent Agent, err error) {
	err = v.readAgent(id, func(r *reading, best catalog.Hit) (err error) {
		instances := slices.DeleteFunc(r.catalog.Instances(best.Agent), func(i catalog.Instance) bool { return i.Exclusion == catalog.ForeignLoopback || i.Forgotten })
		refs, pairs := r.referVisible(instances), r.driftPairs(best.Agent)
		if agent.Best, err = v.withCard(r, best); err == nil {
			agent.Instances, err = r.withEndpoints(instances, refs)
		}
		if err == nil {
			agent.Drift, err = v.store.drift(r, pairs, nil)
		}
		return err
	})
	return agent, err
}

// Best returns an agent's best instance, whatever its status.
func (v View) Best(id string) (match Match, err error) {
	err = v.readAgent(id, func(r *reading, best catalog.Hit) (err error) {
		match, err = v.withCard(r, best)
		return err
	})
	return match, err
}

// Original returns the author's bytes of an agent's best card.
func (v View) Original(id string) (original []byte, err error) {
	err = v.readAgent(id, func(r *reading, best catalog.Hit) error {
		r.unlock()
		p, err := r.proof(&best.Instance)
		if err != nil {
			return err
		}
		whole, err := r.verify(p, &best.Instance)
		if err == nil {
			original = whole.Card.Original
		}
		return err
	})
	return original, err
}

// Matches returns an agent once for each different card that meets the query, the
// best first.
func (v View) Matches(id string, q catalog.Query) (matches []Match, err error) {
	f, err := v.Compile(q)
	if err != nil {
		return nil, err
	}
	s := v.store.newAgentSearch(f.For(id), nil)
	err = v.readAgent(id, func(r *reading, best catalog.Hit) error {
		hits, err := s.matches(r, best.Agent, maxMatches)
		if err == nil {
			matches, err = v.withCards(r, hits, &s)
		}
		return err
	})
	return matches, err
}

// Card returns the agent's card with this Ref or Hash, while any instance has it.
func (v View) Card(id, name string) (card *catalog.Card, err error) {
	err = v.readAgent(id, func(r *reading, best catalog.Hit) error {
		hit, ok := r.catalog.WithCardNamed(best.Agent, name)
		if ok {
			match, err := v.withCard(r, hit)
			if card = match.Card; err != nil || card.Ref == name || card.Hash == name {
				return err
			}
		}
		return fault.Errorf(fault.ErrNotFound, "that card of %s is no longer published: look the agent up again", best.Agent)
	})
	return card, err
}

// readAgent runs f if the agent has an eligible instance, and otherwise says why not.
func (v View) readAgent(id string, f func(r *reading, best catalog.Hit) error) error {
	namespace, name, err := record.ParseAgent(id)
	if err != nil {
		return err
	}
	id = namespace + "/" + name
	return v.store.read(func(r *reading) error {
		if best, ok := r.catalog.Best(id); ok {
			return f(r, best)
		}
		if err := r.checkPartner(record.PartnerOf(id), fault.ErrNotFound); err != nil {
			return err
		}
		return notFound(id, r.catalog.Instances(id))
	})
}

func notFound(id string, instances []catalog.Instance) error {
	some := func(exclusion catalog.Exclusion) bool {
		return slices.ContainsFunc(instances, func(i catalog.Instance) bool { return i.Exclusion == exclusion })
	}
	switch {
	case len(instances) == 0:
		return fault.Errorf(fault.ErrNotFound, "this node knows no agent %.200s: `a2a-node why` may say why, and `a2a-node find` lists those that it does", id)
	case some(catalog.Hidden):
		return fault.Errorf(fault.ErrNotFound, "the fleet's policy hides %s: `a2a-node policy show` prints it", id)
	case some(catalog.ForeignLoopback):
		return fault.Errorf(fault.ErrNotFound, "%s has endpoints only on another machine's loopback: its publisher needs --public-url", id)
	}
	return fault.Errorf(fault.ErrNotFound, "%s is left only on dead nodes, which had been passed over for live ones: publish it again", id)
}

// Identities lists the signers of the records held for a namespace, or for the
// fleet if namespace is empty.
func (v View) Identities(namespace string) (identities []*signing.Identity) {
	c := v.store.rlock()
	defer c.mu.RUnlock()
	rules := record.RulesIn(c.table.Resident(record.PolicyKey()))
	for signer := range c.table.Signers {
		if (namespace == "" && signer.Imported == nil || namespace == signer.Namespace) && c.table.RevocationOf(signer) == nil && !record.Blocks(rules, signer.Namespace) {
			identities = append(identities, signer)
		}
	}
	return identities
}
