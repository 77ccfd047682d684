package fullsim_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

// partnerHealingTime is how soon after the last fault two fleets agree, and partnerLossTime how soon imports
// read stale once their gateways are lost.
const partnerHealingTime, partnerLossTime = 90 * time.Second, time.Minute

// A partnerTrial is two fleets with the same namespaces, under the faults of one seed. In each, two gateways
// and a member publish agents that are exported and agents that are not. Only the first fleet dials.
type partnerTrial struct {
	fleet
	random *rand.Rand
	sides  [2]*side
	serial int
}

// A side is one of the two fleets.
type side struct {
	name      string
	other     *side
	authority *ca.Authority
	// nodes are the gateways, of namespace edge, and then a member of pay and one of ship.
	nodes group
	// exports is nil while the other is not its partner.
	exports  []string
	sequence uint64
	// versions has what each member publishes, by NAMESPACE/NAME.
	versions map[string]string
	// revoked has the ids of the keys that it has revoked.
	revoked []string
}

func (s *side) gateways() group { return s.nodes[:2] }
func (s *side) members() group  { return s.nodes[2:] }

// The agents of pay that are named "secret" are in no list.
func exportLists() [][]string {
	return [][]string{{"pay/scorer", "ship/*"}, {"pay/ledger", "pay/scorer"}, {"ship/ledger"}}
}

func TestPartnersShareOnlyTheirExportsUnderSeededFaults(t *testing.T) {
	forEachSeed(t, "1-6", "1-2", func(t *testing.T, seed uint64) {
		fullsim.Run(t, seed, func(w *fullsim.World) {
			tr := &partnerTrial{fleet: fleet{w}, random: rand.New(rand.NewPCG(seed, 3))}
			tr.build()
			steps := []func(*side){
				tr.change, tr.change, tr.change, tr.change, tr.toggleGateway, tr.toggleGateway, tr.cut, tr.loseGateways,
				tr.export, tr.export, tr.remove, tr.revoke, tr.renew, func(*side) { tr.recover() },
			}
			for range 20 {
				steps[tr.random.IntN(len(steps))](tr.sides[tr.random.IntN(2)])
				tr.watch([]time.Duration{0, 5 * time.Millisecond, 200 * time.Millisecond, 3 * time.Second}[tr.random.IntN(4)])
			}
			tr.recover()
			for _, s := range tr.sides {
				tr.export(s)
			}
			tr.recover()
		})
	})
}

func (tr *partnerTrial) build() {
	for i, name := range []string{"acme", "globex"} {
		authority, err := ca.NewAuthority(name, tr.Now())
		tr.check(err)
		s := &side{name: name, authority: authority, versions: make(map[string]string)}
		tr.Authority, tr.sides[i] = authority, s
		for n, namespace := range []string{"edge", "edge", "pay", "ship"} {
			s.nodes = append(s.nodes, tr.Add(fmt.Sprint(name, "-", namespace, n), "eu", namespace, s.nodes...))
		}
	}
	acme, globex := tr.sides[0], tr.sides[1]
	acme.other, globex.other = globex, acme
	for i := range 2 {
		acme.nodes[i].Config.Partners = map[string][]string{"globex": {globex.nodes[i].Address()}}
		globex.nodes[i].Config.Partners = map[string][]string{"acme": nil}
	}
	each(tr.Nodes, (*fullsim.Node).Start)
	tr.Within(promptly, "each fleet forms", allOf(inContact(acme.nodes), inContact(globex.nodes)))
	for _, s := range tr.sides {
		for _, name := range []string{"ledger", "scorer", "secret"} {
			for _, member := range s.members() {
				tr.publishOn(s, member, name)
			}
		}
		tr.export(s)
	}
	tr.recover()
}

func namespaceOf(n *fullsim.Node) string { return record.NamespaceOf(n.ID()) }

func (tr *partnerTrial) publishOn(s *side, member *fullsim.Node, name string) {
	tr.serial++
	version := fmt.Sprint(tr.serial, ".0.0")
	tr.publish(member, name, version)
	s.versions[namespaceOf(member)+"/"+name] = version
}

// change publishes a new card, or withdraws one.
func (tr *partnerTrial) change(s *side) {
	member, name := s.members()[tr.random.IntN(2)], []string{"ledger", "scorer", "secret"}[tr.random.IntN(3)]
	agent := namespaceOf(member) + "/" + name
	if tr.random.IntN(3) == 0 && s.versions[agent] != "" {
		tr.T.Logf("%s withdraws %s", s.name, agent)
		tr.check(member.Withdraw(agent, ""))
		delete(s.versions, agent)
		return
	}
	tr.T.Logf("%s publishes %s", s.name, agent)
	tr.publishOn(s, member, name)
}

func (tr *partnerTrial) toggleGateway(s *side) {
	n := s.gateways()[tr.random.IntN(2)]
	if tr.T.Logf("%s runs: %t", n.Config.Name, !n.Running()); n.Running() {
		n.Crash()
	} else {
		n.Start()
	}
}

func (tr *partnerTrial) cut(s *side) {
	n := s.gateways()[tr.random.IntN(2)]
	from := []group{s.nodes, s.other.nodes}[tr.random.IntN(2)]
	tr.T.Logf("%s is cut off from the fleet of %s", n.Config.Name, from[0].Config.Name)
	tr.Cut(group{n}, from)
}

// loseGateways checks that imports are kept, and read stale, once no gateway has a link.
func (tr *partnerTrial) loseGateways(s *side) {
	tr.recover()
	if tr.T.Logf("%s loses its gateways", s.name); tr.random.IntN(2) == 0 {
		each(s.gateways(), (*fullsim.Node).Crash)
	} else {
		tr.Cut(s.nodes, s.other.nodes)
	}
	tr.Within(partnerLossTime, "imports read stale", allOf(tr.imports(s, s.members(), catalog.Stale), tr.imports(s.other, s.other.nodes, catalog.Stale)))
}

// submit gives a record of the root to both members. They always run, and are never cut off from each other.
func (tr *partnerTrial) submit(s *side, rec *peerv1.Record) {
	signed, err := record.SignAsRoot(s.authority, rec)
	tr.check(err)
	tr.check(s.members()[0].Submit(context.Background(), signed.Signed))
	tr.Within(promptly, "the members take the root's record", onEach(s.members(), func(n *fullsim.Node) error {
		if !n.Store().Has(signed.ID) {
			return fmt.Errorf("it lacks %v", signed.Key)
		}
		return nil
	}))
}

func (tr *partnerTrial) export(s *side) {
	s.exports = exportLists()[tr.random.IntN(len(exportLists()))]
	tr.T.Logf("%s exports %v", s.name, s.exports)
	rec, err := record.AddPartner(s.other.name, s.other.authority.Fleet(), record.Terms{Exports: s.exports}, s.sequence, tr.Now())
	tr.check(err)
	s.sequence = rec.GetSequence()
	tr.submit(s, rec)
}

func (tr *partnerTrial) remove(s *side) {
	tr.T.Logf("%s removes its partner", s.name)
	rec := record.RemovePartner(s.other.name, s.other.authority.Fleet(), s.sequence, tr.Now())
	s.exports, s.sequence = nil, rec.GetSequence()
	tr.submit(s, rec)
}

// revoke revokes the key of the member of ship, which then gets another.
func (tr *partnerTrial) revoke(s *side) {
	member := s.members()[1]
	key := member.Credential().Identity().KeyID
	tr.T.Logf("%s is revoked, and gets a new credential", member.Config.Name)
	tr.recover()
	signed, err := record.SignAsRoot(s.authority, record.RevokeKey(key, tr.Now()))
	tr.check(err)
	tr.check(s.members()[0].Submit(context.Background(), signed.Signed))
	s.revoked = append(s.revoked, key)
	if s.exports != nil && s.other.exports != nil {
		tr.Within(time.Second, "the partner drops what the key signed", onEach(s.other.nodes, func(n *fullsim.Node) error {
			if len(n.Store().View(cardstore.Caller{}).Identities("ship."+s.name)) > 0 {
				return fmt.Errorf("it trusts %s", key)
			}
			return nil
		}))
	}
	tr.Authority = s.authority
	member.Issue(ca.Request{Namespace: "ship"})
	tr.Within(partnerHealingTime, "it returns", allOf(inContact(s.nodes), func() error {
		return member.Store().CheckBarred(member.Credential().Identity())
	}))
}

// renew lets so much time pass that every record is signed again.
func (tr *partnerTrial) renew(*side) {
	tr.recover()
	tr.T.Log("9 hours pass")
	tr.pass(9 * time.Hour)
}

// watch checks the invariants while time passes.
func (tr *partnerTrial) watch(d time.Duration) {
	for end := time.Now().Add(d); ; time.Sleep(min(time.Until(end), 100*time.Millisecond)) {
		synctest.Wait()
		tr.check(tr.invariants())
		if !time.Now().Before(end) {
			return
		}
	}
}

// invariants checks what must hold of each running node at every instant:
//
//  1. It has banned nobody.
//  2. It holds no record of an agent that was never exported, and no node record of the other fleet.
//  3. It holds no import that its own records of the partner do not allow.
//  4. A lookup that names no fleet returns no import.
func (tr *partnerTrial) invariants() error {
	var checks []func() error
	for _, s := range tr.sides {
		running := slices.DeleteFunc(slices.Clone(s.nodes), func(n *fullsim.Node) bool { return !n.Running() })
		checks = append(checks, onEach(running, func(n *fullsim.Node) error { return tr.inspect(s, n) }))
	}
	return allOf(checks...)()
}

func (tr *partnerTrial) inspect(s *side, n *fullsim.Node) error {
	store := n.Store()
	if dropped := n.Status().GetCounts().GetDroppedPeers(); dropped > 0 {
		return fmt.Errorf("it has banned a peer: %q", n.Status().GetProblems())
	}
	if len(store.Nodes()) > len(s.nodes) {
		return fmt.Errorf("it knows %d nodes", len(store.Nodes()))
	}
	if d, err := store.View(cardstore.Caller{}).Inspect("pay."+s.other.name+"/secret", new(catalog.Filter)); err != nil {
		return err
	} else if len(d.Refusals) > 0 {
		return errors.New("it was sent a record of an agent that is not exported")
	}
	var offers record.Exports
	if list := store.Record(record.ExportsKey(s.other.name)); list != nil {
		offers = list.AsSigned().GetPartner().GetExports()
	}
	for _, id := range store.Inventory([]peerv1.Kind{peerv1.Kind_KIND_IMPORTED_INSTANCE}, time.Time{}) {
		r := store.RecordByID(id)
		agent := record.OriginalID(r.Agent())
		if agent == "pay/secret" || store.Partner(s.other.name) == nil || !offers.Covers(agent) || store.RevocationOf(r.Signer) != nil {
			return fmt.Errorf("it holds %s", r.Agent())
		}
	}
	page, err := store.View(cardstore.Caller{}).Find(catalog.Query{})
	if slices.ContainsFunc(page.Matches, func(m cardstore.Match) bool { return record.PartnerOf(m.Agent) != "" }) {
		return errors.New("a lookup of its own fleet returns an import")
	}
	return err
}

// imports checks that some of a side's nodes serve exactly the other's latest exported cards. While only the
// other has removed its partner, no link can say so: what is left may then be anything but up.
func (tr *partnerTrial) imports(s *side, nodes group, status catalog.Status) func() error {
	want := make(map[string]string)
	for agent, version := range s.other.versions {
		if s.exports != nil && record.Exports(s.other.exports).Covers(agent) {
			want[record.ImportedID(agent, s.other.name)] = fmt.Sprint(version, " ", status)
		}
	}
	return onEach(nodes, func(n *fullsim.Node) error {
		got := make(map[string]string)
		for _, namespace := range []string{"pay", "ship"} {
			for _, name := range []string{"ledger", "scorer", "secret"} {
				m, err := n.Store().View(cardstore.Caller{}).Best(record.ImportedID(namespace+"/"+name, s.other.name))
				if err != nil || s.exports != nil && s.other.exports == nil && m.Status == catalog.Stale {
					continue
				}
				if got[m.Agent] = fmt.Sprint(m.Version, " ", m.Status); slices.Contains(s.other.revoked, m.Signer.KeyID) {
					return fmt.Errorf("it serves %s under a revoked key", m.Agent)
				}
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("it imports %v, want %v", got, want)
		}
		return nil
	})
}

// recover ends every fault, and waits until each fleet has what the other exports.
func (tr *partnerTrial) recover() {
	tr.T.Log("every fault ends")
	tr.Heal()
	for _, n := range tr.Nodes {
		if !n.Running() {
			n.Start()
		}
	}
	checks := []func() error{func() error {
		tr.check(tr.invariants())
		return nil
	}}
	for _, s := range tr.sides {
		checks = append(checks, inContact(s.nodes), tr.imports(s, s.nodes, catalog.Up))
	}
	tr.Within(partnerHealingTime, "the fleets agree", allOf(checks...))
}
