package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newWithdrawCommand() *cobra.Command {
	var api apiOptions
	var deadNode string
	cmd := &cobra.Command{
		Use:   "withdraw NAMESPACE/NAME",
		Short: "Withdraw an instance of an agent",
		Long: `Withdraw the instance that this node got from "publish", or, with --node, one that
a dead node of the same namespace left behind. An agent from "run --card" is
withdrawn by removing its card.`,
		Example: `  a2a-node withdraw payments/fraud-scorer
  a2a-node withdraw payments/fraud-scorer --node old-host`,
		Args:              arguments("NAMESPACE/NAME"),
		ValidArgsFunction: api.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			// An unset shell variable must not withdraw the running instance.
			if deadNode == "" && cmd.Flags().Changed("node") {
				return usagef("--node is empty: name the dead node, or leave the flag out for this node's instance")
			}
			answer, err := call(cmd.Context(), &api, func(ctx context.Context, c *client.Client) (*a2anodev1.WithdrawResponse, error) {
				return &a2anodev1.WithdrawResponse{}, c.Withdraw(ctx, args[0], deadNode)
			})
			if err != nil {
				return invalidAsUsageError(err)
			}
			if api.json {
				return printJSON(cmd.OutOrStdout(), answer)
			}
			cmd.PrintErrf("Withdrew %s.\n", printable(args[0]))
			return nil
		},
	}
	cmd.Flags().StringVar(&deadNode, "node", "", "withdraw the instance of the dead node with this `NAME` or id")
	api.register(cmd)
	return cmd
}
