package publisher

import (
	"bytes"
	"cmp"

	"github.com/a2a-node/a2a-node/audience"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/parallel"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Declaration is the whole current state of one --card source.
type Declaration struct {
	Source string
	Cards  []*agentcard.Card
	// Placement leaves the advertised host to the publisher.
	Placement agentcard.Placement
	// AllowSecrets has cards published though they seem to hold a secret.
	AllowSecrets bool
	Weight       record.Weight
	// VisibleTo, unless it is empty, makes the cards private.
	VisibleTo []string
	Healthy   bool
	// Untrusted has the names of cards that are down whatever the health, as their
	// author's keys no longer vouch for them.
	Untrusted map[string]bool
}

// Declare replaces the cards and health of a --card source. An error changes nothing.
//
// The node's records follow at the next [Publisher.Reconcile], which a running publisher
// does at once. So a failing disk or credential delays a declaration and never refuses it.
func (p *Publisher) Declare(d Declaration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	agents, err := p.prepare(d)
	if err != nil {
		return err
	}

	// A source takes over a name from the API.
	for _, a := range agents {
		delete(p.lost, a.name)
		if other := p.agents[a.name]; other != nil && other.source == "" {
			p.unsaved[a.name] = nil
			p.cfg.Log.Warn("a --card source replaces a card that came through the API", "agent", a.name)
		}
	}
	for name, a := range p.agents {
		if a.source == d.Source {
			delete(p.agents, name)
		}
	}
	for _, a := range agents {
		a.healthy = d.Healthy && !d.Untrusted[a.name]
		p.agents[a.name] = a
	}
	delete(p.pending, sourceID(d.Source))
	p.Wake()
	return nil
}

// prepare checks and signs the cards of one source, or of the API if it is empty.
func (p *Publisher) prepare(d Declaration) ([]*agent, error) {
	if err := p.checkOwnersAndCount(d.Source, d.Cards); err != nil {
		return nil, err
	}
	agents, errs := make([]*agent, len(d.Cards)), make([]error, len(d.Cards))
	credential := p.Credential()
	_ = parallel.Each(len(agents), func(i int) error {
		agents[i], errs[i] = p.prepareOne(d, d.Cards[i], credential)
		return nil
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	if err := p.checkNames(agents); err != nil {
		return nil, err
	}
	for _, a := range agents {
		if a.body.onlyLoopback && (p.agents[a.name] == nil || p.agents[a.name].body != a.body) {
			p.cfg.Log.Warn("an agent has only loopback endpoints, so other machines will not return it; correct its card, or give its --card a --public-url", "agent", a.name)
		}
	}
	return agents, nil
}

func (p *Publisher) prepareOne(d Declaration, card *agentcard.Card, credential *signing.Credential) (a *agent, err error) {
	a = newAgent(card)
	if a.audience, err = audience.Of(p.namespace(), d.VisibleTo...); err != nil {
		return nil, err
	}
	a.source, a.placement, a.weight = d.Source, d.Placement, d.Weight
	if err := p.checkStaysPrivate(a); err != nil {
		return nil, err
	}
	if old := p.agents[a.name]; old != nil && old.source == a.source && old.placement == a.placement && old.audience == a.audience && bytes.Equal(old.original, a.original) {
		a.body = old.body
	} else if !d.AllowSecrets {
		if err := p.checkSecrets(a, card); err != nil {
			return nil, err
		}
	}
	return a, p.pack(a, card, credential)
}

// checkSecrets looks at both forms that peers get, since a source's options may put
// an endpoint in the served card that the original lacks.
func (p *Publisher) checkSecrets(a *agent, card *agentcard.Card) error {
	found := secret.Check(a.original)
	if found == nil && a.placement != (agentcard.Placement{}) {
		served, err := p.serve(a, card.Serve)
		if err != nil {
			return err
		}
		found = secret.Check(served)
	}
	if found != nil {
		return fault.Errorf(fault.ErrInvalid, "%s: %w\n  if that is no secret, add \";allow-secrets=true\" to its --card", a.name, found)
	}
	return nil
}

// checkNames keeps a card from taking the place of another agent's that has the same
// id. A --card source may rename its own.
func (p *Publisher) checkNames(agents []*agent) error {
	seen := make(map[string]*agent, len(agents))
	for _, a := range agents {
		other, twice := seen[a.name]
		seen[a.name] = a
		if old := p.agents[a.name]; !twice && old != nil && old.source == "" && (old.body != nil || p.pack(old, nil, p.Credential()) == nil) {
			other = old
		}
		switch {
		case other != nil && !agentcard.SameName(other.body.title, a.body.title):
			return fault.Errorf(fault.ErrConflict, "%.80q would replace %.80q, since both have the id %s/%s\n  rename it, or withdraw the other first",
				a.body.title, other.body.title, p.namespace(), a.name)
		case twice:
			return fault.Errorf(fault.ErrInvalid, "two cards are both named %s: rename one", a.name)
		}
	}
	return nil
}

// checkOwnersAndCount fails if the cards' names are another source's, or would be too many.
func (p *Publisher) checkOwnersAndCount(source string, cards []*agentcard.Card) error {
	names := make(map[string]bool, len(cards))
	for _, card := range cards {
		names[card.Name()] = true
		if err := p.checkOwner(card.Name(), source); err != nil {
			return err
		}
	}

	total := len(p.agents)
	for name := range names {
		if p.agents[name] == nil {
			total++
		}
	}
	// A source's declaration replaces all of its agents.
	if source != "" {
		for name, a := range p.agents {
			if a.source == source && !names[name] {
				total--
			}
		}
	}
	if total > maxAgents {
		return fault.Errorf(fault.ErrLimit, "this node would publish %d agents, and the limit is %d: spread them over more nodes", total, maxAgents)
	}
	return nil
}

// checkOwner fails if a --card source other than source publishes name.
func (p *Publisher) checkOwner(name, source string) error {
	if a := p.agents[name]; a != nil && a.source != "" && a.source != source {
		fix := "rename one of the two cards"
		if source == "" {
			fix = "change or remove it there"
		}
		return fault.Errorf(fault.ErrConflict, "%s is already published from --card %s: %s", name, a.source, fix)
	}
	if source != "" || p.agents[name] != nil {
		return nil
	}
	if held := p.heldFor(name).of(name); held != nil && p.pending[held.GetInstance().GetSource()] {
		return fault.Errorf(fault.ErrConflict, "%s belongs to a --card source that is not answering: change or remove it there", name)
	}
	return nil
}

// errStopping refuses a change once the node has withdrawn its agents.
var errStopping = fault.Errorf(fault.ErrUnavailable, "this node is stopping")
