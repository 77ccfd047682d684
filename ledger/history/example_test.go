package history_test

import (
	"fmt"
	"strings"

	"github.com/a2a-node/a2a-node/ledger/history"
)

func ExampleVerifyExport() {
	b := sampleLedger()
	export, trusted := b.export(""), b.authority.Fleet()

	report, err := history.VerifyExport(strings.NewReader(export), trusted)
	fmt.Println(report.Entries, report.Covered, err)

	_, err = history.VerifyExport(strings.NewReader(strings.Replace(export, "withdrew", "left", 1)), trusted)
	fmt.Println(err)
	// Output:
	// 7 7 <nil>
	// line 6: entry 5 was changed: its "action" reads "left", and by its proof is "withdrew"
}
