package source

import (
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/a2a-node/a2a-node/agentcard"
)

func TestRenameChangesOnlyTheNameAndTheSignaturesThatItBreaks(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"name":"é"}`)
	check(t, err)
	for text, want := range map[string]string{
		"{\"skills\":[{\"name\":\"s\"}],\r\n \"name\" : \"a\" , \"n\":1.0}": "{\"skills\":[{\"name\":\"s\"}],\r\n \"name\" : \"b\" , \"n\":1.0}",
		`[{"n\u0061me":null}]`:           `[{"n\u0061me":"b"}]`,
		`{"url":"name" }`:                `{"url":"name","name":"b" }`,
		`{"signatures":[{}],"name":"a"}`: `{"signatures":[],"name":"b"}`,
		`{"signatures":[{}],"name":"b"}`: `{"signatures":[{}],"name":"b"}`,
		"\ufeff" + `{"name":"a"}`:        `{"name":"b"}`,
		utf16:                            `{"name":"b"}`,
		`{"url":`:                        `{"url":`,
		`{}`:                             `{}`,
	} {
		if got := string(rename([]byte(text), "b")); got != want {
			t.Errorf("rename(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzRename(f *testing.F) {
	f.Add([]byte(card("a")), `Say "B"`)
	f.Add([]byte(`[{"signatures":[],"url":"http://a.example"}]`), "b")
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		cards, err := agentcard.ReadAll(rename(data, name))
		if err == nil && len(cards) > 0 && cards[0].Name() != agentcard.NameOf(name) {
			t.Errorf("the card is named %q", cards[0].Name())
		}
	})
}
