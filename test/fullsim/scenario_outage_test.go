package fullsim_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/test/fullsim"
)

// Packets between two regions vanish. Each side withdraws one agent at once and
// changes another, and the longest cut outlasts all memory of the withdrawals.
func TestSilentPartitionIsNoticedAndHeals(t *testing.T) {
	for name, length := range map[string]time.Duration{"brief": 0, "two weeks": 14 * oneDay} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(f fleet) {
				eu := f.region("eu", 3)
				us := f.region("us", 3, eu[0])
				f.publish(eu[1], "east", "1.0.0")
				f.publish(eu[2], "old-east", "1.0.0")
				f.publish(us[1], "west", "1.0.0")
				f.publish(us[2], "old-west", "1.0.0")
				f.settle()

				f.Cut(eu, us)
				f.withdraw(eu[2], "old-east")
				f.withdraw(us[2], "old-west")
				f.publish(eu[1], "east", "2.0.0")
				f.publish(us[1], "west", "2.0.0")
				apart := allOf(
					answer(eu, "east 2.0.0 up", "west 1.0.0 stale", "old-west 1.0.0 stale"),
					answer(us, "west 2.0.0 up", "east 1.0.0 stale", "old-east 1.0.0 stale"))
				noticed := f.Within(promptly, "each side marks the other stale", apart)
				for range length / (2 * oneDay) {
					f.pass(2 * oneDay)
					f.Within(promptly, "each side goes on answering", apart)
				}
				f.publish(eu[0], "late", "1.0.0")

				f.Heal()
				whole := answer(f.Nodes, "east 2.0.0 up", "west 2.0.0 up", "late 1.0.0 up")
				healed := f.Within(promptly, "both sides have every change", func() error {
					f.check(allOf(lack(eu, "old-east"), lack(us, "old-west"))())
					return whole()
				})
				f.throughout(promptly, "nothing comes back", whole)
				f.T.Logf("stale after %s, healed after %s", noticed, healed)
			})
		})
	}
}

// A region is split for longer than every back-off and lease, and the node that
// all joined through is gone, so only memory can bring the halves together.
func TestPartitionThatOutlastsEveryTimerHealsUnaided(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 5)
		f.publish(eu[1], "left", "1.0.0")
		f.publish(eu[3], "right", "1.0.0")
		f.settle()
		eu[0].Crash()

		f.Cut(eu[1:3], eu[3:])
		f.Within(promptly, "each half is alone", allOf(inContact(eu[1:3]), inContact(eu[3:])))
		time.Sleep(6 * time.Minute)
		f.pass(20 * oneDay)
		time.Sleep(time.Minute)

		f.Heal()
		healed := f.Within(promptly, "it heals", allOf(inContact(eu[1:]), answer(eu[1:], "left 1.0.0 up", "right 1.0.0 up")))
		f.T.Logf("healed after %s", healed)
	})
}

// lose kills nodes. If their hosts go too, no connection is seen to close.
func (f fleet) lose(nodes group, withHosts bool) {
	if withHosts {
		f.Cut(nodes, f.Nodes)
	}
	each(nodes, (*fullsim.Node).Crash)
}

func inBothDeaths(t *testing.T, story func(f fleet, withHosts bool)) {
	for name, withHosts := range map[string]bool{"killed": false, "powered off": true} {
		t.Run(name, func(t *testing.T) { scenario(t, func(f fleet) { story(f, withHosts) }) })
	}
}

func TestRegionsOutliveTheNodesThatHoldTheirLinks(t *testing.T) {
	inBothDeaths(t, func(f fleet, withHosts bool) {
		eu := f.region("eu", 5)
		us := f.region("us", 5, eu[0])
		f.settle()

		f.lose(slices.Concat(linkEnds(eu, us), linkEnds(us, eu)), withHosts)
		left := f.running()
		f.publish(left[0], "east", "1.0.0")
		f.publish(left[len(left)-1], "west", "1.0.0")
		took := f.Within(failover, "changes cross again", allOf(inContact(left), answer(left, "east 1.0.0 up", "west 1.0.0 up")))
		f.T.Logf("whole after %s", took)
	})
}

func TestRegionsOutliveTheOneThatTheyJoinedThrough(t *testing.T) {
	inBothDeaths(t, func(f fleet, withHosts bool) {
		hub := f.region("hub", 3)
		eu, us := f.plan("eu", 3, hub[0]), f.plan("us", 3, hub[0])
		// So that the two have no link of their own when the hub goes.
		f.Cut(eu, us)
		each(slices.Concat(eu, us), (*fullsim.Node).Start)
		f.settle()
		time.Sleep(time.Minute)

		f.Heal()
		f.lose(hub, withHosts)
		f.publish(eu[2], "east", "1.0.0")
		f.publish(us[2], "west", "1.0.0")
		left := f.running()
		took := f.Within(failover, "changes cross again", allOf(inContact(left), answer(left, "east 1.0.0 up", "west 1.0.0 up")))
		f.T.Logf("whole after %s", took)
	})
}

// All nodes die at once and return in any order, on new addresses, while their
// one DNS name lists at first only the newest.
func TestFleetThatRestartsOnNewAddressesBecomesOneAgain(t *testing.T) {
	scenario(t, func(f fleet) {
		nodes := f.plan("eu", 6)
		name := func(nodes group) {
			var ips []string
			each(nodes, func(n *fullsim.Node) { ips = append(ips, n.IP) })
			f.Net.SetName("fleet.example", ips...)
		}
		name(nodes)
		var agents []string
		each(nodes, func(n *fullsim.Node) {
			n.Config.Join = []string{"fleet.example"}
			n.Start()
			f.publish(n, n.Config.Name, "1.0.0")
			agents = append(agents, n.Config.Name+" 1.0.0 up")
		})
		f.settle()

		f.lose(nodes, true)
		for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(len(nodes)) {
			nodes[i].Move()
			name(nodes[i : i+1])
			nodes[i].Start()
			time.Sleep(100 * time.Millisecond)
		}
		name(nodes)
		f.Within(promptly, "there is one fleet", allOf(inContact(nodes), answer(nodes, agents...)))
	})
}

// A node is off for a week, in which an agent that it knew is withdrawn and the
// withdrawal forgotten.
func TestNodeThatMissedAWithdrawalBringsNothingBack(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 3)
		f.publish(eu[0], "kept", "1.0.0")
		f.publish(eu[0], "gone", "1.0.0")
		f.settle()
		eu[2].Crash()
		f.withdraw(eu[0], "gone")
		f.Within(time.Second, "the withdrawal spreads", lack(eu[:2], "gone"))
		f.pass(7 * oneDay)
		if records := eu[1].Store().RecordsOf(eu[0].ID()); len(records) != 2 {
			f.T.Fatalf("%d records are held, want only those of the node and its one agent", len(records))
		}

		eu[2].Start()
		f.Within(promptly, "it drops the agent", func() error {
			f.check(lack(eu[:2], "gone")())
			return answer(eu, "kept 1.0.0 up")()
		})
		f.throughout(promptly, "nothing comes back", answer(eu, "kept 1.0.0 up"))

		f.Cut(eu[2:], eu)
		eu[2].Stop()
		eu[2].Start()
		f.check(answer(eu[2:], "kept 1.0.0 stale")())
	})
}

// The two find each other long before either reaches the far region.
func TestNodesThatRestartTogetherAreNotReadyOnEachOthersWord(t *testing.T) {
	for name, stop := range map[string]func(*fullsim.Node){"stopped": (*fullsim.Node).Stop, "killed": (*fullsim.Node).Crash} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(f fleet) {
				eu := f.region("eu", 1)
				us := f.region("us", 2, eu[0])
				f.publish(eu[0], "east", "1.0.0")
				f.settle()

				each(us, stop)
				each(us, (*fullsim.Node).Start)
				for waiting := slices.Clone(us); len(waiting) > 0; time.Sleep(time.Millisecond) {
					waiting = slices.DeleteFunc(waiting, func(n *fullsim.Node) bool {
						ready := n.Ready() == nil
						if ready {
							f.check(answer(group{n}, "east 1.0.0 up")())
						}
						return ready
					})
				}
			})
		})
	}
}
