package cli

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newPruneCommand() *cobra.Command {
	var api apiOptions
	var olderThan age
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove this namespace's dead nodes and their instances",
		Long: `Remove, on every node, the nodes of this node's namespace that are out of contact,
and their instances. One that was only cut off returns with all its agents.`,
		Example: `  a2a-node prune
  a2a-node prune --older-than 5m`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			request := new(a2anodev1.PruneRequest)
			if cmd.Flags().Changed("older-than") {
				request.OlderThan = durationpb.New(time.Duration(olderThan.duration))
			}
			pruned, err := call(cmd.Context(), &api, func(ctx context.Context, c *client.Client) ([]*a2anodev1.PrunedNode, error) {
				return c.Prune(ctx, request)
			})
			switch {
			case status.Code(err) == codes.Unimplemented:
				return errors.New("that node is too old to prune: upgrade it, or ask another of its namespace with --api")
			case err != nil:
				return invalidAsUsageError(err)
			case api.json:
				return printJSON(cmd.OutOrStdout(), &a2anodev1.PruneResponse{Nodes: pruned})
			}
			return printPruned(cmd, pruned)
		},
	}
	cmd.Flags().Var(&olderThan, "older-than", "take only nodes that have been out of contact for this `DURATION` (default 1h)")
	api.register(cmd)
	return cmd
}

func printPruned(cmd *cobra.Command, pruned []*a2anodev1.PrunedNode) error {
	if len(pruned) == 0 {
		cmd.PrintErrln("Nothing to prune: no node of this namespace has been out of contact for long enough; see --older-than.")
		return nil
	}
	t := newTable("NAME", "REGION", "ID", "LAST CONTACT", "INSTANCES")
	for _, node := range pruned {
		t.add(node.GetName(), node.GetRegion(), node.GetId(), formatTimestamp(node.GetLastContact()), strconv.Itoa(int(node.GetInstances())))
	}
	cmd.PrintErrf("Pruned %s.\n", countOf(len(pruned), "node"))
	return printTables(cmd.OutOrStdout(), t)
}
