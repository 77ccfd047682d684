package ard

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/signing"
)

// Facets answer an [Exploration], by field as it named them.
type Facets map[string]Buckets

// Buckets are the commonest values at one field.
type Buckets struct {
	Buckets []Bucket `json:"buckets"`
	// OtherCount adds up the counts of the buckets that the limit left out.
	OtherCount int `json:"otherCount"`
}

// A Bucket is a value, and how many entries have it.
type Bucket struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// add takes buckets in order.
func (b *Buckets) add(f facet, bucket Bucket) {
	switch {
	case bucket.Count < f.minCount:
	case len(b.Buckets) < f.limit:
		b.Buckets = append(b.Buckets, bucket)
	default:
		b.OtherCount += bucket.Count
	}
}

// Explore counts over all the entries that Search would give. The index answers if it can, and
// otherwise each card that meets the text is read.
func (r Registry) Explore(ctx context.Context, e Exploration) (Facets, error) {
	unsynced := r.Service.Unsynced()
	query, exact := r.narrow(e)
	page, err := r.Service.LookUp(r.Caller, query)
	if err != nil {
		return nil, err
	}
	if exact && !slices.ContainsFunc(e.facets, func(f facet) bool { return f.field != "tags" && !isShared(f.field) }) {
		return r.countInIndex(e.facets, query, page.Total)
	}
	facets, entries, err := r.countInCards(ctx, e, query)
	if err == nil && entries == 0 && unsynced != nil {
		err = apierror.New(apierror.Unavailable, "%v", unsynced)
	}
	return facets, err
}

// isShared reports whether every entry has the same value at a field.
func isShared(field string) bool { return field == "type" || field == "publisher" }

// shared is an entry with only those fields.
func (r Registry) shared() *Entry {
	return &Entry{Type: cardType, Identifier: identifier(r.Service.Fleet().Name(), "", "")}
}

// narrow returns a lookup that gives every entry of an exploration and, if it is exact, no other.
func (r Registry) narrow(e Exploration) (query catalog.Query, exact bool) {
	query, exact = catalog.Query{Text: e.Text, Limit: 1, OnlyPublic: true}, true
	for field, values := range e.Filter {
		if field == "metadata.namespace" && !slices.ContainsFunc(values, func(v string) bool { return signing.CheckNamespace(v) != nil }) {
			query.Namespaces = values
		} else if !isShared(field) || !(Filter{field: values}).Admits(r.shared()) {
			exact = false
		}
	}
	return query, exact
}

func (r Registry) countInIndex(asked []facet, query catalog.Query, entries int) (Facets, error) {
	facets := make(Facets)
	for _, f := range asked {
		var b Buckets
		if f.field == "tags" {
			query.Limit = max(1, f.limit)
			page, err := r.Service.CountTags(r.Caller, query, catalog.TagOptions{OnlyBest: true, MinAgents: f.minCount})
			if err != nil {
				return nil, err
			}
			b.OtherCount = page.Uses
			for _, tag := range page.Tags[:min(len(page.Tags), f.limit)] {
				b.Buckets, b.OtherCount = append(b.Buckets, Bucket{tag.Name, tag.Agents}), b.OtherCount-tag.Agents
			}
		} else if values, _ := r.shared().valuesAt(f.field); entries > 0 {
			b.add(f, Bucket{values[0], entries})
		}
		facets[f.key] = b
	}
	return facets, nil
}

func (r Registry) countInCards(ctx context.Context, e Exploration, query catalog.Query) (_ Facets, entries int, _ error) {
	tallies := make([]tally, len(e.facets))
	for i := range tallies {
		tallies[i] = make(tally)
	}
	for match, err := range r.everyMatch(ctx, query) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, 0, err
		}
		entry, distinct := r.entry(match), 0
		if !e.Filter.Admits(&entry) {
			continue
		}
		entries++
		for i, f := range e.facets {
			tallies[i].add(&entry, f.field)
			distinct += len(tallies[i])
		}
		if distinct > maxFacetValues {
			return nil, 0, apierror.New(apierror.TooLarge, "those fields have over %d different values: ask for fewer fields, or add a filter", maxFacetValues)
		}
	}
	facets := make(Facets)
	for i, f := range e.facets {
		facets[f.key] = tallies[i].buckets(f)
	}
	return facets, entries, nil
}

func (r Registry) everyMatch(ctx context.Context, query catalog.Query) iter.Seq2[cardstore.Match, error] {
	if query.Text == "" {
		return r.Service.EveryAgent(ctx, r.Caller, catalog.Query{Namespaces: query.Namespaces, OnlyPublic: true})
	}
	return func(yield func(cardstore.Match, error) bool) {
		for query.Limit = catalog.MaxLimit; ; {
			page, err := r.Service.LookUp(r.Caller, query)
			if err != nil {
				yield(cardstore.Match{}, err)
				return
			}
			for _, match := range page.Matches {
				if !yield(match, nil) {
					return
				}
			}
			if query.PageToken = page.NextPageToken; query.PageToken == "" {
				return
			}
		}
	}
}

// A tally has the buckets of one field, by their values as a filter compares them.
type tally map[string]*Bucket

// add gives a bucket the first spelling that it meets, but for a tag, which is spelt as the index has it.
func (t tally) add(entry *Entry, field string) {
	values, _ := entry.valuesAt(field)
	seen := make(map[string]bool, len(values))
	for _, value := range values {
		key := agentcard.FoldKey(value)
		if key == "" || len(key) > catalog.MaxTagSize || seen[key] {
			continue
		}
		if seen[key] = true; field == "tags" {
			value = key
		}
		if t[key] == nil {
			t[strings.Clone(key)] = &Bucket{Value: strings.Clone(strings.TrimSpace(value))} // They may be parts of a large card.
		}
		t[key].Count++
	}
}

func (t tally) buckets(f facet) (b Buckets) {
	commonestFirst := func(x, y *Bucket) int { return cmp.Or(cmp.Compare(y.Count, x.Count), cmp.Compare(x.Value, y.Value)) }
	for _, bucket := range slices.SortedFunc(maps.Values(t), commonestFirst) {
		b.add(f, *bucket)
	}
	return b
}
