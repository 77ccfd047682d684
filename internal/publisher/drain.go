package publisher

import (
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
)

// drains says which agents are draining. It is not stored: a pod that drains before it stops must
// take calls when it starts again.
type drains struct {
	all bool
	// byName overrides all.
	byName map[string]bool
}

func (d *drains) has(name string) bool {
	if draining, named := d.byName[name]; named {
		return draining
	}
	return d.all
}

// Drain begins or ends the drain of an agent, or of all if that is empty, and signs their records.
// It returns their names, in order.
func (p *Publisher) Drain(agent string, draining bool) (names []string, err error) {
	if names, err = p.setDraining(agent, draining); err != nil {
		return nil, err
	}
	// Another agent's card may fail, and that is no failure of the drain.
	if err := p.Reconcile(); err != nil && !p.hasSignedDrain(names, draining) {
		return nil, err
	}
	return names, nil
}

func (p *Publisher) setDraining(agent string, draining bool) (names []string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.canChange(); err != nil {
		return nil, err
	}
	if agent == "" {
		p.drains = drains{all: draining}
		return slices.Sorted(maps.Keys(p.agents)), nil
	}
	namespace, name, err := record.ParseAgent(agent)
	if err != nil {
		return nil, err
	}
	if namespace != p.namespace() || p.agents[name] == nil {
		return nil, fault.Errorf(fault.ErrNotFound, "this node does not publish %s/%s: ask the node that does, or name no agent to drain all of this one's", namespace, name)
	}
	if p.drains.byName == nil {
		p.drains.byName = make(map[string]bool)
	}
	p.drains.byName[name] = draining
	return []string{name}, nil
}

func (p *Publisher) hasSignedDrain(names []string, draining bool) bool {
	held := p.heldInstances()
	return !slices.ContainsFunc(names, func(name string) bool {
		rec := held.of(name)
		return rec != nil && rec.Published() && rec.GetInstance().GetDraining() != draining
	})
}
