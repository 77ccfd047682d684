package record_test

import (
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
