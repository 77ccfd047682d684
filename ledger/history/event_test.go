package history_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/a2a-node/a2a-node/ledger/history"
)

func TestEventsSayWhatChangedAndWhatIsMissing(t *testing.T) {
	b := newTestLedger()
	b.publish(nodeA, 1, "1")
	b.publish(nodeA, 4, "4")
	b.publish(nodeB, 1, "5")
	b.publish(nodeA, 4, "4")
	b.withdraw(nodeA, 5)
	b.publish(nodeA, 6, "6")
	b.enact(1, voter2)
	b.enact(2, voter2)
	want := []string{
		"root founded []",
		"pay/test published, 0 missing: []",
		`pay/test changed, 2 missing: [{$.version "1" "4"}]`,
		`pay/test published, 0 missing: [{$.version "4" "5"}]`,
		"pay/test published, 0 missing: []",
		"pay/test withdrew, 1 missing: []",
		`pay/test published, 0 missing: [{$.version "4" "6"}]`,
		"root removed [" + voter2 + "]",
		"root recovered []",
	}
	var got []string
	narrator := history.NewNarrator(b.authority.Fleet())
	for _, entry := range b.entries {
		if e := must(narrator.Narrate(history.Check(b.authority.Fleet(), entry))); e.Instance != nil {
			got = append(got, fmt.Sprintf("%s %s, %d missing: %s", e.Credential, e.Action, e.Instance.MissingRevisions, e.Instance.Changes))
		} else {
			got = append(got, fmt.Sprintf("%s %s %s", e.Credential, e.Action, e.Charter.Removed))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
