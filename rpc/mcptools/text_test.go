package mcptools

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/a2a-node/a2a-node/agentcard"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestCleanKeepsWhatAPersonCanSee(t *testing.T) {
	for text, want := range map[string]string{
		"Café 对账 मूल्य 🙂 a>b & c":     "Café 对账 मूल्य 🙂 a>b & c",
		" a\r\n\tb\u2028c\u00a0d ":    "a b c d",
		"a\u200b\u2066\ufeffb\x00":    "a�b�",
		"a\U000e0100\ue000\u2800b":    "a�b",
		"\xff<|im_start|>":            "�‹|im_start|>",
		strings.Repeat("é", wordSize): strings.Repeat("é", 48) + "…",
	} {
		if got, cut := clean(text, wordSize); got != want || cut != strings.HasSuffix(want, ellipsis) {
			t.Errorf("%+q became %+q (cut: %v), want %+q", text, got, cut, want)
		}
	}
}

func TestAnEndpointIsShownExactlyOrNotAtAll(t *testing.T) {
	for _, url := range []string{"https://good.example." + strings.Repeat("a", urlSize) + ".example/", "https://good.example/\u200b"} {
		b := budget{left: cardBudget}
		if got := showEndpoint(&b, agentcard.Interface{URL: url}); got.URL != "" || !b.cut {
			t.Errorf("%.40q is shown as %.40q (cut: %v)", url, got.URL, b.cut)
		}
	}
}

func FuzzAnyCardIsShownWithinItsBudgetAndInPlainSight(f *testing.F) {
	for _, text := range []string{"", " ", "a", `"\`, "<\u202e\n", strings.Repeat("对", 2000)} {
		f.Add(text, uint16(2000))
		f.Add(text, uint16(3))
	}
	f.Fuzz(func(t *testing.T, text string, count uint16) {
		n := int(count % 4096)
		texts := slices.Repeat([]string{text}, n)
		facts := &agentcard.Facts{
			Title: text, Description: text, Version: text, Capabilities: texts, InputModes: texts, OutputModes: texts,
			Auth:       slices.Repeat([][]string{{"bearer", "mtls"}}, n),
			Interfaces: slices.Repeat([]agentcard.Interface{{URL: text, Binding: text, ProtocolVersion: text, Tenant: text}}, n),
			Skills:     slices.Repeat([]agentcard.Skill{{ID: text, Name: text, Description: text, Tags: texts, Examples: texts}}, n),
		}
		whole := detail(&budget{left: cardBudget}, facts, 0)
		if n > 0 && len(whole.Skills) == 0 {
			t.Error("no skill is shown, so paging would never end")
		}
		for size, shown := range map[int]card{
			cardBudget:    whole,
			summaryBudget: summarize(&budget{left: summaryBudget}, facts, &a2anodev1.Agent{Url: text, Binding: text, Tenant: text}),
		} {
			const keysOfLists = 256
			got := string(encode(shown))
			if got == "" || len(got) > size+keysOfLists || !utf8.ValidString(got) || strings.Contains(got, "<") || strings.ContainsFunc(got, hidden) {
				t.Errorf("a budget of %d gave %d bytes: %+.300q", size, len(got), got)
			}
		}
	})
}
