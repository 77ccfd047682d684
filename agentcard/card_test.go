package agentcard_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/a2a-node/a2a-node/agentcard"
)

const plain = `{
  "name": "Café Scorer",
  "url": "https://a.example/a2a",
  "x-limit": 100
}`

func read(t testing.TB, card string) *agentcard.Card {
	t.Helper()
	c, err := agentcard.Read([]byte(card))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func utf16(t *testing.T, text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, bom).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func nested(depth int) string {
	return `{"name":"a","url":"https://a.example","x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func TestHowACardIsSavedChangesNeitherNameNorDigest(t *testing.T) {
	want := read(t, plain)
	for name, text := range map[string]string{
		"UTF-8 with BOM": "\ufeff" + plain,
		"UTF-16LE":       utf16(t, plain, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       utf16(t, plain, unicode.BigEndian, unicode.UseBOM),
		"CRLF":           strings.ReplaceAll(plain, "\n", "\r\n") + "\r\n",
		"reordered":      `{"x-limit":1e2,"url":"https:\/\/a.example\/a2a","n\u0061me":"Caf\u00e9 Scorer"}`,
		"signed":         `{"signatures":[{"protected":"e30","signature":"AA"}],` + plain[1:],
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, text)
			if got.Name() != "café-scorer" || got.Digest() != want.Digest() || string(got.Original()) != text {
				t.Errorf("got %s %s, want %s %s and the same bytes back", got.Name(), got.Digest(), want.Name(), want.Digest())
			}
			name, digest, err := agentcard.Identify([]byte(text))
			if name != got.Name() || digest != got.Digest() || err != nil {
				t.Errorf("Identify = %s, %s, %v; it disagrees with Read", name, digest, err)
			}
		})
	}
	if read(t, strings.Replace(plain, "100", "101", 1)).Digest() == want.Digest() {
		t.Error("a change to an unknown field left the digest as it was")
	}
}

func TestBadCardsAreRefusedWithLineCauseAndFix(t *testing.T) {
	for _, tc := range []struct{ text, line, cause, fix string }{
		{" \n", "", "empty", "JSON object"},
		{"{\n\"name\": \"a\",\n}", "line 2", "trailing comma", "remove"},
		{"{\"name\": \"a\",\r\n\"x\": [1,\r\n]}", "line 2", "trailing comma", "remove"},
		{"{\"name\": \"a\",\n\n\"name\": \"b\"}", "line 3", `duplicate key "name"`, "remove one"},
		{"{\"name\": \"a\",\n\"x\": {\"k\": 1, \"\\u006b\": 2}}", "line 2", `duplicate key "k"`, "remove one"},
		{"{\"name\": \"a\",\n\"Name\": \"b\"}", "line", `"Name" and "name"`, "remove one"},
		{"{\"name\": \"a\", \"skills\": [{}, {\n\"inputModes\": [],\n\"input_modes\": [\"text\"]}]}", "line 3", `"inputModes" and "input_modes"`, "remove one"},
		{"{\"name\": \"a\", \"skills\": [],\n\"ſ\\u212aills\": [\"x\"]}", "line 2", "two values", "remove one"},
		{"{\"name\": \"a\",\n// note\n\"x\": 1}", "line 2", "comment", "remove"},
		{"{\"name\": \"a\"\n# note\n}", "line 2", "comment", "remove"},
		{"{\"name\": \"a\"\n\"x\": 1}", "line 2", "not valid JSON", "correct"},
		{"{\n'name': 'a'}", "line 2", "quote mark", `use "`},
		{"{\n\"name\": \"caf\xe9\"}", "line 2", "not UTF-8", "save it"},
		{utf16(t, plain, unicode.LittleEndian, unicode.IgnoreBOM), "line 1", "UTF-16", "save it"},
		{"{\"name\": \"a\",\n\"x\": [", "line 2", "ends too early", "close"},
		{"{\"name\": \"a\"}\n{\"name\": \"b\"}", "line 2", "text follows", "array"},
		{"```json\n{}\n```", "line 1", "code fence", "remove"},
		{"<!doctype html>", "line 1", "HTML", "check"},
		{"\n[{\"name\": \"a\"}]", "line 2", "not a card", "one JSON object"},
		{"{\"name\": \"a\",\n\"x\": [1e999]}", "line 2", "1e999", "as a string"},
		{"{\"name\": \"a\",\n\"x\": -0.1e-999}", "line 2", "1e-999", "as a string"},
		{nested(agentcard.MaxDepth + 1), "line 1", "64 levels", "flatten"},
		{`{"url": "https://a.example"}`, "", "no name", "add one"},
		{`{"name": {"en": "a"}}`, "", "no name", "as a string"},
		{"{\n\"name\": \"🙂 !\"}", "line 2", "no letter or digit", "add one"},
		{`{"name": "` + strings.Repeat("a", agentcard.MaxNameSize+1) + `"}`, "line 1", "255 bytes", "shorten"},
	} {
		t.Run(tc.cause, func(t *testing.T) {
			_, err := agentcard.Read([]byte(tc.text))
			wantError(t, err, tc.line, tc.cause, tc.fix)
		})
	}
}

func TestCardsAtTheLimitsAreServed(t *testing.T) {
	fill := func(format string) string {
		return fmt.Sprintf(format, strings.Repeat("a", agentcard.MaxSize-len(format)+len("%s")))
	}
	largest := fill(`{"name":"a","url":"https://a.example","description":"%s"}`)
	doubled := fill(`{"name":"a","url":"https://a.example","securitySchemes":{"k":{"type":"mutualTLS","description":"%s"}}}`)
	for _, card := range []string{nested(agentcard.MaxDepth), largest, doubled} {
		serve(t, card, agentcard.Placement{})
	}
	if _, err := agentcard.Read([]byte(largest + " ")); !errors.Is(err, agentcard.ErrTooLarge) {
		t.Errorf("one byte more: got %v, want ErrTooLarge", err)
	}
	swollen := read(t, `{"name":"a","url":"https://a.example","skills":[`+strings.Repeat(`"a",`, 50_000)+`"a"]}`)
	if _, err := swollen.Serve(agentcard.Placement{}); !errors.Is(err, agentcard.ErrTooLarge) {
		t.Errorf("a card that swells when served: got %v, want ErrTooLarge", err)
	}
}

func TestAListIsReadWholeOrNotAtAll(t *testing.T) {
	second := nested(agentcard.MaxDepth)
	cards, err := agentcard.ReadAll([]byte(utf16(t, "[ "+plain+" ,\n"+second+"]", unicode.LittleEndian, unicode.UseBOM)))
	if err != nil || len(cards) != 2 {
		t.Fatalf("got %d cards, %v", len(cards), err)
	}
	if string(cards[0].Original()) != plain || string(cards[1].Original()) != second {
		t.Errorf("originals are %q and %q", cards[0].Original(), cards[1].Original())
	}
	for text, want := range map[string]string{
		"[" + plain + ",\n{\"name\": \"b\",\n\"x\": 1e999}]": "card 2 of the list: line 7",
		"[" + plain + ",\n]": "line 5: not valid JSON: a trailing comma",
		"[" + plain + ", 7]": "card 2 of the list: line 5: not a card",
		"[" + plain + "] x":  "text follows",
		"[" + strings.Repeat(`{"name":"a"},`, 10_000) + plain + "]": "over 10000 cards",
	} {
		cards, err := agentcard.ReadAll([]byte(text))
		if wantError(t, err, want); cards != nil {
			t.Errorf("got %d cards with the error", len(cards))
		}
	}
}

func TestACardKeepsNoReferenceToItsInput(t *testing.T) {
	data := []byte(plain)
	cards, err := agentcard.ReadAll(data)
	if clear(data); err != nil || !bytes.Equal(cards[0].Original(), []byte(plain)) {
		t.Errorf("got %v, %v", cards, err)
	}
}

func TestNamesAreOneSpellingOfATitle(t *testing.T) {
	for title, want := range map[string]string{
		"Fraud Scorer (EU)": "fraud-scorer-eu",
		"  __a//b..2  ":     "a-b-2",
		"Cafe\u0301 对账":     "café-对账",
		"हिन्दी एजेंट":      "हिन्दी-एजेंट",
		"J\u030c":           "ǰ",
		"../":               "",
	} {
		if got := agentcard.NameOf(title); got != want || agentcard.NameOf(got) != got {
			t.Errorf("NameOf(%q) = %q, want %q", title, got, want)
		}
	}
}

func TestNamesHoldNothingThatCannotBeTyped(t *testing.T) {
	for title, want := range map[string]string{
		"⚙\ufe0f Ops ❤\ufe0f": "ops",
		"Tier 1\ufe0f\u20e3":  "tier-1",
		"葛\U000e0100城":        "葛城",
		"Cafe\u034f\u0301":    "café",
		"❤\ufe0f\u3164":       "",
	} {
		if got := agentcard.NameOf(title); got != want {
			t.Errorf("NameOf(%+q) = %+q, want %+q", title, got, want)
		}
	}
}

func TestDigestsParseBack(t *testing.T) {
	want := read(t, plain).Digest()
	if got, err := agentcard.ParseDigest(" " + strings.ToUpper(want.String())); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{"", want.String()[len("sha256:"):], want.String() + "00", "sha256:zz"} {
		_, err := agentcard.ParseDigest(bad)
		wantError(t, err, "64 hex digits")
	}
}
