package publisher

import (
	"bytes"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
)

// A Declaration is all that one --card source says.
type Declaration struct {
	Source string
	Cards  []*agentcard.Card
	// Placement leaves the advertised host to the publisher.
	Placement agentcard.Placement
	// AllowSecrets has cards published though they seem to hold a secret.
	AllowSecrets bool
	Healthy      bool
}

// Declare replaces all that a --card source says. An error changes nothing.
//
// The node's records follow at the next [Publisher.Settle], which a running
// publisher does at once. So a failing disk or credential delays a declaration
// and never refuses it.
func (p *Publisher) Declare(d Declaration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	agents, err := p.prepare(d)
	if err != nil {
		return err
	}

	// A source takes over a name from the API: an error here would keep the node
	// from starting, and so from ever being asked to withdraw the other.
	displaced := p.newBatch()
	for _, a := range agents {
		if other := p.agents[a.name]; other != nil && other.source == "" {
			displaced.posted[a.name] = nil
			p.cfg.Log.Warn("a --card source replaces a card that came through the API", "agent", a.name)
		}
	}
	if err := displaced.commit(); err != nil {
		return err
	}

	for name, a := range p.agents {
		if a.source == d.Source {
			delete(p.agents, name)
		}
	}
	for _, a := range agents {
		a.healthy = d.Healthy
		p.agents[a.name] = a
	}
	delete(p.pending, sourceID(d.Source))
	p.wake()
	return nil
}

// prepare checks and signs the cards of one source, or of the API if it is empty.
func (p *Publisher) prepare(d Declaration) ([]*agent, error) {
	cards := d.Cards
	if err := p.checkNames(d.Source, cards); err != nil {
		return nil, err
	}
	agents, errs := make([]*agent, len(cards)), make([]error, len(cards))
	credential := p.Credential()
	_ = inParallel(len(cards), func(i int) error {
		a := newAgent(cards[i])
		a.source, a.placement = d.Source, d.Placement
		if old := p.agents[a.name]; old != nil && old.placement == a.placement && bytes.Equal(old.original, a.original) {
			a.body = old.body
		}
		agents[i], errs[i] = a, p.pack(a, cards[i], credential)
		return nil
	})
	for i, err := range errs {
		if err != nil {
			return nil, err
		}
		if a := agents[i]; a.body.onlyLoopback && (p.agents[a.name] == nil || p.agents[a.name].body != a.body) {
			p.cfg.Log.Warn("an agent has only loopback endpoints, so other machines will not return it; set --public-url", "agent", a.name)
		}
	}
	return agents, nil
}

func (p *Publisher) checkNames(source string, cards []*agentcard.Card) error {
	names := make(map[string]bool, len(cards))
	for _, card := range cards {
		name := card.Name()
		if names[name] {
			return cardstore.Errorf(cardstore.ErrInvalid, "two cards are both named %s: rename one", name)
		}
		names[name] = true
		if err := p.checkOwner(name, source); err != nil {
			return err
		}
	}

	total := len(names)
	for name, a := range p.agents {
		if !names[name] && (source == "" || a.source != source) {
			total++
		}
	}
	if total > maxAgents {
		return cardstore.Errorf(cardstore.ErrLimit, "this node would publish %d agents, and the limit is %d: spread them over more nodes", total, maxAgents)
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
		return cardstore.Errorf(cardstore.ErrConflict, "%s is already published from --card %s: %s", name, a.source, fix)
	}
	if source != "" || p.agents[name] != nil {
		return nil
	}
	if held := p.store.Record(cardstore.InstanceKey(p.ID(), name)); held != nil && p.pending[held.GetInstance().GetSource()] {
		return cardstore.Errorf(cardstore.ErrConflict, "%s belongs to a --card source that is not answering: change or remove it there", name)
	}
	return nil
}

// errStopping refuses a change once the node has withdrawn its agents.
var errStopping = cardstore.Errorf(cardstore.ErrUnavailable, "this node is stopping")
