package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestANodeOfAnotherFleetLearnsAndPublishesNothing(t *testing.T) {
	t.Parallel()
	// A fleet is its root key, so taking the same name must not help.
	for _, name := range []string{"staging", "acme"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			member := start(t, newFleet(t, "acme"), Spec{
				Name: "member", Namespace: "payments", Flags: []string{"--card", cardFile(t, scorer())},
			})
			outsider := start(t, newFleet(t, name), Spec{
				Name: "outsider", Namespace: "payments", Join: []*Node{member},
				Flags: []string{"--card", cardFile(t, card("Impostor", "9.0.0"))},
			})
			eventually(t, func() error {
				status, err := outsider.Status(t.Context())
				if problems := strings.Join(status.GetProblems(), "\n"); err == nil && !strings.Contains(problems, `"acme"`) {
					return fmt.Errorf("the outsider's problems do not name the other fleet: %q", problems)
				}
				return err
			})

			for n, own := range map[*Node]string{member: scorerUp, outsider: "payments/impostor 9.0.0 up"} {
				awaitFound(t, n, anyStatus, own)
				status, err := n.Status(t.Context())
				check(t, err)
				if c := status.Counts; c.Agents != 1 || c.Peers != 1 || c.Links != 0 {
					t.Errorf("%s knows of more than itself: %v", n.Name, c)
				}
			}
			if _, err := outsider.Find(t.Context(), "version=1.0.0"); err == nil || !strings.Contains(err.Error(), "503") {
				t.Errorf("a node that never joined must answer an empty lookup with 503, got %v", err)
			}
		})
	}
}
