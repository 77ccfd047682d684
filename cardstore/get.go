package cardstore

import "slices"

// An Agent is one agent with all its instances.
type Agent struct {
	Best Match
	// Instances are in order of preference.
	Instances []*Instance
	// Hidden are its other instances, which the policy hides.
	Hidden []*Instance
	// Drift is set when up instances share a version, yet their cards differ in
	// more than their hosts.
	Drift bool
}

// Get returns an agent, whatever its status.
func (s *Store) Get(id string) (Agent, error) {
	a, err := s.agent(id)
	if err != nil {
		return Agent{}, err
	}
	return Agent{Best: a.best(), Instances: a.visible(), Hidden: a.shaded(hidden), Drift: a.drifts()}, nil
}

// Best returns an agent's best instance, whatever its status.
func (s *Store) Best(id string) (Match, error) {
	a, err := s.agent(id)
	if err != nil {
		return Match{}, err
	}
	return a.best(), nil
}

// Matches returns an agent once for each different card that meets the query, the
// best first.
func (s *Store) Matches(id string, q Query) (matches []Match, err error) {
	f, err := compile(q)
	if err != nil {
		return nil, err
	}
	a, err := s.agent(id)
	if err != nil {
		return nil, err
	}
	s.prepareSearch(f)
	for i, instance := range a.eligible {
		if len(matches) == maxMatches {
			break
		}
		if slices.ContainsFunc(matches, func(m Match) bool { return m.Card.Digest == instance.Card.Digest }) {
			continue
		}
		if match, ok := f.match(&agent{id: a.id, eligible: a.eligible[i : i+1]}); ok {
			match.Instances = len(a.eligible)
			matches = append(matches, s.scored(f, match))
		}
	}
	return matches, nil
}

// Card returns the agent's card with this [Card.Ref] or [Card.Hash], while any
// instance has it.
func (s *Store) Card(id, ref string) (*Card, error) {
	a, err := s.agent(id)
	if err != nil {
		return nil, err
	}
	for _, instance := range a.visible() {
		if instance.Card.Ref == ref || instance.Card.Hash == ref {
			return instance.Card, nil
		}
	}
	return nil, Errorf(ErrNotFound, "that card of %s is no longer published: look the agent up again", a.id)
}

// InstanceOf returns an agent as one node publishes it, even if lookups would
// pass it over.
func (s *Store) InstanceOf(id, node string) (Match, bool) {
	s.mu.RLock()
	a := s.index.get(id)
	s.mu.RUnlock()
	if a == nil {
		return Match{}, false
	}
	at := slices.IndexFunc(a.instances, func(i *Instance) bool { return i.Node == node && i.shade != elsewhere })
	if at < 0 {
		return Match{}, false
	}
	return a.as(a.instances[at]), true
}

// Instances returns all of an agent's instances, even those that no lookup here
// would return.
func (s *Store) Instances(id string) []*Instance {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if a := s.index.get(id); a != nil {
		return slices.Clone(a.instances)
	}
	return nil
}

// agent returns an agent that has an eligible instance.
func (s *Store) agent(id string) (*agent, error) {
	namespace, name, err := ParseAgent(id)
	if err != nil {
		return nil, err
	}
	id = namespace + "/" + name
	s.mu.RLock()
	a := s.index.get(id)
	s.mu.RUnlock()
	switch {
	case a == nil:
		return nil, Errorf(ErrNotFound, "this node knows no agent %.200s: `a2a-node why` may say why, and `a2a-node find` lists those that it does", id)
	case len(a.eligible) > 0:
		return a, nil
	case len(a.shaded(hidden)) > 0:
		return nil, Errorf(ErrNotFound, "the fleet's policy hides %s: `a2a-node policy show` prints it", id)
	case len(a.shaded(elsewhere)) > 0:
		return nil, Errorf(ErrNotFound, "%s has endpoints only on another machine's loopback: its publisher needs --public-url", id)
	}
	return nil, Errorf(ErrNotFound, "%s is left only on dead nodes, which had been passed over for live ones: publish it again", id)
}

func (a *agent) best() Match { return a.as(a.eligible[0]) }

func (a *agent) as(instance *Instance) Match {
	return Match{Instance: instance, Interface: instance.endpoint(), Instances: len(a.eligible)}
}

func (a *agent) visible() []*Instance {
	end := len(a.eligible)
	for end < len(a.instances) && a.instances[end].shade == passedOver {
		end++
	}
	return a.instances[:end:end]
}

func (a *agent) shaded(by shade) (instances []*Instance) {
	for _, instance := range a.instances {
		if instance.shade == by {
			instances = append(instances, instance)
		}
	}
	return instances
}
