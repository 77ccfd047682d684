// Package corpus locates the public data that some tests read. That data has
// its own licences and never enters this repository.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

const variable = "A2A_NODE_TEST_DATA"

// Path joins elem to the data folder, and skips the test where none is named.
func Path(tb testing.TB, elem ...string) string {
	tb.Helper()
	root := os.Getenv(variable)
	if root == "" {
		tb.Skipf("set %s to the folder of public test data to run this test", variable)
	}
	return filepath.Join(root, filepath.Join(elem...))
}
