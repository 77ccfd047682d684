package e2e

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
)

func exportLines(t *testing.T, n *Node, args ...string) []string {
	t.Helper()
	out, err := n.Run(t.Context(), append([]string{"audit", "--json"}, args...)...)
	check(t, err)
	return slices.Collect(strings.Lines(string(out)))
}

func saveExport(t *testing.T, lines []string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "history.jsonl")
	check(t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600))
	return path
}

func TestAnExportHoldsEveryEntrySoFarAndEndsAtASignedHead(t *testing.T) {
	t.Parallel()
	f, voter := loneLedger(t)
	early := exportLines(t, voter)
	publish(t, voter, card("scorer", "1.1.0"))
	awaitLedgerOutput(t, voter, "1.1.0", "audit")
	late := exportLines(t, voter)

	var report struct{ Entries, Covered int }
	check(t, json.Unmarshal([]byte(govern(t, f, voter, "audit", "verify", saveExport(t, late), "--json")), &report))
	if report.Entries != 4 || report.Covered != 4 {
		t.Errorf("the report is %+v, want 4 entries, all signed for", report)
	}
	underOlderHead := saveExport(t, slices.Concat(early[:1], late[1:]))
	failsSaying(t, tryToGovern(t, f, voter, "audit", "verify", underOlderHead), "no voter has signed for entries 4 to 4")

	govern(t, f, voter, "audit", "verify", saveExport(t, early))
	govern(t, f, voter, "audit", "verify", saveExport(t, late), "--current")
	failsSaying(t, tryToGovern(t, f, voter, "audit", "verify", saveExport(t, early), "--current"), "cut short")
}

func inflated(blob []byte) []byte {
	text, _ := io.ReadAll(flate.NewReader(bytes.NewReader(blob)))
	return text
}

// withBodies adds to JSON Lines the cards that they carry deflated.
func withBodies(t *testing.T, lines string) string {
	t.Helper()
	all := lines
	for line := range strings.Lines(lines) {
		var entry struct {
			Body, MaskedCard []byte
			Proof            struct{ Body []byte }
		}
		check(t, json.Unmarshal([]byte(line), &entry))
		all += string(slices.Concat(inflated(entry.Body), entry.MaskedCard, inflated(entry.Proof.Body)))
	}
	return all
}

func TestNoFormOfTheHistoryShowsAStoredSecretAndItStillVerifies(t *testing.T) {
	t.Parallel()
	const password, token = "hunter2-Zq81xWv", "tk9Q2mX7pL4vB8nR5sD1"
	f := newFleet(t, "acme")
	voter := startVoter(t, f, "voter")
	govern(t, f, voter, "ledger", "init")
	careless := start(t, f, Spec{Name: "careless", Namespace: "payments", Join: []*Node{voter}})
	for i, url := range []string{
		"https://fraud.example/a2a", "https://svc:" + password + "@fraud.example/a2a", "https://fraud.example/a2a?token=" + token, "https://clean.example/a2a",
	} {
		version := fmt.Sprintf("1.%d.0", i)
		path := cardFile(t, fmt.Appendf(nil, `{"name":"scorer","version":%q,"url":%q}`, version, url))
		if _, refusal := careless.Run(t.Context(), "publish", path); refusal != nil {
			_, err := careless.Run(t.Context(), "publish", path, "--allow-secrets")
			check(t, err)
		}
		awaitLedgerOutput(t, voter, "scorer "+version, "audit")
	}

	text := func(out []byte, err error) string {
		check(t, err)
		return string(out)
	}
	export := exportLines(t, voter)
	forms := map[string]string{
		"audit":          text(voter.Run(t.Context(), "audit")),
		"audit AGENT":    text(voter.Run(t.Context(), "audit", "payments/scorer")),
		"export":         withBodies(t, strings.Join(export, "")),
		"agent's export": withBodies(t, strings.Join(exportLines(t, voter, "payments/scorer"), "")),
		"HTTP entries":   withBodies(t, text(voter.Get(t.Context(), "/v1/history"))),
		"HTTP events":    text(voter.Get(t.Context(), "/v1/agents/payments/scorer/history")),
	}
	c, err := voter.Client()
	check(t, err)
	defer c.Close()
	for entry, err := range c.History(t.Context(), "") {
		check(t, err)
		forms["gRPC"] += prototext.Format(entry) + string(inflated(entry.GetBody()))
	}
	for name, shown := range forms {
		if strings.Contains(shown, password) || strings.Contains(shown, token) || !strings.Contains(shown, "clean.example") {
			t.Errorf("%s shows a secret, or not the card that has none:\n%.2000q", name, shown)
		}
	}
	if listed := forms["audit"]; !strings.Contains(listed, "REDACTED@fraud.example") {
		t.Errorf("the masked endpoint is not listed:\n%s", listed)
	}
	for _, args := range [][]string{{"audit", "verify"}, {"audit", "verify", saveExport(t, export)}} {
		if report := govern(t, f, voter, args...); !strings.Contains(report, "the cards of 2 entries") {
			t.Errorf("%q reports:\n%s", args, report)
		}
	}
}
