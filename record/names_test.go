package record_test

import (
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/record"
)

func TestVersionRangeIsNeverReadAsPartOfAnAgentsName(t *testing.T) {
	for id, want := range map[string]string{"shop/Help @ Home": "help-home", "shop/desk@^1": "", "shop/desk@1": "", "shop/desk@v2": "", "shop/desk@ >=1": ""} {
		if _, name, err := record.ParseAgent(id); name != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q, %v", id, name, err)
		}
	}
}

func FuzzParseAgentWithRange(f *testing.F) {
	for _, seed := range []string{"shop/desk", "shop/Help Desk@ ^2", "shop/desk@", "@"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, versions, err := record.ParseAgentWithRange(text)
		if err != nil {
			return
		}
		if _, _, err := record.ParseAgent(id); err != nil || strings.Contains(id, "@") || (versions != "") != strings.Contains(text, "@") {
			t.Errorf("%q is read as %q in the range %q: %v", text, id, versions, err)
		}
	})
}
