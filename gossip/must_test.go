package gossip

import "testing"

// Must is shared with the external tests.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
