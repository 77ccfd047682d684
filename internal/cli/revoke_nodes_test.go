package cli

import (
	"strings"
	"testing"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestQuorumWarningCountsOnlyTheVotersLeftInContact(t *testing.T) {
	voters := []*a2anodev1.Voter{{Id: "a", InContact: true}, {Id: "b", InContact: true}, {Id: "away"}}
	for id, want := range map[string]struct{ warns, noQuorum bool }{"member": {}, "away": {true, false}, "a": {true, true}} {
		got := quorumWarning([]string{id}, voters)
		if (got != "") != want.warns || strings.Contains(got, "no quorum") != want.noQuorum {
			t.Errorf("revoking %s: got %q, want %+v", id, got, want)
		}
	}
}
