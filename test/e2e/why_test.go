package e2e

import (
	"testing"

	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
)

func TestWhyNamesACardThatIsOnlyOnAnotherMachinesLoopback(t *testing.T) {
	t.Parallel()
	path := corpus.Path(t, "cards", "small", "localhost.json")
	here, there := twoMachines(t)
	f := newFleet(t, "acme")
	start(t, f, Spec{Name: "publisher", Namespace: "payments", Netns: here, Flags: []string{"--card", path + ";name=local"}})
	far := start(t, f, Spec{Name: "far", Namespace: "support", Netns: there, Flags: []string{"--join", hereIP}})
	eventually(t, func() error {
		out, err := far.Run(t.Context(), "why", "payments/local")
		if err != nil {
			return err
		}
		return mentions(string(out), "hidden: ", "another machine's loopback", "--public-url")
	})
}
