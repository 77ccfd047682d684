package cli

import (
	"testing"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestEmptySearchMentionsOnlyAModelThatIsNotAtWork(t *testing.T) {
	for model, want := range map[*a2anodev1.Model]bool{
		nil:                            false,
		{State: "ready", Estimated: 3}: false,
		{State: "ready", Waiting: 3}:   true,
		{State: "downloading"}:         true,
		{State: "failed"}:              true,
	} {
		if got := describeIdleModel(model); got != "" != want {
			t.Errorf("%v: got %q", model, got)
		}
	}
}
