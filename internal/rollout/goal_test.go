package rollout

import (
	"errors"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/fault"
)

// A goal is parsed again by each node that it travels to.
func FuzzParseGoal(f *testing.F) {
	f.Add("payments/Fraud Scorer", "sha256:"+strings.Repeat("0a", 32), ">=2.0.0 <3")
	f.Add("payments/对账", "", "")
	f.Add("payments", "sha256:", "latest")
	f.Fuzz(func(t *testing.T, agent, digest, version string) {
		goal, err := ParseGoal(agent, digest, version)
		if err != nil {
			if !errors.Is(err, fault.ErrInvalid) {
				t.Errorf("%v is not classed as invalid", err)
			}
			return
		}
		again, err := ParseGoal(goal.Agent, goal.Digest, goal.Version)
		if err != nil || again.Agent != goal.Agent || again.Digest != goal.Digest || (goal.filter.Range == nil) != (version == "") {
			t.Errorf("%+v is read again as %+v, %v", goal, again, err)
		}
	})
}
