package fullsim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// A revocation is one that the root has signed. The trial lists the keys that it
// covers by itself, and does not ask the product.
type revocation struct {
	*record.Unverified
	keys []*signing.Identity
}

func (r *revocation) covers(key *signing.Identity) bool {
	return slices.ContainsFunc(r.keys, func(k *signing.Identity) bool { return k.KeyID == key.KeyID })
}

// heldBy reports whether m has the revocation, or a later one that covers more.
func (r *revocation) heldBy(m *machine) bool {
	held := m.Store().Record(r.Key)
	return held != nil && held.GetSequence() >= r.GetSequence()
}

func (tr *trial) revoked(key *signing.Identity) bool {
	return slices.ContainsFunc(tr.revocations, func(r *revocation) bool { return r.covers(key) })
}

func (tr *trial) revokeKey(m *machine) {
	victim := oneOf(tr, tr.machines)
	tr.note("%s is given the revocation of %s's key", m, victim)
	tr.revoke(m, record.RevokeKey(victim.key.KeyID, tr.Now()), []*signing.Identity{victim.key})
}

func (tr *trial) revokeNamespace(m *machine) {
	namespace := oneOf(tr, tr.machines).namespace
	tr.watch(time.Millisecond) // A credential issued at this very instant would be spared.
	tr.note("%s is given the revocation of namespace %s", m, namespace)
	tr.revoke(m, record.RevokeNamespace(namespace, tr.Now()), slices.Clone(tr.keys[namespace]))
}

func (tr *trial) revoke(through *machine, rec *peerv1.Record, keys []*signing.Identity) {
	claim, err := record.SignAsRoot(tr.Authority, rec)
	tr.must(err)
	r := &revocation{Unverified: claim, keys: keys}
	tr.revocations = append(tr.revocations, r)
	for _, m := range tr.machines {
		m.revoked = tr.revoked(m.key)
	}
	// A revoked node needs a peer to confirm it, and may have none. One that has never
	// synced cannot speak for the fleet.
	mayRefuse := through.revoked || through.Unsynced() != nil
	if err := through.Submit(context.Background(), claim.Signed); !mayRefuse || !errors.Is(err, fault.ErrUnavailable) {
		tr.must(err)
	}
	if !r.heldBy(through) {
		tr.T.Fatalf("%s does not hold the revocation that it was given", through)
	}
}

// issue gives m a new credential file.
func (tr *trial) issue(m *machine) {
	m.key, m.revoked = m.Issue(ca.Request{Namespace: m.namespace, Voter: m.Config.Voter}).Identity(), false
	tr.keys[m.namespace] = append(tr.keys[m.namespace], m.key)
}

// reissue replaces a revoked credential, and waits for a running node to use it.
func (tr *trial) reissue(m *machine) {
	tr.note("%s gets a new credential", m)
	tr.issue(m)
	for deadline := time.Now().Add(reloadTime); m.Running() && m.Credential().Identity().KeyID != m.key.KeyID; tr.watch(pollInterval) {
		if time.Now().After(deadline) {
			tr.T.Fatalf("%s does not use its new credential after %s", m, reloadTime)
		}
	}
}

// inspectRevocations checks that, while m keeps its disk:
//
//  7. It keeps every revocation that it has held, and serves no card signed by a
//     key that one covers.
func (tr *trial) inspectRevocations(m *machine, instances served) error {
	for _, r := range tr.revocations {
		_, known := m.witness.revocations[r]
		switch held := r.heldBy(m); {
		case known && !held:
			return fmt.Errorf("has lost the revocation of %.12s", r.Key.Name)
		case !held:
			continue
		case !known:
			m.witness.holds(r)
		}
		for _, instance := range instances {
			if w := tr.wordOf(instance); r.covers(tr.signer(w.by.namespace, instance.Card)) {
				return fmt.Errorf("serves a revoked card: %s's %s", w.by, w)
			}
		}
	}
	return nil
}
