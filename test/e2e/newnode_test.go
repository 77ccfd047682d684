package e2e

import (
	"fmt"
	"testing"
)

// Each pod joins the seed, which relays its card to the reader before the record of their link.
func TestWatcherNeverSeesANewNodesAgentAsStale(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	seed := start(t, f, Spec{Name: "seed", Namespace: "support"})
	reader := start(t, f, Spec{Name: "reader", Namespace: "support", Join: []*Node{seed}})
	awaitPeersInContact(t, reader, 2)
	awaitFound(t, reader, "")
	events := watchGRPC(t, reader)
	for n := range 12 {
		name := fmt.Sprint("pod-", n)
		pod := start(t, f, Spec{Name: name, Namespace: "payments", Join: []*Node{seed}, Flags: []string{"--card", cardFile(t, card(name, "1.0.0"))}})
		event, err := events.Recv()
		check(t, err)
		if agent := event.GetAgent(); agent.GetId() != "payments/"+name || agent.GetStatus() != "up" {
			t.Fatalf("at the start of %s the watcher gets %q as %q", name, agent.GetId(), agent.GetStatus())
		}
		awaitPeersInContact(t, reader, 3)
		check(t, pod.Stop())
		// The news that its node has gone may be a round trip ahead of its withdrawal.
		if event, err = events.Recv(); event.GetAgent().GetStatus() == "stale" {
			event, err = events.Recv()
		}
		if check(t, err); event.GetAgent().GetStatus() != "" {
			t.Fatalf("at the stop of %s the watcher gets it as %q", name, event.GetAgent().GetStatus())
		}
		awaitPeersInContact(t, reader, 2)
	}
}
