package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newWhyCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:   "why NAMESPACE/NAME [TEXT...]",
		Short: "Explain why the node does or does not return an agent",
		Long: `Explain why "find", with the same filters and TEXT, does or does not return an
agent. Ask the node beside the caller that misses it. The reason is one of
returned, unknown, refused, withdrawn, revoked, hidden, down and filtered, and
none of them is a failure of this command.`,
		Example: `  a2a-node why payments/fraud-scorer
  a2a-node why payments/fraud-scorer --tag fraud --version '>=2.0.0'`,
		ValidArgsFunction: api.completeAgent,
	}
	query := registerFilters(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return arguments("NAMESPACE/NAME")(cmd, args)
		}
		return searchText(query)(cmd, args[1:])
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		answer, err := call(cmd.Context(), &api, func(ctx context.Context, c *client.Client) (*a2anodev1.WhyResponse, error) {
			return c.Why(ctx, args[0], query)
		})
		if err != nil {
			return invalidAsUsageError(err)
		}
		if api.json {
			return printJSON(cmd.OutOrStdout(), answer)
		}
		return printExplanation(cmd.OutOrStdout(), answer)
	}
	api.register(cmd)
	return cmd
}

func printExplanation(w io.Writer, answer *a2anodev1.WhyResponse) error {
	text := answer.GetReason() + ": " + strings.Join(answer.GetExplanation(), "\n")
	_, err := io.WriteString(w, printableLines(text)+"\n")
	return err
}
