package cli

import (
	"strings"
	"testing"
)

func TestColumnsLineUpAsATerminalShowsThem(t *testing.T) {
	long := strings.Repeat("x", maxColumnWidth+1)
	table := newTable("NAME", "N")
	table.add("对账对", "1")
	table.add("cafe\u0301", "2")
	table.add("👩\u200d💻", "3")
	table.add(long, "4")
	want := "NAME    N\n对账对  1\ncafe\u0301    2\n👩\u200d💻      3\n" + long + "  4\n"
	if got := table.String(); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
