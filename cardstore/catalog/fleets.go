package catalog

import (
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/record"
)

// An import answers only a filter that names its fleet, or its namespace in full. A part with no import costs
// other filters nothing.

// OwnFleet stands for this fleet among the Fleets of a [Query].
const OwnFleet = "."

func parseFleet(name string) (string, error) {
	if name == OwnFleet {
		return name, nil
	}
	return name, record.CheckPartnerName(name)
}

// AdmitsNamespace reports whether an agent of this namespace, which may be NAMESPACE.PARTNER, may be returned.
func (f *Filter) AdmitsNamespace(namespace string) bool {
	return f.AdmitsFleetOf(namespace) && (anyOf(f.Namespaces, namespace) || len(f.Fleets) > 0 && slices.Contains(f.Namespaces, record.OriginalID(namespace)))
}

// AdmitsFleetOf reports whether the filter asks for the fleet of a namespace.
func (f *Filter) AdmitsFleetOf(namespace string) bool {
	switch partner := record.PartnerOf(namespace); {
	case len(f.Fleets) == 0:
		return partner == "" || slices.Contains(f.Namespaces, namespace)
	case partner == "":
		return slices.Contains(f.Fleets, OwnFleet)
	default:
		return slices.Contains(f.Fleets, partner)
	}
}

// Partners lists those that the filter names.
func (f *Filter) Partners() (partners []string) {
	for _, name := range f.Fleets {
		if name != OwnFleet {
			partners = append(partners, name)
		}
	}
	for _, namespace := range f.Namespaces {
		if partner := record.PartnerOf(namespace); partner != "" {
			partners = append(partners, partner)
		}
	}
	return partners
}

// For returns the filter for a read of one agent by its id, which asks for that agent's fleet unless it names others.
func (f *Filter) For(id string) *Filter {
	partner := record.PartnerOf(id)
	if partner == "" || len(f.Fleets) > 0 {
		return f
	}
	named := &Filter{Query: f.Query, Range: f.Range, Words: f.Words, name: f.name}
	named.Fleets = []string{partner}
	named.plan()
	return named
}

// planNamespaces is part of [Filter.plan].
func (f *Filter) planNamespaces() {
	switch {
	case len(f.Fleets) == 0 && len(f.Namespaces) == 0:
		f.skipsImports = true
	case len(f.Fleets) == 0 && len(f.Namespaces) == 1:
		f.docTerms = append(f.docTerms, segment.TermOf(namespaceField, f.Namespaces[0]))
	default:
		f.docTests = append(f.docTests, valueTest{namespaceField, strings.Join(f.Namespaces, " ") + "/" + strings.Join(f.Fleets, " ")})
	}
}

// keepOwn narrows the rows to this fleet's documents, for a filter that names no fleet and no namespace.
func (m *matcher) keepOwn(p *part) (some bool) {
	return !m.filter.skipsImports || len(p.imports) == 0 || m.and(p, nil, []valueTest{{field: namespaceField}})
}

func (p *part) isImport(doc uint32) bool {
	_, found := slices.BinarySearch(p.imports, doc)
	return found
}

// countImportsInUse is [matcher.countInUse] for a part's imports alone.
func (m *matcher) countImportsInUse(p *part, text segment.Text, term segment.Term) (having int) {
	if len(p.imports) == 0 {
		return 0
	}
	list := text.Find(term)
	if counts, ok := list.Counts(p.Segment); ok {
		for _, doc := range p.imports {
			if counts[doc] > 0 && p.agents[doc] != 0 {
				having++
			}
		}
		return having
	}
	m.postings = list.AppendTo(m.postings[:0])
	for _, posting := range m.postings {
		if doc := posting.Position(); p.agents[doc] != 0 && p.isImport(doc) {
			having++
		}
	}
	return having
}

func isImported(id string) bool { return record.PartnerOf(id) != "" }

// CountImported counts a partner's agents that have a stored card.
func (c *Catalog) CountImported(partner string) int { return c.imported[partner] }

// isLocal reports whether a publisher's loopback is this node's. A partner has seen the loopback ids of the cards
// that it is sent, so its claim counts only where the root allows that.
func (c *Catalog) isLocal(p *replica.Publisher) bool {
	if p.Loopback != c.place.Loopback || p.Signer.Imported == nil {
		return p.Loopback == c.place.Loopback
	}
	partner := c.table.KnownPartner(p.Signer.Imported.Partner)
	return partner != nil && partner.AllowsLoopback()
}
