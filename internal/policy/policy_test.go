package policy_test

import (
	"fmt"
	"log"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/audience"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/internal/policy"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const sample = `# Règles
block:
  - agent: payments/fraud-scorer
  - agent: support/café-对账
    digest: sha256:0101010101010101010101010101010101010101010101010101010101010101
reserve:
  - tag: no
    namespaces: &owners [payments, 007]
  - skill: 1.10
    namespaces: *owners
`

func ExampleRead() {
	rules, err := policy.Read(strings.NewReader("block:\n  - agent: payments/fraud-scorer\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rules.GetBlock()[0].GetAgent())

	_, err = policy.Read(strings.NewReader("block: []\nreserved: []\n"))
	fmt.Println(err)
	// Output:
	// payments/fraud-scorer
	// line 2: unknown key "reserved": a policy takes block, reserve
}

func TestAPolicyReadsTheSameHoweverItWasSaved(t *testing.T) {
	owners := []string{"payments", "007"}
	want := &peerv1.Rules{
		Block:   []*peerv1.Block{{Agent: "payments/fraud-scorer"}, {Agent: "support/café-对账", Digest: []byte(strings.Repeat("\x01", 32))}},
		Reserve: []*peerv1.Reserve{{Tag: "no", Namespaces: owners}, {Skill: "1.10", Namespaces: owners}},
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":            sample,
		"byte order mark":  "\ufeff" + sample,
		"UTF-16":           wide,
		"NFD":              strings.ReplaceAll(sample, "é", "e\u0301"),
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"trailing space":   strings.ReplaceAll(sample, "\n", "  \n"),
		"document markers": "---\n" + sample + "---\n",
	} {
		rules, err := policy.Read(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if want.Text = rules.GetText(); !proto.Equal(rules, want) || !strings.Contains(rules.GetText(), "# Règles") {
			t.Errorf("%s: got %v", name, rules)
		}
	}
}

func badPolicies() map[string]string {
	return map[string]string{
		"# Nothing.\n":                                          "it is empty",
		"- agent: a/b\n":                                        "line 1: a policy needs keys",
		"block: []\nblock: []\n":                                `line 2: the key "block" is repeated`,
		"block:\n- agent: a/b\n  agent: a/c\n":                  `line 3: the key "agent" is repeated`,
		"block:\n- agent: a/b\n  digets: x\n":                   `line 3: unknown key "digets"`,
		"block:\n- &a {agent: a/b}\n- <<: *a\n":                 `line 3: unknown key "<<"`,
		"block:\n  agent: a/b\n":                                "line 2: block needs a list",
		"block:\n- a/b\n":                                       "line 2: a block rule needs keys",
		"block:\n- agent: b\n":                                  `line 2: "b" does not name an agent`,
		"block:\n- agent: a/fraud-*\n":                          `line 2: "a/fraud-*" is a pattern`,
		"block:\n- agent: a/Fraud Scorer\n":                     `did you mean "a/fraud-scorer"`,
		"block:\n- agent: [a/b, a/c]\n":                         "line 2: agent takes one value",
		"block:\n- agent: a/b\n  digest:\n":                     "line 3: digest has no value",
		"block:\n- agent: a/b\n  digest: sha256:00\n":           `line 3: "sha256:00" is not a digest`,
		"block:\n- agent: a/b\n- digest: sha256:00\n":           "line 3: the rule names no agent",
		"block:\n- namespace: team-*\n":                         `line 2: "team-*" cannot be a namespace`,
		"block:\n- namespace: a\n  agent: a/b\n":                "line 2: a rule that blocks a namespace names no agent",
		"block:\n- namespace:\n":                                "line 2: a namespace has no value",
		"reserve:\n- {tag: a, skill: b}\n":                      "line 2: a reserve rule names a tag or a skill",
		"reserve:\n- tag: a\n":                                  "line 2: the rule names no namespaces",
		"reserve:\n- tag: !a b\n":                               "line 2: YAML reads",
		"reserve:\n- tag: a\n  namespaces: b, c\n":              "line 3: namespaces needs a list",
		"reserve:\n- tag: a\n  namespaces:\n  - b\n  - Pay\n":   "line 5: ",
		"block: []\n---\nreserve: []\n":                         "line 2: a second document",
		"block:\n- agent: a/b\n\t- agent: a/c\n":                "line 3: bad YAML",
		"block: a: b\n":                                         "line 1: bad YAML",
		"block:\n\n- *nothing\n\n":                              "line 3: bad YAML",
		"block:\n  - agent: a/b\n  - agent: a/c\n - agent: a/d": "line 4: bad YAML",
		"block: []\n# caf\xe9\n":                                "line 2: the text is not UTF-8",
	}
}

func TestASlipIsRefusedWithItsLine(t *testing.T) {
	for text, want := range badPolicies() {
		if _, err := policy.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error that says %q", text, err, want)
		}
	}
}

func TestAPolicyPastTheLimitIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"long":    "block: []\n#" + strings.Repeat("x", policy.MaxSize),
		"aliased": "reserve: [&r {tag: t, namespaces: [" + strings.Repeat("a,", 10000) + "]}" + strings.Repeat(",*r", 10000) + "]",
	} {
		if _, err := policy.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add("reserve: [&r {tag: t, namespaces: [a]}" + strings.Repeat(",*r", policy.MaxSize/3-20) + "]")
	for text := range badPolicies() {
		f.Add(text)
	}
	authority, err := ca.NewAuthority("acme", time.Now())
	if err != nil {
		f.Fatal(err)
	}
	placed := regexp.MustCompile(`^(line [1-9]\d*: |it is (empty|larger))`)
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := policy.Read(strings.NewReader(text))
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Fatalf("the error names no line: %v", err)
			}
			return
		}
		if _, err := record.SignAsRoot(authority, &peerv1.Record{Sequence: 1, Kind: &peerv1.Record_Rules{Rules: rules}}); err != nil {
			t.Fatalf("the rules make no record: %v", err)
		}
		if again, err := policy.Read(strings.NewReader(rules.GetText())); !proto.Equal(again, rules) {
			t.Fatalf("the policy's own text reads as %v (%v), want %v", again, err, rules)
		}
	})
}

func TestAHandleIsTakenWholeOrNotAtAll(t *testing.T) {
	handle := audience.NewKey("hr", audience.Bars{1}, time.Now()).HandleOf("hr/planner")
	rules, err := policy.Read(strings.NewReader("block:\n  - agent: " + handle + "\n"))
	if err != nil || rules.GetBlock()[0].GetAgent() != handle {
		t.Errorf("got %v, %v", rules, err)
	}
	if _, err := policy.Read(strings.NewReader("block:\n  - agent: " + handle[:60] + "\n")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("half a handle gives %v", err)
	}
}

func TestWhatPastingLeftIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\nblock: []\n```\n":   "line 1 is a Markdown fence",
		"block:\n\t- agent: a/b\n":    "line 2 is indented with a tab",
		"block:\n- agent:\u00a0a/b\n": "line 2 has a no-break",
	} {
		if _, err := policy.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
