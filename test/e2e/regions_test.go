package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The router drops every packet between two regions, and tells neither. Each
// side publishes, replaces and withdraws cards meanwhile.
func TestRegionsWorkThroughASilentCutAndAgreeAfterIt(t *testing.T) {
	t.Parallel()
	w := newInternet(t)
	eu := w.site("eu").run(2, nil)
	us := w.site("us").run(2, eu)
	sides, all := []*site{eu, us}, slices.Concat(eu.nodes, us.nodes)
	before := func(s *site, status string) []string {
		return append(agents(status, s.nodes...), s.region+"/gone 1.0.0 "+status, s.region+"/kept 1.0.0 "+status)
	}
	after := func(s *site) []string {
		return append(agents("up", s.nodes...), s.region+"/kept 2.0.0 up", s.region+"/new 1.0.0 up")
	}
	for _, s := range sides {
		printed(t, s.nodes[1], "publish", cardFile(t, list(card("gone", "1.0.0"), card("kept", "1.0.0"))))
	}
	awaitAll(t, all, before(eu, "up"), before(us, "up"))

	cut := time.Now()
	w.filter("drop")
	awaitAll(t, eu.nodes, before(eu, "up"), before(us, "stale"))
	awaitAll(t, us.nodes, before(us, "up"), before(eu, "stale"))
	within(t, 10*time.Second, cut, "each side was stale to the other")

	for _, s := range sides {
		printed(t, s.nodes[1], "publish", cardFile(t, list(card("kept", "2.0.0"), card("new", "1.0.0"))))
		printed(t, s.nodes[1], "withdraw", s.region+"/gone")
	}
	awaitAll(t, eu.nodes, after(eu), before(us, "stale"))
	awaitAll(t, us.nodes, after(us), before(eu, "stale"))
	// Until a dial has timed out, the return of the network would only complete it.
	awaitProblem(t, us.nodes[0], eu.ip)

	healed := time.Now()
	w.heal()
	awaitAll(t, all, after(eu), after(us))
	within(t, 10*time.Second, healed, "both sides had every change")
}

// The nodes at one end of a region's links die, with their connections reset or,
// as when a host loses power, with nothing said.
func TestARegionOutlivesTheNodesThatHoldItsLinks(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newInternet(t)
			eu := w.site("eu").run(4, nil)
			us := w.site("us").run(2, eu)
			awaitAll(t, slices.Concat(eu.nodes, us.nodes), agents("up", eu.nodes...), agents("up", us.nodes...))
			holders, others := eu.awaitLinkHolders(us)
			outlive(t, signal, holders, slices.Concat(others, us.nodes))
		})
	}
}

// Two regions were told only of a third, and have never had a link to each other.
func TestRegionsOutliveTheOneThatTheyJoinedThrough(t *testing.T) {
	t.Parallel()
	w := newInternet(t)
	hub, eu, us := w.site("hub").run(2, nil), w.site("eu"), w.site("us")
	w.filter(fmt.Sprintf("ip saddr != %s ip daddr != %[1]s drop", hub.ip))
	spokes := slices.Concat(eu.run(2, hub).nodes, us.run(2, hub).nodes)
	awaitAll(t, spokes, agents("up", hub.nodes...), agents("up", spokes...))

	for _, n := range hub.nodes {
		check(t, n.Signal(syscall.SIGSTOP)) // So that it relays nothing once the way is open.
	}
	w.heal()
	outlive(t, syscall.SIGKILL, hub.nodes, spokes)
}

// outlive signals the victims, and waits until news crosses from the first
// survivor to the last and back, and only the victims' agents are stale.
func outlive(t *testing.T, signal syscall.Signal, victims, survivors []*Node) {
	t.Helper()
	lost := time.Now()
	for _, n := range victims {
		check(t, n.Signal(signal))
	}
	var news []string
	for _, n := range []*Node{survivors[0], survivors[len(survivors)-1]} {
		printed(t, n, "publish", cardFile(t, card(n.Name+"-news", "1.0.0")))
		news = append(news, strings.Replace(agents("up", n)[0], " ", "-news ", 1))
	}
	awaitAll(t, survivors, agents("stale", victims...), agents("up", survivors...), news)
	within(t, 15*time.Second, lost, fmt.Sprintf("%d nodes lost; the other %d agreed", len(victims), len(survivors)))
}

// awaitLinkHolders waits until just two connections lead to another site, and
// asks the kernel whose they are.
func (s *site) awaitLinkHolders(other *site) (holders, others []*Node) {
	var sockets string
	eventually(s.t, func() error {
		sockets = inside(s.t, s.ns, "ss", "--no-header", "--tcp", "--numeric", "--processes", "state", "established", "dst", other.ip)
		if strings.Count(sockets, "pid=") != 2 {
			return fmt.Errorf("want two connections from %s to %s:\n%s", s.region, other.region, sockets)
		}
		return nil
	})
	for _, n := range s.nodes {
		if strings.Contains(sockets, fmt.Sprintf("pid=%d,", n.PID())) {
			holders = append(holders, n)
		} else {
			others = append(others, n)
		}
	}
	return holders, others
}
