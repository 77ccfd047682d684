package cli

import (
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/ledger/history"
)

func TestAuditPrintsEachEventWithItsOwnDetailsAcrossPages(t *testing.T) {
	var out strings.Builder
	p := newAuditPrinter(&out)
	const events = 2*auditPageSize + 1
	for index := range uint64(events) {
		instance := &history.Instance{Agent: "pay/scorer", Node: "eu\n1", Version: "\x1b[2J", MissingRevisions: index + 1}
		if err := p.add(&history.Event{Index: index + 1, Action: history.Changed, Instance: instance}); err != nil {
			t.Fatal(err)
		}
	}
	if out.Len() == 0 {
		t.Error("nothing is printed until the history ends")
	}
	if err := p.flush(); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != 1+2*events || strings.Contains(out.String(), "\x1b") {
		t.Fatalf("got %d lines:\n%q", len(lines), lines)
	}
	for i := 1; i < len(lines); i += 2 {
		if index := strings.Fields(lines[i])[0]; !strings.Contains(lines[i+1], "gap: "+index+" of") {
			t.Errorf("%q is followed by %q", lines[i], lines[i+1])
		}
	}
}
