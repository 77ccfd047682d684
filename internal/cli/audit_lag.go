package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// leaderless describes the ledger if it is known to have no quorum, and is
// otherwise nil. A history is then one voter's copy, which may be behind.
func leaderless(ctx context.Context, c *client.Client) *a2anodev1.Ledger {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if ledger, err := c.Ledger(ctx); err == nil && !ledger.GetQuorum() {
		return ledger
	}
	return nil
}

func describeLag(ledger *a2anodev1.Ledger) string {
	return fmt.Sprintf("the ledger has no quorum, so this is the copy of voter %s, which may be behind; see `a2a-node ledger status`",
		printable(cmp.Or(ledger.GetCopyOf(), "unknown")))
}

func warnOfLag(cmd *cobra.Command, ledger *a2anodev1.Ledger) {
	if ledger != nil {
		cmd.PrintErrf("Warning: %s.\n", describeLag(ledger))
	}
}

func explainLag(err error, ledger *a2anodev1.Ledger) error {
	if ledger == nil {
		return err
	}
	return fmt.Errorf("%w\n  %s", err, describeLag(ledger))
}
