package cardstore

import (
	"path/filepath"
	"slices"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/vectors"
)

// VectorsFileName is the file of the cards' vectors in the data folder.
const VectorsFileName = "vectors.db"

// UseModel has searches rank by meaning too. The caller must run the result, and call [Store.DropModel]
// once that has ended.
func (s *Store) UseModel(model vectors.Model) (*vectors.Index, error) {
	index, err := vectors.Open(vectors.Config{
		Path: filepath.Join(s.cfg.Dir, VectorsFileName), Model: model, Source: vectorSource{s}, Changes: &s.hub, Log: s.cfg.Log,
	})
	s.vectors.Store(index)
	return index, err
}

// DropModel has searches rank by words alone again.
func (s *Store) DropModel() { s.vectors.Store(nil) }

// A vectorSource is the store as a [vectors.Source].
type vectorSource struct{ store *Store }

func (v vectorSource) CountAgents() int { return v.store.Counts().AllAgents() }

func (v vectorSource) AgentsAfter(id string) []string {
	c := v.store.rlock()
	defer c.mu.RUnlock()
	return c.agentsAfter(id)
}

func (v vectorSource) Profiles(agent string) (held []uint64, departed uint64) {
	c := v.store.rlock()
	defer c.mu.RUnlock()
	instances, departed := c.catalog.Documents(agent)
	for i := range instances {
		held = append(held, instances[i].Profile)
	}
	return held, departed
}

func (v vectorSource) Card(agent string, profile uint64) (facts *agentcard.Facts, err error) {
	err = v.store.read(func(r *reading) error {
		instances, _ := r.catalog.Documents(agent)
		at := slices.IndexFunc(instances, func(i catalog.Instance) bool { return i.Profile == profile })
		if at < 0 {
			return nil
		}
		match, err := v.store.View(Caller{}).withCard(r, catalog.Hit{Instance: instances[at]})
		if err == nil {
			facts = match.Card.Facts()
		}
		return err
	})
	return facts, err
}
