package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

func list(cards ...[]byte) []byte { return fmt.Appendf(nil, "[%s]", bytes.Join(cards, []byte(","))) }

// bulky is a card of exactly size bytes, most of which do not compress.
func bulky(name, version string, size int) []byte {
	head := append(bytes.TrimSuffix(card(name, version), []byte("}")), `,"description":"`...)
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It cannot fail.
	return append(base64.RawURLEncoding.AppendEncode(head, noise)[:size-2], `"}`...)
}

// Every address of the machine but loopback is IPv6, or is public.
func TestNodesJoinWithNoPrivateAddress(t *testing.T) {
	t.Parallel()
	for name, network := range map[string]struct{ prefix, options, address string }{
		"IPv6":   {"2001:db8::", "/64 dev eth0 nodad", "[2001:db8::1]:7420"},
		"public": {"203.0.113.", "/24 dev eth0", "203.0.113.1:7420"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			here, there, f := newNetns(t), newNetns(t), newFleet(t, "acme")
			check(t, here.IP("link add eth0 type veth peer name eth0 netns "+there.name))
			for i, ns := range []*Netns{here, there} {
				if err := ns.IP(fmt.Sprint("address add ", network.prefix, 1+i, network.options)); err != nil {
					t.Skipf("this test needs a kernel with such addresses: %v", err)
				}
				check(t, ns.IP("link set eth0 up", fmt.Sprint("route add default via ", network.prefix, 2-i)))
			}
			first := start(t, f, Spec{Name: "first", Namespace: "payments", Netns: here, Flags: []string{"--card", cardFile(t, scorer())}})
			second := start(t, f, Spec{Name: "second", Namespace: "support", Netns: there, Flags: []string{"--join", network.prefix + "1"}})
			awaitAll(t, []*Node{second}, []string{scorerUp})
			if got := statusByCommand(t, first).Address; got != network.address {
				t.Errorf("it advertises %s, want %s", got, network.address)
			}
		})
	}
}

// The machine has loopback and nothing else.
func TestNodesJoinWithOnlyLoopback(t *testing.T) {
	t.Parallel()
	ns, f := newNetns(t), newFleet(t, "acme")
	start(t, f, Spec{Name: "first", Namespace: "payments", Netns: ns, Flags: []string{"--card", cardFile(t, scorer())}})
	second := start(t, f, Spec{Name: "second", Namespace: "support", Netns: ns, Flags: []string{"--listen", ":7421", "--join", "127.0.0.1"}})
	awaitAll(t, []*Node{second}, []string{scorerUp})
}

// The router hides a site behind its own address, and lets no connection in.
func TestANodeBehindNATWorksOverTheLinksThatItOpens(t *testing.T) {
	t.Parallel()
	w := newInternet(t)
	core, edge := w.site("core"), w.site("edge")
	inside(t, w.router, "nft", "add table ip nat; add chain ip nat hide { type nat hook postrouting priority 100; }; add rule ip nat hide iifname "+edge.cable+" masquerade")
	w.filter("oifname " + edge.cable + " ct state new drop")
	all := slices.Concat(core.run(2, nil).nodes, edge.run(1, core).nodes)
	awaitAll(t, all, agents("up", all...))
	awaitProblem(t, edge.nodes[0], "no peer can dial", edge.ip+":7420")

	for _, n := range []*Node{core.nodes[1], edge.nodes[0]} {
		printed(t, n, "publish", cardFile(t, card("news", "1.0.0")))
	}
	awaitAll(t, all, agents("up", all...), []string{"core/news 1.0.0 up", "edge/news 1.0.0 up"})
}

// The path carries only TCP, in packets of at most 1,280 bytes.
func TestTheLargestCardsCrossANarrowPathWithNoUDP(t *testing.T) {
	t.Parallel()
	w := newInternet(t)
	eu, us := w.site("eu"), w.site("us")
	w.filter("meta l4proto != tcp drop")
	for _, s := range []*site{eu, us} {
		check(t, w.router.IP("link set "+s.cable+" mtu 1280"))
		check(t, s.ns.IP("link set eth0 mtu 1280"))
	}
	all := slices.Concat(eu.run(1, nil).nodes, us.run(1, eu).nodes)
	awaitAll(t, all, agents("up", all...))

	largest := bulky("largest", "1.0.0", agentcard.MaxSize)
	for _, n := range all {
		printed(t, n, "publish", cardFile(t, largest))
	}
	awaitAll(t, all, agents("up", all...), []string{"eu/largest 1.0.0 up", "us/largest 1.0.0 up"})
}
