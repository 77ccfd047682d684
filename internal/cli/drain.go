package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

type drainOptions struct {
	api  apiOptions
	undo bool
	wait duration
}

func newDrainCommand() *cobra.Command {
	var o drainOptions
	cmd := &cobra.Command{
		Use:   "drain [NAMESPACE/NAME]",
		Short: "Take this node's instances out of use, before they stop",
		Long: `Have this node's instances, or those of one agent, read down and get no new calls.
Tasks under way still reach them. It returns once the nodes in contact know, and
lasts until --undo, or until the node restarts.`,
		Example: `  a2a-node drain --wait 25s
  a2a-node drain payments/fraud-scorer --undo`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: o.api.completeAgent,
		RunE:              o.run,
	}
	cmd.Flags().BoolVar(&o.undo, "undo", false, "take calls again")
	cmd.Flags().Var(&o.wait, "wait", "also wait, for at most `DURATION`, until the calls and tasks under way have ended")
	o.api.register(cmd)
	return cmd
}

func (o *drainOptions) run(cmd *cobra.Command, args []string) error {
	request := &a2anodev1.DrainRequest{Undo: o.undo}
	if len(args) > 0 {
		if request.Agent = strings.TrimSpace(args[0]); request.GetAgent() == "" {
			return usagef("the agent is empty: name one, or leave it out to drain all")
		}
	}
	if o.wait != 0 {
		request.Wait = durationpb.New(time.Duration(o.wait))
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), callTimeout+time.Duration(o.wait))
	defer cancel()
	var response *a2anodev1.DrainResponse
	err := o.api.connect(func(c *client.Client) (err error) {
		response, err = c.Drain(ctx, request)
		return err
	})
	switch {
	case status.Code(err) == codes.Unimplemented:
		return errors.New("that node is too old to drain: upgrade it")
	case err != nil:
		return invalidAsUsageError(err)
	case o.api.json:
		return printJSON(cmd.OutOrStdout(), response)
	}
	done := "Drained"
	if o.undo {
		done = "Ended the drain of"
	}
	cmd.PrintErrf("%s %s, as known on %s.\n", done, countOf(len(response.GetAgents()), "agent"), countOf(int(response.GetNodes()), "node"))
	return nil
}
