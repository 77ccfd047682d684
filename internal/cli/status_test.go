package cli

import (
	"strings"
	"testing"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestSourceWhoseCardTurnedBadIsNotCalledHealthy(t *testing.T) {
	sources := []*a2anodev1.Source{{Source: "desk.json", Healthy: true, Error: "it is not JSON"}}
	if got := sourceTable(sources).String(); !strings.Contains(got, "last good card") {
		t.Errorf("got %q", got)
	}
}
