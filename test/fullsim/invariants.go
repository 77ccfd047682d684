package fullsim

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// errFormerID may outlast healingTime, since a card that was signed just before its node died is up for a while after it arrives.
var errFormerID = errors.New("under a former id")

// served is a node's answers: its instances, by publisher and name.
type served map[record.Key]*servedInstance

// inspect checks what must hold of a running node at every instant:
//
//  1. Every lookup succeeds, and no time passes during it.
//  2. Every card served has a signature by a key that was issued to its namespace,
//     and is one that its node was told to publish.
//  3. While it keeps its disk, it never serves a card older than one that it has
//     served, or one that it has seen withdrawn.
func (tr *trial) inspect(m *machine) error {
	instances, err := m.lookUp()
	if err != nil {
		return err
	}
	// A revocation voids a key's words, so what was said before them may return.
	m.witness.forget(func(s sighting) bool { return tr.revoked(s.signer) })
	for key, instance := range instances {
		w := tr.wordOf(instance)
		if w == nil || tr.signer(w.by.namespace, instance.Card) == nil {
			return fmt.Errorf("serves a card of %s that its publisher did not sign: %s", instance.Agent, instance.Card.Served)
		}
		if err := m.witness.sees(key, w, m.Store().Record(key), m.Now()); err != nil {
			return err
		}
	}
	m.witness.noteWithdrawals(instances, m.Store(), m.Now())
	return errors.Join(tr.inspectRevocations(m, instances), tr.inspectPolicy(m, instances), tr.inspectSecrets(m))
}

// A servedInstance is an instance with the card that its URL gives.
type servedInstance struct {
	catalog.Instance
	Card *catalog.Card
}

// lookUp finds every agent and gets each.
func (m *machine) lookUp() (served, error) {
	began := time.Now()
	// Until a disk has been filled once, the node rightly refuses to say "no match".
	if err := m.Unsynced(); err != nil && !m.witness.synced.IsZero() {
		return nil, fmt.Errorf("fails lookups, having synced before: %w", err)
	} else if err == nil && m.witness.synced.IsZero() && m.Store().Synced() {
		m.witness.synced = began
	}
	page, err := m.Store().View(cardstore.Caller{}).Find(catalog.Query{Limit: catalog.MaxLimit})
	if err != nil {
		return nil, fmt.Errorf("fails a search: %w", err)
	}
	instances := make(served)
	for _, match := range page.Matches {
		agent, err := m.Store().View(cardstore.Caller{}).Get(match.Agent)
		if err != nil {
			return nil, fmt.Errorf("fails to get an agent that it found: %w", err)
		}
		for _, instance := range agent.Instances {
			if instance.HiddenBy != "" {
				continue
			}
			// It is not found if it has been replaced meanwhile.
			card, err := m.Store().View(cardstore.Caller{}).Card(instance.Agent, hex.EncodeToString(instance.Body[:16]))
			if _, name, _ := strings.Cut(instance.Agent, "/"); err == nil && name != privateName {
				instances[record.InstanceKey(instance.Node, name)] = &servedInstance{instance.Instance, card}
			} else if err != nil && !errors.Is(err, fault.ErrNotFound) {
				return nil, fmt.Errorf("fails to serve a card that it listed: %w", err)
			}
		}
	}
	if waited := time.Since(began); waited > 0 {
		return nil, fmt.Errorf("makes lookups wait %s", waited)
	}
	return instances, nil
}

// signer finds the namespace's key that signed a card, or nil.
func (tr *trial) signer(namespace string, card *catalog.Card) *signing.Identity {
	memo := [2]string{namespace, string(card.Served)}
	for _, key := range tr.keys[namespace] {
		if tr.signers[memo] == nil && key.VerifyCard(card.Served) == nil {
			tr.signers[memo] = key
		}
	}
	return tr.signers[memo]
}

// agreement checks what must hold once every node runs and no path is cut:
//
//  4. Each node publishes the last that it was told to.
//  5. Every node serves exactly those cards under those nodes' ids, as up, but for
//     those that the latest policy blocks.
//  6. Cards under an id that went with a lost disk, which nobody is left to
//     withdraw, are stale; and all nodes hold the same unexpired instance records,
//     revocations and policy.
func (tr *trial) agreement() error {
	answers := make(map[*machine]served)
	for _, m := range tr.machines {
		var err error
		if answers[m], err = m.lookUp(); err != nil {
			return fmt.Errorf("%s %w", m, err)
		}
		if version := m.policyVersion(); version != tr.policies.latest {
			return fmt.Errorf("%s has policy %d, and the latest is %d", m, version, tr.policies.latest)
		}
	}
	for _, publisher := range tr.machines {
		for _, name := range agentNames() {
			if err := tr.agreeOn(publisher, name, answers); err != nil {
				return err
			}
		}
	}
	for m, instances := range answers {
		for _, instance := range instances {
			if by := tr.wordOf(instance).by; instance.Node != by.ID() && instance.Status != catalog.Stale {
				return fmt.Errorf("%s serves %s of %s as %s, %w", m, instance.Agent, by, instance.Status, errFormerID)
			}
		}
	}
	return errors.Join(tr.sameRecords(), tr.agreeOnSecrets())
}

func (tr *trial) agreeOn(publisher *machine, name string, answers map[*machine]served) error {
	key := record.InstanceKey(publisher.ID(), name)
	cardOn := func(m *machine) (card *word) {
		if instance := answers[m][key]; instance != nil {
			card = tr.wordOf(instance)
		}
		return card
	}
	want := publisher.author.lastOn(name)
	switch {
	case tr.inDoubt(publisher, name):
		want = cardOn(publisher)
	case want != nil && want.withdrawn, tr.policies.blocks(tr.policies.latest, publisher.namespace+"/"+name):
		want = nil
	}
	for _, m := range tr.machines {
		if got := cardOn(m); got != want {
			return fmt.Errorf("%s serves %s for %s's %s, and should serve %s", m, got, publisher, name, want)
		} else if got != nil && answers[m][key].Status != catalog.Up {
			return fmt.Errorf("%s serves %s's %s as %s", m, publisher, got, answers[m][key].Status)
		}
	}
	return nil
}

func (tr *trial) sameRecords() error {
	latest, first := tr.Now().Add(maxClockError), tr.machines[0]
	for _, kind := range []peerv1.Kind{peerv1.Kind_KIND_REVOCATION, peerv1.Kind_KIND_POLICY, peerv1.Kind_KIND_INSTANCE, peerv1.Kind_KIND_SEALED} {
		kinds := []peerv1.Kind{kind}
		for _, m := range tr.machines[1:] {
			if !slices.Equal(m.Store().Inventory(kinds, latest), first.Store().Inventory(kinds, latest)) {
				return fmt.Errorf("%s and %s hold different records of %s", first, m, kind)
			}
		}
	}
	return nil
}
