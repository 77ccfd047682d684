// Package examples runs the scripts in this folder against a node and an agent.
package examples

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/node/nodetest"
	"github.com/a2a-node/a2a-node/internal/source"
)

func TestEachScriptFindsAnAgentAndGetsItsAnswer(t *testing.T) {
	scorer := httptest.NewUnstartedServer(nil)
	// The endpoint has what curl would take for a range of URLs.
	const prefix = "/[1-3]"
	agent := shop.Scorer("eu-1").Handler("http://" + scorer.Listener.Addr().String() + prefix)
	scorer.Config.Handler = http.StripPrefix(prefix, agent)
	scorer.Start()
	t.Cleanup(scorer.Close)
	n := nodetest.NewFleet(t).Start("payments", func(c *node.Config) { c.Sources = []source.Spec{{Location: scorer.URL + prefix}} })

	for script, programs := range map[string][]string{"ask.sh": {"sh", "curl", "jq"}, "ask.py": {"python3"}, "ask.mjs": {"node"}} {
		t.Run(script, func(t *testing.T) {
			if text, err := os.ReadFile(script); err != nil || strings.Count(string(text), "\n") >= 40 {
				t.Errorf("it is not a file of under 40 lines (%v)", err)
			}
			for _, program := range programs {
				if _, err := exec.LookPath(program); err != nil {
					t.Skipf("install %s to run this example", program)
				}
			}
			expect := func(succeeds bool, want string, args ...string) {
				t.Helper()
				cmd := exec.CommandContext(t.Context(), programs[0], append([]string{script}, args...)...)
				cmd.Env = append(os.Environ(), "A2A_NODE_API="+n.API, "no_proxy=127.0.0.1")
				if out, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), want) {
					t.Errorf("with %q it ends with %v, and %q should be in:\n%s", args, err, want, out)
				}
			}
			expect(true, "high risk, says eu-1", "payments", "scoring & refunds", "900")
			expect(true, `is not a whole number`, "payments", "fraud", `"lots" \ $HOME`)
			expect(false, "no agent of payments matches", "payments", "weather", "900")
			expect(false, "no agent of support matches", "support", "fraud", "900")
			expect(false, "has no word to search for", "payments", "the", "900")
			expect(false, "usage")
		})
	}
}
