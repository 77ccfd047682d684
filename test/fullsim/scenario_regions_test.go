package fullsim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/publisher"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

func twoLinks(a, b group) func() error {
	return func() error {
		if out, back := len(linkEnds(a, b)), len(linkEnds(b, a)); out != 2 || back != 2 {
			return fmt.Errorf("%s has %d links to %s, which has %d back", a[0].Config.Region, out, b[0].Config.Region, back)
		}
		return nil
	}
}

// Every node of two regions joins through the third, which makes far too many
// links between that and them, and none between the two.
func TestTwoLinksStayBetweenRegions(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 4)
		us, ap := f.plan("us", 4), f.plan("ap", 4)
		each(slices.Concat(us, ap), func(n *fullsim.Node) {
			n.Config.Join = []string{eu[0].Address()}
			n.Start()
		})
		f.settle()
		f.throughout(20*time.Second, "two links stay", allOf(twoLinks(eu, us), twoLinks(eu, ap), twoLinks(us, ap), inContact(f.Nodes)))
	})
}

func TestRegionThatOnlyDialsOutWorksFully(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 3)
		edge := f.plan("edge", 3, eu[0])
		f.hideBehindNAT(edge)
		each(edge, (*fullsim.Node).Start)
		f.publish(eu[2], "ledger", "1.0.0")
		f.publish(edge[2], "till", "1.0.0")
		f.Within(promptly, "cards flow both ways", answer(f.Nodes, "ledger 1.0.0 up", "till 1.0.0 up"))
		f.Within(failover, "it has two links", twoLinks(edge, eu))

		f.Cut(eu, edge)
		f.Within(promptly, "each side is alone", allOf(inContact(eu), inContact(edge)))
		f.publish(eu[2], "ledger", "2.0.0")
		f.withdraw(edge[2], "till")
		f.Heal()
		f.Within(promptly, "it heals", answer(f.Nodes, "ledger 2.0.0 up"))

		edge[0].Crash()
		eu[0].Crash()
		f.Within(failover, "it outlives both ends of its join", allOf(inContact(f.running()), twoLinks(edge, eu)))
	})
}

func TestRegionReachesAnotherThroughAThird(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 2)
		us, ap := f.region("us", 2, eu[0]), f.region("ap", 2, eu[0])
		f.publish(us[1], "west", "1.0.0")
		f.publish(ap[1], "east", "1.0.0")
		f.settle()

		f.Cut(us, ap)
		f.throughout(20*time.Second, "nothing goes stale", answer(f.Nodes, "east 1.0.0 up", "west 1.0.0 up"))
		f.publish(us[1], "west", "2.0.0")
		f.withdraw(ap[1], "east")
		f.Within(time.Second, "changes go round the cut", answer(f.Nodes, "west 2.0.0 up"))
	})
}

// Shops all call their region "edge", and none can dial another.
func TestSitesBehindNATMayShareARegionName(t *testing.T) {
	scenario(t, func(f fleet) {
		hub := f.region("hub", 3)
		sites := []group{f.plan("edge", 2, hub[0]), f.plan("edge", 2, hub[0]), f.plan("edge", 2, hub[0]), f.plan("edge", 1, hub[0])}
		f.hideBehindNAT(sites...)
		var agents []string
		for i, site := range sites {
			each(site, (*fullsim.Node).Start)
			f.publish(site[len(site)-1], fmt.Sprint("till-", i), "1.0.0")
			agents = append(agents, fmt.Sprint("till-", i, " 1.0.0 up"))
		}
		f.Within(promptly, "every site has every card", answer(f.Nodes, agents...))
		f.settle()
		f.throughout(20*time.Second, "no site loses its links to another's", answer(f.Nodes, agents...))

		hub[0].Crash()
		f.Within(failover, "every site finds another way in", answer(f.running(), agents...))
	})
}

func TestLookupsPreferTheNearestHealthyInstance(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 2)
		us := f.region("us", 2, eu[0])
		declare := func(n *fullsim.Node, healthy bool) {
			f.check(n.Declare(publisher.Declaration{Source: "scorer.json", Cards: []*agentcard.Card{f.card("scorer", "1.0.0", "Scores.")}, Healthy: healthy}))
		}
		choose := func(callers group, want *fullsim.Node) func() error {
			return onEach(callers, func(n *fullsim.Node) error {
				best, err := n.Store().View(cardstore.Caller{}).Best("shop/scorer")
				if err == nil && best.NodeName != want.Config.Name {
					err = fmt.Errorf("it chooses %s, want %s", best.NodeName, want.Config.Name)
				}
				return err
			})
		}
		declare(eu[1], true)
		declare(us[1], true)
		f.settle()
		f.Within(time.Second, "each region uses its own", allOf(choose(eu, eu[1]), choose(us, us[1])))
		declare(eu[1], false)
		f.Within(time.Second, "a far one beats one that is down", choose(f.Nodes, us[1]))
		declare(eu[1], true)
		f.Within(time.Second, "the near one is back", choose(eu, eu[1]))
		us[1].Crash()
		f.Within(failover, "a far one beats one that is stale", choose(f.running(), eu[1]))
	})
}

func TestStaleAnswerSaysWhenItsNodeWasLastInContact(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 2)
		us := f.region("us", 2, eu[0])
		f.publish(us[1], "west", "1.0.0")
		f.settle()
		f.pass(time.Hour)

		cut := f.Now()
		datesTheCut := allOf(answer(eu, "west 1.0.0 stale"), onEach(eu, func(n *fullsim.Node) error {
			best, err := n.Store().View(cardstore.Caller{}).Best("shop/west")
			if err == nil && best.LastContact.Sub(cut).Abs() > promptly {
				err = fmt.Errorf("it says %s, and the cut came at %s", best.LastContact, cut)
			}
			return err
		}))
		f.Cut(eu, us)
		f.Within(promptly, "the answer dates the cut", datesTheCut)
		f.pass(3 * oneDay)
		eu[1].Stop()
		eu[1].Start()
		f.throughout(3*time.Second, "it does so days and a restart later", datesTheCut)
	})
}

// Two sites were built from one plan, so each address of one is also that of a
// node in the other. Dialling it leads to a neighbour and not to that node.
func TestSitesWithTheSamePrivateAddressesStayQuiet(t *testing.T) {
	scenario(t, func(f fleet) {
		hub := f.region("hub", 2)
		site, twin := f.plan("edge", 2, hub[0]), f.plan("edge", 2, hub[0])
		f.hideBehindNAT(site, twin)
		for i, n := range twin {
			n.Config.Advertise = site[i].Address()
		}
		each(slices.Concat(site, twin), (*fullsim.Node).Start)
		f.settle()

		both := func() { f.throughout(20*time.Second, "all stay in contact", inContact(f.Nodes)) }
		if bytes := f.traffic(site[:1], site[1:], both); bytes > 50_000 {
			f.T.Errorf("two idle neighbours exchanged %d bytes in 20 s", bytes)
		}
	})
}
