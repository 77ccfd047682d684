package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/record"
)

func TestExportsCoverOnlyWhatTheyName(t *testing.T) {
	exports, err := record.ParseExports([]string{" support/* ", "pay/Fraud Scorer", "support/*"})
	if err != nil || !slices.Equal(exports, record.Exports{"pay/fraud-scorer", "support/*"}) {
		t.Fatalf("got %q, %v", exports, err)
	}
	for agent, want := range map[string]bool{
		"pay/fraud-scorer": true, "support/desk": true,
		"pay/fraud": false, "pay/fraud-scorer-2": false, "support-2/desk": false, "support.globex/desk": false,
	} {
		if got := exports.Covers(agent); got != want {
			t.Errorf("%s: got %t", agent, got)
		}
	}
	if !exports.From("pay") || exports.From("pa") || exports.From("zeta") {
		t.Error("it exports from pay and support alone")
	}
	for _, bad := range []string{"", "*", "*/*", "pay", "pay/", "pay/fraud-*", "Pay/x", "pay.globex/*", "pay.globex/x", "pay/x@^2"} {
		if got, err := record.ParseExports([]string{bad}); err == nil {
			t.Errorf("%q was read as %q", bad, got)
		}
	}
}

func FuzzParseExports(f *testing.F) {
	f.Add("pay/Fraud Scorer")
	f.Add("support/*")
	f.Fuzz(func(t *testing.T, written string) {
		exports, err := record.ParseExports([]string{written})
		if err != nil {
			return
		}
		if again, err := record.ParseExports(exports); err != nil || !slices.Equal(again, exports) {
			t.Fatalf("%q is read again as %q, %v", exports, again, err)
		}
		if agent := strings.Replace(exports[0], "*", "x", 1); !exports.Covers(agent) || exports.Covers(record.ImportedID(agent, "globex")) {
			t.Fatalf("%q must cover %s, and no import", exports, agent)
		}
	})
}
