package fullsim

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
)

// privateName is the one agent that is published with an audience.
const privateName = "planner"

// A secret is one private card. Its version is its place among the trial's.
type secret struct {
	version string
	// members is kept apart from what the product makes of them.
	members []string
	key     audience.Ref
	// knew is the revocations that its publisher held.
	knew []*revocation
}

func (tr *trial) publishPrivate(m *machine) {
	s := &secret{version: fmt.Sprintf("%d.0.0", len(tr.secrets)), members: []string{m.namespace, oneOf(tr, tr.machines).namespace}}
	tr.note("%s publishes %s %s to %v", m, privateName, s.version, s.members)
	for _, r := range tr.revocations {
		if r.heldBy(m) {
			s.knew = append(s.knew, r)
		}
	}
	card, err := agentcard.Read(fmt.Appendf(nil, `{"name": %q, "version": %q, "url": "https://%s.example/a2a"}`, privateName, s.version, m))
	tr.must(err)
	matches, err := m.Publish([]*agentcard.Card{card}, 0, record.Weight{}, s.members...)
	tr.must(err)
	if len(matches) > 0 { // A later record of a restored node's may have displaced it.
		s.key = matches[0].Key
	}
	tr.secrets = append(tr.secrets, s)
}

func (tr *trial) withdrawPrivate(m *machine) {
	tr.note("%s withdraws %s, if it has it", m, privateName)
	if err := m.Withdraw(m.namespace+"/"+privateName, ""); !errors.Is(err, fault.ErrNotFound) {
		tr.must(err)
	}
}

// privateInstances is by node.
func (m *machine) privateInstances() map[string]catalog.Instance {
	instances := make(map[string]catalog.Instance)
	for _, namespace := range namespaces() {
		for _, i := range m.Store().View(cardstore.Caller{}).Instances(namespace + "/" + privateName) {
			instances[i.Node] = i
		}
	}
	return instances
}

func (tr *trial) secretOf(i catalog.Instance) *secret {
	return tr.secrets[slices.IndexFunc(tr.secrets, func(s *secret) bool { return s.version == i.Version })]
}

// inspectSecrets checks that:
//
//  11. A private card is private wherever it is read, and only its audience reads it or has its key.
//  12. A credential has no key of a card whose publisher knew that it was revoked.
func (tr *trial) inspectSecrets(m *machine) error {
	for _, i := range m.privateInstances() {
		if s := tr.secretOf(i); !slices.Contains(s.members, m.namespace) || i.Key.Audience == audience.Public {
			return fmt.Errorf("reads %s %s, which is for %v, as for %q", privateName, s.version, s.members, i.Key.Audience)
		}
	}
	for _, s := range tr.secrets {
		wasRevoked := slices.ContainsFunc(s.knew, func(r *revocation) bool { return r.covers(m.key) })
		if m.Store().Keys().Find(s.key) != nil && (wasRevoked || !slices.Contains(s.members, m.namespace)) {
			return fmt.Errorf("has the key of %s %s, which is for %v; it was revoked before: %t", privateName, s.version, s.members, wasRevoked)
		}
	}
	return nil
}

// agreeOnSecrets checks, with [trial.agreement], that:
//
//  13. Each node serves as up exactly the private cards that running nodes publish to its namespace.
func (tr *trial) agreeOnSecrets() error {
	for _, m := range tr.machines {
		want, got := make(map[string]string), make(map[string]string)
		for _, publisher := range tr.machines {
			if own, ok := publisher.privateInstances()[publisher.ID()]; ok && slices.Contains(tr.secretOf(own).members, m.namespace) {
				want[publisher.ID()] = own.Version
			}
		}
		for node, i := range m.privateInstances() {
			if i.Status != catalog.Up {
				continue
			}
			if !slices.ContainsFunc(tr.machines, func(other *machine) bool { return other.ID() == node }) {
				return fmt.Errorf("%s serves %s as up, %w", m, privateName, errFormerID)
			}
			got[node] = i.Version
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("%s serves %s as %v, and should as %v", m, privateName, got, want)
		}
	}
	return nil
}
