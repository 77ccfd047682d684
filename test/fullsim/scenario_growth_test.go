package fullsim_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/gossip"
	"github.com/a2a-node/a2a-node/gossip/topology"
	"github.com/a2a-node/a2a-node/internal/testkit/simnet"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

func TestRegionOfManyPoolsHasNoFalseDeathAndNoticesATrueOne(t *testing.T) {
	const (
		size, poolSize = 24, 5
		// A link between two nodes that pools watch is pinged only after this much silence.
		slowHeartbeat = 15 * time.Second
	)
	scenario(t, func(f fleet) {
		limits := gossip.DefaultLimits()
		limits.Core.PoolSize, limits.Core.FullLinks = poolSize, 6
		eu := f.plan("eu", size)
		each(eu, func(n *fullsim.Node) {
			n.Config.Limits = limits
			n.Start()
			f.Within(promptly, "it joins", inContact(f.running()))
		})
		f.settle()
		time.Sleep(promptly) // The pools form.

		noVerdict := onEach(eu, func(n *fullsim.Node) error {
			if verdicts := n.GossipStats().Verdicts; verdicts > 0 {
				return fmt.Errorf("its pool has declared %d dead", verdicts)
			}
			return nil
		})
		// Two members that dial each other at once have two connections. A visit comes and goes.
		fewConnections := onEach(eu, func(n *fullsim.Node) error {
			links, connections := n.GossipStats().Links, f.Net.Connections(n.IP)
			if links > 2*limits.Core.FullLinks || connections > links+2*(poolSize-1)+1 {
				return fmt.Errorf("it holds %d links and %d connections", links, connections)
			}
			return nil
		})
		f.throughout(time.Minute, "all is quiet", allOf(noVerdict, fewConnections, inContact(eu)))

		// The news of its card has just crossed each of its links, so none is about to be pinged.
		silent := inLargestPool(eu, poolSize)
		rest := slices.DeleteFunc(slices.Clone(eu), func(n *fullsim.Node) bool { return n == silent })
		f.publish(silent, "agent", "1.0.0")
		f.Within(time.Second, "its card spreads", answer(eu, "agent 1.0.0 up"))
		f.Cut(group{silent}, rest)
		took := f.Within(slowHeartbeat, "the silent host is stale everywhere", answer(rest, "agent 1.0.0 stale"))
		f.T.Logf("stale everywhere after %s", took)
		if noVerdict() == nil {
			f.T.Error("no pool declared it dead")
		}
	})
}

// inLargestPool returns a node that as many others watch as any.
func inLargestPool(nodes group, poolSize int) *fullsim.Node {
	watchers := func(n *fullsim.Node) int {
		g := topology.New(topology.NewIndex(), n.Store().Record(record.NodeKey(n.ID())).GetNode())
		for _, peer := range n.Store().Nodes() {
			g.Put(peer.Node)
		}
		g.Walk(nil, nil)
		return len(g.Pool(poolSize))
	}
	return slices.MaxFunc(nodes, func(a, b *fullsim.Node) int { return watchers(a) - watchers(b) })
}

func TestRevocationCrossesASlowPathAheadOfAMegabyteOfCards(t *testing.T) {
	const bytesPerSecond, count = 256_000 / 8, 75
	for _, after := range []time.Duration{0, time.Second, 12 * time.Second} {
		t.Run(fmt.Sprint("after ", after), func(t *testing.T) {
			scenario(t, func(f fleet) {
				eu := f.region("eu", 1)
				ship := f.region("ship", 1, eu[0])
				f.settle()
				f.SetPaths(eu, ship, simnet.Path{Delay: betweenRegions, Rate: bytesPerSecond})
				before := f.Bytes(eu, ship)
				var cards []*agentcard.Card
				for i := range count {
					cards = append(cards, f.card(fmt.Sprint("large-", i), "1.0.0", randomText(i)))
				}
				f.post(eu[0], cards...)
				time.Sleep(after)

				revocation, err := record.SignAsRoot(f.Authority, record.RevokeNamespace("bank", f.Now()))
				f.check(err)
				// Revoke goes on to wait for the peer to hold everything, the cards too.
				revoked := make(chan error, 1)
				go func() { revoked <- eu[0].Submit(f.T.Context(), revocation.Signed) }()
				took := f.Within(2*time.Second, "the revocation crosses", onEach(ship, func(n *fullsim.Node) error {
					if n.Store().Record(revocation.Key) == nil {
						return errors.New("it lacks it")
					}
					return nil
				}))
				if f.T.Logf("it took %s", took); hold(ship, count)() == nil {
					f.T.Error("no card was left for it to overtake")
				}
				f.check(<-revoked)

				f.Within(time.Minute, "the cards follow", allOf(hold(ship, count), inContact(f.Nodes)))
				if bytes := f.Bytes(eu, ship) - before; bytes < 1_000_000 {
					f.T.Errorf("the cards took only %d bytes", bytes)
				}
			})
		})
	}
}

func TestSeedHandsJoinersOnButKeepsThoseThatReachNoOtherNode(t *testing.T) {
	if testing.Short() {
		t.Skip("dozens of nodes take seconds")
	}
	scenario(t, func(f fleet) {
		eu := f.region("eu", 41)
		seed := eu[0]
		f.settle()
		// Besides those that it keeps, it dials some, and others insist.
		if links, limit := seed.GossipStats().Links, gossip.DefaultLimits().Core.FullLinks; links > limit+4 {
			f.T.Errorf("a seed that 40 nodes joined holds %d links, and is full at %d", links, limit)
		}

		sites := slices.Concat(f.plan("eu", 1, seed), f.plan("eu", 1, seed), f.plan("branch", 1, seed))
		isSite := func(ip string) bool {
			return slices.ContainsFunc(sites, func(n *fullsim.Node) bool { return n.IP == ip })
		}
		f.Net.SetFirewall(func(from, to string) bool { return !isSite(to) && (!isSite(from) || to == seed.IP) })
		each(sites, (*fullsim.Node).Start)
		f.Within(promptly, "the sites join", inContact(f.Nodes))
		f.publish(sites[0], "agent", "1.0.0")
		f.Within(promptly, "a site's card reaches all", answer(f.Nodes, "agent 1.0.0 up"))
	})
}

func TestRegionThatStartsTogetherDependsOnNoOneNode(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.plan("eu", 24)
		each(eu, (*fullsim.Node).Start)
		f.settle()
		links := record.Links(eu[0].Store().Peers())
		for i, without := range eu {
			first := eu[(i+1)%len(eu)].ID()
			reached := map[string]bool{without.ID(): true, first: true}
			for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
				for _, id := range links[queue[0]] {
					if !reached[id] {
						reached[id], queue = true, append(queue, id)
					}
				}
			}
			if len(reached) < len(eu) {
				f.T.Errorf("without %s, %d nodes are cut off", without.Config.Name, len(eu)-len(reached))
			}
		}
	})
}
