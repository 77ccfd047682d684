package fullsim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/internal/testkit/simnet"
	"github.com/a2a-node/a2a-node/internal/wake"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A trial is the fleet and the schedule that one seed chooses.
//
// Choices depend on the seed and on earlier choices alone, never on what a node
// did, so a seed always gives the same schedule.
type trial struct {
	*World
	random   *rand.Rand
	machines []*machine
	keys     map[string][]*signing.Identity  // issued to each namespace
	words    []*word                         // all that was published or withdrawn, in order
	signers  map[[2]string]*signing.Identity // by namespace and served card
	admitted wake.Signal                     // some node has taken a record that changes answers

	revocations []*revocation
	policies    policies
	secrets     []*secret

	began      time.Time
	transcript []string
}

// A machine is a node with what the trial knows of it.
type machine struct {
	*Node
	namespace string
	key       *signing.Identity // in its credential file
	revoked   bool              // that key
	author    author
	witness   witness
	backup    *backup
}

func (m *machine) String() string { return m.Config.Name }

// Simulate runs the schedule that seed chooses, and fails the test with that
// schedule if an invariant breaks.
func Simulate(t *testing.T, seed uint64) {
	Run(t, seed, func(w *World) {
		tr := &trial{
			World: w, random: rand.New(rand.NewPCG(seed, 1)), began: time.Now(),
			keys: make(map[string][]*signing.Identity), signers: make(map[[2]string]*signing.Identity), admitted: wake.New(),
			policies: policies{proposed: make(map[record.ID][]string), chosen: make(map[uint64]record.ID)},
		}
		defer func() {
			if w.T.Failed() {
				w.T.Logf("seed %d, which `scripts/simulate --full %[1]d %[1]d` runs again:\n%s", seed, strings.Join(tr.transcript, "\n"))
			}
		}()
		tr.buildFleet()
		tr.recover()
		tr.foundLedger()
		for range stepsPerSeed {
			tr.step()
			tr.watch(oneOf(tr, pauses()))
		}
		tr.recover()
		tr.liftPolicy()
		tr.recover()
	})
}

func oneOf[T any](tr *trial, choices []T) T { return choices[tr.random.IntN(len(choices))] }

func namespaces() []string { return []string{"pay", "ship"} }

// pauses fall inside a message's flight, inside a failure's detection, and after it.
func pauses() []time.Duration {
	const ms = time.Millisecond
	return []time.Duration{0, 3 * ms, 30 * ms, 150 * ms, 150 * ms, 700 * ms, 700 * ms, 2000 * ms, 6000 * ms}
}

func (tr *trial) note(format string, args ...any) {
	tr.transcript = append(tr.transcript, fmt.Sprintf("%8.3fs  ", time.Since(tr.began).Seconds())+fmt.Sprintf(format, args...))
}

// buildFleet has each node join one earlier node that can be dialled.
func (tr *trial) buildFleet() {
	regions := []string{"east", "west", "edge"}[:2+tr.random.IntN(2)]
	dialsOut := oneOf(tr, []string{"", regions[len(regions)-1]})
	voters := oneOf(tr, []int{1, 3, 3})
	var open []*Node
	regionOf := make(map[string]string) // by IP
	for i := range minNodes + tr.random.IntN(maxNodes-minNodes+1) {
		region, namespace := regions[i%len(regions)], oneOf(tr, namespaces())
		var join []*Node
		if i > 0 {
			join = append(join, oneOf(tr, open))
		}
		m := &machine{Node: tr.Add(fmt.Sprint(region, i), region, namespace, join...), namespace: namespace}
		m.Config.Voter = i < voters
		tr.issue(m)
		tr.machines, regionOf[m.IP] = append(tr.machines, m), region
		if region != dialsOut {
			open = append(open, m.Node)
		}
		tr.note("%s is %s in namespace %s, and joins %v; votes: %t", m, m.IP, namespace, m.Config.Join, m.Config.Voter)
	}
	tr.Net.SetFirewall(func(from, to string) bool { return regionOf[to] != dialsOut || regionOf[from] == dialsOut })

	far := simnet.Path{Delay: time.Duration(10+tr.random.IntN(70)) * time.Millisecond, Loss: oneOf(tr, []float64{0, 0.01, 0.03})}
	tr.SetPaths(tr.Nodes, tr.Nodes, far)
	for _, region := range regions {
		tr.SetPaths(tr.inRegion(region), tr.inRegion(region), simnet.Path{Delay: time.Millisecond})
	}
	tr.note("regions are %s apart with %.0f%% loss; dials out only: %q", far.Delay, 100*far.Loss, dialsOut)
}

func (tr *trial) inRegion(region string) []*Node {
	return slices.DeleteFunc(slices.Clone(tr.Nodes), func(n *Node) bool { return n.Config.Region != region })
}

func (tr *trial) running() []*machine {
	return slices.DeleteFunc(slices.Clone(tr.machines), func(m *machine) bool { return !m.Running() })
}

func (tr *trial) boot(m *machine) {
	m.Start()
	m.Store().Listen(func(records []*record.Verified, _ record.Origin) {
		if slices.ContainsFunc(records, func(r *record.Verified) bool { return r.GetNode() == nil && r.GetCheckpoint() == nil }) {
			tr.admitted.Notify()
		}
	})
}

// watch lets time pass. It checks every node at each instant at which any takes
// an instance, a revocation or a policy, so a card that is wrong for a millisecond
// is seen.
func (tr *trial) watch(d time.Duration) {
	for end := time.Now().Add(d); ; {
		synctest.Wait()
		for _, m := range tr.running() {
			if err := tr.inspect(m); err != nil {
				tr.note("%s breaks an invariant", m)
				tr.T.Fatalf("%s %v", m, err)
			}
		}
		if !time.Now().Before(end) {
			return
		}
		select {
		case <-tr.admitted:
		case <-time.After(min(time.Until(end), inspectInterval)):
		}
	}
}

// recover ends every fault but the clocks' errors, and waits for agreement.
func (tr *trial) recover() {
	tr.note("heal, replace revoked credentials, start every node, and wait for agreement")
	tr.Heal()
	for _, m := range tr.machines {
		if m.revoked {
			tr.reissue(m)
		}
		if !m.Running() {
			tr.boot(m)
		}
	}
	for giveUp := time.Now().Add(reunionTime); tr.hasStrangers() && time.Now().Before(giveUp); {
		tr.watch(pollInterval)
	}
	for deadline := time.Now().Add(healingTime); ; {
		tr.watch(pollInterval)
		err := tr.agreement()
		if err == nil {
			return
		}
		if late := time.Since(deadline); late >= presence.Freshness || late >= 0 && !errors.Is(err, errFormerID) {
			tr.T.Fatalf("no agreement %s after healing: %v", healingTime, err)
		}
	}
}

// hasStrangers reports whether two synced nodes have forgotten each other, so that only a --join address may lead across.
func (tr *trial) hasStrangers() bool {
	knows := func(m, other *machine) bool {
		return m.Unsynced() != nil || slices.ContainsFunc(m.Store().Nodes(), func(p record.Peer) bool { return p.ID == other.ID() })
	}
	return slices.ContainsFunc(tr.machines, func(a *machine) bool {
		return slices.ContainsFunc(tr.machines, func(b *machine) bool { return a != b && !knows(a, b) && !knows(b, a) })
	})
}
