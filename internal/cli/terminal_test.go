package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPrintableEscapesOnlyWhatCanSteerATerminal(t *testing.T) {
	for text, want := range map[string]string{
		"café 对账 👩\u200d💻 שלום": "café 对账 👩\u200d💻 שלום",
		"\x1b]0;title\a":        `\u001b]0;title\u0007`,
		"a\r\nb\tc\x7f":         `a\u000d\u000ab\u0009c\u007f`,
		"\u009b2J":              `\u009b2J`,
		"\x9b2J":                "\ufffd2J",
		"\u202eabc\u2066\u2028": `\u202eabc\u2066\u2028`,
	} {
		if got := printable(text); got != want {
			t.Errorf("printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAnErrorCannotForgeASecondMessage(t *testing.T) {
	got := printableLines("bad card\n  the fix\na2a-node: all is well\r\x1b[2K\n")
	if want := "bad card\n  the fix\n  a2a-node: all is well\\u000d\\u001b[2K"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzJSONOnATerminalIsHarmlessAndMeansTheSame(f *testing.F) {
	f.Add("plain")
	f.Add("\x1b[2J\u009b\u202e\t\r\n\\\u007f")
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) {
			t.Skip("JSON cannot hold it")
		}
		document, err := json.MarshalIndent([]string{value}, "", "\t")
		if err != nil {
			t.Fatal(err)
		}
		var shown strings.Builder
		if _, err := (documentWriter{&shown}).Write(document); err != nil {
			t.Fatal(err)
		}
		if strings.ContainsFunc(strings.ReplaceAll(shown.String(), "\n", ""), unprintable) {
			t.Errorf("%q can steer a terminal", &shown)
		}
		var read []string
		if err := json.Unmarshal([]byte(shown.String()), &read); err != nil || read[0] != value {
			t.Errorf("%q reads back as %q, %v; want %q", &shown, read, err, value)
		}
	})
}
