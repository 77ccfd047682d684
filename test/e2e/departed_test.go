package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestWeakMatchDoesNotTakeThePlaceOfAnAgentThatHasLeft(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*testing.T, *Node){
		"by a clean stop": func(t *testing.T, n *Node) { check(t, n.Stop()) },
		"by a withdrawal": func(t *testing.T, n *Node) {
			_, err := n.Run(t.Context(), "withdraw", "payments/refund-scorer")
			check(t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, "acme")
			caller := start(t, f, Spec{Name: "caller", Namespace: "payments"})
			scorer := start(t, f, Spec{Name: "scorer", Namespace: "payments", Join: []*Node{caller}})
			publish(t, caller, cardWith("Payout", "1.0.0", paysOut))
			publish(t, scorer, cardWith("Refund Scorer", "1.0.0", scoresRefunds))
			awaitFound(t, caller, "tag=refund", "payments/refund-scorer 1.0.0 up")
			refuses := func() {
				t.Helper()
				awaitFound(t, caller, "q=score+a+refund", "payments/payout 1.0.0 up")
				got, err := connectTo(t, caller, &a2anodev1.Query{})
				if !errors.Is(err, client.ErrNoAgent) || !strings.Contains(err.Error(), "payments/refund-scorer, which has left") {
					t.Fatalf("Connect picks %q (%v)", got, err)
				}
			}
			leave(t, scorer)
			refuses()
			check(t, caller.Stop())
			check(t, caller.Start(t.Context()))
			refuses()

			publish(t, caller, cardWith("Fraud Checker", "1.0.0", scoresRefunds))
			if got, err := connectTo(t, caller, &a2anodev1.Query{}); got != "payments/fraud-checker 1.0.0 up" {
				t.Fatalf("after a rename, Connect picks %q (%v)", got, err)
			}
		})
	}
}
