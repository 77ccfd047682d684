package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// inside runs a command in a namespace, and returns what it printed.
func inside(t *testing.T, ns *Netns, command ...string) string {
	t.Helper()
	line := slices.Concat(ns.prefix(), command)
	text, err := output(exec.CommandContext(t.Context(), line[0], line[1:]...))
	check(t, err)
	return string(text)
}

// An internet is a router in a namespace of its own, and one fleet on the sites around it.
type internet struct {
	t      *testing.T
	router *Netns
	fleet  *Fleet
	sites  int
}

func newInternet(t *testing.T) *internet {
	t.Helper()
	if testing.Short() {
		t.Skip("this test waits for real timeouts")
	}
	for _, tool := range []string{"nft", "ss", "sysctl"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("this test needs %s: %v", tool, err)
		}
	}
	w := &internet{t: t, router: newNetns(t), fleet: newFleet(t, "acme")}
	inside(t, w.router, "sysctl", "-w", "net.ipv4.ip_forward=1")
	return w
}

// filter adds a rule for the packets that the router forwards.
func (w *internet) filter(rule string) {
	inside(w.t, w.router, "nft", "add table ip faults; add chain ip faults between { type filter hook forward priority 0; }; add rule ip faults between "+rule)
}

func (w *internet) heal() { inside(w.t, w.router, "nft", "delete table ip faults") }

// A site is one machine behind the router, whose nodes make up a region.
type site struct {
	*internet
	region string
	ns     *Netns
	// ip is the machine's address, and cable the router's interface to it.
	ip, cable string
	nodes     []*Node
}

func (w *internet) site(region string) *site {
	w.sites++
	subnet := fmt.Sprintf("10.74.%d.", w.sites)
	s := &site{internet: w, region: region, ns: newNetns(w.t), ip: subnet + "2", cable: "to-" + region}
	check(w.t, w.router.IP(
		"link add "+s.cable+" type veth peer name eth0 netns "+s.ns.name,
		"address add "+subnet+"1/24 dev "+s.cable,
		"link set "+s.cable+" up"))
	check(w.t, s.ns.bringUp(s.ip, subnet+"1"))
	return s
}

// run starts nodes, each with an agent of its own name. The first joins through
// the site via, unless that is nil, and the others through the first.
func (s *site) run(count int, via *site) *site {
	for i := range count {
		name := fmt.Sprint(s.region, i)
		flags := []string{"--region", s.region, "--listen", fmt.Sprint(":", 7420+i), "--card", cardFile(s.t, card(name, "1.0.0"))}
		if i > 0 {
			flags = append(flags, "--join", s.ip)
		} else if via != nil {
			flags = append(flags, "--join", via.ip)
		}
		s.nodes = append(s.nodes, start(s.t, s.fleet, Spec{Name: name, Namespace: s.region, Netns: s.ns, Flags: flags}))
	}
	return s
}

// agents are those that [site.run] gave the nodes, in the form that [are] takes.
func agents(status string, nodes ...*Node) (want []string) {
	for _, n := range nodes {
		want = append(want, fmt.Sprintf("%s/%s 1.0.0 %s", strings.TrimRight(n.Name, "0123456789"), n.Name, status))
	}
	return want
}

// awaitAll waits until each of the nodes finds want and nothing else.
func awaitAll(t *testing.T, nodes []*Node, want ...[]string) {
	t.Helper()
	sorted := slices.Sorted(slices.Values(slices.Concat(want...)))
	for _, n := range nodes {
		eventually(t, func() error {
			found, err := n.FindCLI(t.Context())
			slices.SortFunc(found, func(a, b Agent) int { return strings.Compare(a.ID, b.ID) })
			if err := are(found, err, sorted...); err != nil {
				return fmt.Errorf("%s: %w", n.Name, err)
			}
			return nil
		})
	}
}

// within logs how long something took, and fails if that is over its promise.
func within(t *testing.T, limit time.Duration, since time.Time, what string) {
	t.Helper()
	took := time.Since(since).Round(10 * time.Millisecond)
	t.Logf("%s after %s", what, took)
	if took > limit {
		t.Errorf("that is over the %s promised", limit)
	}
}

func awaitProblem(t *testing.T, n *Node, words ...string) {
	t.Helper()
	eventually(t, func() error {
		return mentions(strings.Join(statusByCommand(t, n).Problems, "\n"), words...)
	})
}

func mentions(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("%q does not mention %q", text, word)
		}
	}
	return nil
}
