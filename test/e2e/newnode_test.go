package e2e

import (
	"fmt"
	"testing"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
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
		// Events keep their order, so one of the reader's own shows that the pod has had no other.
		_, err = reader.Publish(t.Context(), card("marker", fmt.Sprint(n, ".0.0")))
		check(t, err)
		event, err = events.Recv()
		if check(t, err); event.GetAgent().GetId() != "support/marker" {
			t.Fatalf("while %s runs the watcher gets %v", name, event)
		}
		check(t, pod.Stop())
		// The end of its link may overtake its last records, which come through the seed.
		for event.GetKind() != a2anodev1.WatchEvent_KIND_DELETE {
			event, err = events.Recv()
			if check(t, err); event.GetAgent().GetId() != "payments/"+name {
				t.Fatalf("at the stop of %s the watcher gets %v", name, event)
			}
		}
		awaitPeersInContact(t, reader, 2)
	}
}
