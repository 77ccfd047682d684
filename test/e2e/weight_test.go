package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestWeightComesFromTheNodeTheSourceOrThePublishAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	first, middle, _ := chain(t, "--weight", "7", "--card", cardFile(t, card("Node", "1")), "--card", cardFile(t, card("Source", "1"))+";weight=0")
	awaitFound(t, middle, "", "payments/node 1 up", "payments/source 1 up")
	_, err := first.Run(t.Context(), "publish", cardFile(t, card("Posted", "1")), "--weight", "250")
	check(t, err)
	check(t, first.Stop())
	awaitFound(t, middle, "")
	check(t, first.Start(t.Context(), "--join", middle.Peer))
	for name, weight := range map[string]int{"node": 7, "source": 0, "posted": 250} {
		eventually(t, func() error {
			body, err := middle.Get(t.Context(), "/v1/agents/payments/"+name)
			if err == nil && !strings.Contains(string(body), fmt.Sprintf(`"weight":%d,`, weight)) {
				return fmt.Errorf("want weight %d in %s", weight, body)
			}
			return err
		})
	}
	for _, bad := range []string{"-1", "10001", "5%", "0.5"} {
		if _, err := first.Run(t.Context(), "publish", cardFile(t, card("Posted", "1")), "--weight="+bad); err == nil || !strings.Contains(err.Error(), "from 0 to 10000") {
			t.Errorf("the weight %s gives %v", bad, err)
		}
	}
}

func TestPreferredRegionComesBeforeOneThatIsAsNear(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	caller := start(t, f, Spec{Name: "caller", Namespace: "support", Flags: []string{"--region", "eu", "--prefer-region", "ap"}})
	for i, region := range []string{"us", "ap"} {
		version := fmt.Sprint(2 - i)
		publish(t, start(t, f, Spec{Name: region, Namespace: "payments", Join: []*Node{caller}, Flags: []string{"--region", region}}), card("X", version))
		awaitFound(t, caller, "region="+region, "payments/x "+version+" up")
	}
	for key := range 20 {
		agents, err := caller.FindCLI(t.Context(), "--affinity", fmt.Sprint(key))
		check(t, are(agents, err, "payments/x 1 up"))
	}
}
