package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func served(t *testing.T, n *Node, path string) string {
	t.Helper()
	body, err := n.Get(t.Context(), path)
	check(t, err)
	return string(body)
}

// expectPhrases checks that text has each phrase, in order, and none that begins with "!".
func expectPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var holds bool
		if unwanted, isUnwanted := strings.CutPrefix(phrase, "!"); isUnwanted {
			holds = !strings.Contains(text, unwanted)
		} else {
			_, rest, holds = strings.Cut(rest, phrase)
		}
		if !holds {
			t.Errorf("%q does not hold of:\n%s", phrase, text)
			return
		}
	}
}

func TestAnAudienceAuditsAPrivateAgentAndAllOthersVerifyIt(t *testing.T) {
	t.Parallel()
	const agent, password = "hr/planner", "hunter2-Zq81xWv"
	f := newFleet(t, "acme")
	// The voter is in the audience.
	voter := startVoter(t, f, "voter")
	govern(t, f, voter, "ledger", "init")
	join := func(namespace string) *Node {
		return start(t, f, Spec{Name: namespace, Namespace: namespace, Join: []*Node{voter}})
	}
	publisher, former, outsider := join("hr"), join("legal"), join("shop")
	post := func(version, url string, parameters ...string) {
		_, err := publisher.Publish(t.Context(), fmt.Appendf(nil, `{"name":"Planner","version":%q,"url":%q}`, version, url), parameters...)
		check(t, err)
		awaitLedgerOutput(t, voter, agent+" "+version, "audit", agent)
	}
	publish(t, publisher, card("Handbook", "7.0.0"))
	_, err := publisher.Publish(t.Context(), card("Sibling", "8.0.0"), "visibleTo=voters")
	check(t, err)
	wide, narrow := []string{"visibleTo=voters", "visibleTo=legal"}, "visibleTo=voters"
	post("1.0.0", "https://one.example/a2a", wide...)
	post("1.1.0", "https://svc:"+password+"@two.example/a2a", append(wide, "allowSecrets=true")...)
	post("2.0.0", "https://three.example/a2a", narrow)
	printed(t, publisher, "withdraw", agent)
	awaitLedgerOutput(t, voter, "withdrew", "audit", agent)

	story := []string{
		"published", agent + " 1.0.0", "visible to hr, legal, voters\n", "changed", agent + " 1.1.0", "holds a secret", `~ $.version: "1.0.0" -> "1.1.0"`,
		"changed", agent + " 2.0.0", "visible to hr, voters; it was visible to hr, legal, voters", "withdrew", "!" + password, "!gap", "!cannot read",
	}
	expectPhrases(t, printed(t, publisher, "audit"), append(story, "!a private agent")...)
	// No record that is still held has the first audience's key, so a new member must ask for that.
	late := start(t, f, Spec{Name: "late", Namespace: "hr", Join: []*Node{voter}})
	awaitLedgerOutput(t, late, "1.0.0", "audit", agent)
	expectPhrases(t, printed(t, late, "audit", agent), append(story, "!sibling", "!handbook", "!founded")...)
	expectPhrases(t, printed(t, late, "audit", "hr/handbook"), "hr/handbook 7.0.0", "!planner", "!private")
	expectPhrases(t, served(t, late, "/v1/agents/"+agent+"/history"), `"withdrew"`, `"version":"2.0.0"`, `"wasVisibleTo"`, "REDACTED@two.example", "!"+password)
	expectPhrases(t, printed(t, late, "audit", agent, "--json"), `"version":"1.0.0"`, `"visibleTo"`, "!"+password)
	awaitLedgerOutput(t, former, "1.1.0", "audit", agent)
	awaitLedgerOutput(t, outsider, "withdrew", "audit")
	expectPhrases(t, printed(t, former, "audit", agent), "1.0.0", "1.1.0", "!2.0.0", "!withdrew")
	expectPhrases(t, printed(t, outsider, "audit", agent), "!hr")
	expectPhrases(t, printed(t, outsider, "audit"), "a private agent of hr, #", "visible to hr, legal, voters; this node cannot read it",
		"it was visible to", "withdrew", "!planner", "!1.0.0", "!example")

	ofMember, ofOutsider := exportLines(t, late), exportLines(t, outsider)
	if !slices.Equal(ofMember[1:], ofOutsider[1:]) {
		t.Errorf("a member's export differs from an outsider's:\n%s\n%s", ofMember, ofOutsider)
	}
	govern(t, f, outsider, "audit", "verify", saveExport(t, ofMember))
	govern(t, f, outsider, "audit", "verify")
	govern(t, f, late, "audit", "verify")

	check(t, voter.Stop())
	var files []byte
	check(t, filepath.WalkDir(filepath.Dir(ledgerFile(t, voter, "*.db")), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "cache.db" {
			var data []byte
			data, err = os.ReadFile(path)
			files = append(files, data...)
		}
		return err
	}))
	if !bytes.Contains(files, []byte("handbook")) || bytes.Contains(bytes.ToLower(files), []byte("planner")) {
		t.Error("the ledger's files lack the public name, or have the private one")
	}
}

func TestTheAuditFollowsAnAgentFromPublicToPrivate(t *testing.T) {
	t.Parallel()
	_, voter := loneLedger(t)
	_, err := voter.Publish(t.Context(), card("scorer", "2.0.0"), "visibleTo=legal")
	check(t, err)
	awaitLedgerOutput(t, voter, "2.0.0", "audit", "voters/scorer")
	expectPhrases(t, printed(t, voter, "audit", "voters/scorer"), "0.9.0", "1.0.0", "2.0.0", "visible to legal, voters; it was public", `~ $.version: "1.0.0" -> "2.0.0"`)
}
