package cardstore

import (
	"cmp"
	"slices"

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

// noFilter is the filter of a read that has none.
var noFilter = new(catalog.Filter)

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
	matches, err := v.withCards(r, []catalog.Hit{hit}, &search{Filter: noFilter})
	if err != nil {
		return Match{}, err
	}
	return matches[0], nil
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
