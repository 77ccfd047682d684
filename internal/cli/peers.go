package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newPeersCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:               "peers",
		Short:             "List the nodes of the fleet",
		Example:           "  a2a-node peers",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			peers, err := call(cmd.Context(), &api, func(ctx context.Context, c *client.Client) ([]*a2anodev1.Peer, error) {
				return c.Peers(ctx)
			})
			if err != nil {
				return err
			}
			if api.json {
				return printJSON(cmd.OutOrStdout(), &a2anodev1.ListPeersResponse{Peers: peers})
			}
			t := newTable("NAME", "REGION", "ADDRESS", "ID", "CONTACT")
			for _, p := range peers {
				t.add(p.GetName(), p.GetRegion(), orDash(p.GetAddress()), p.GetId(), describeContact(p))
			}
			return printTables(cmd.OutOrStdout(), t)
		},
	}
	api.register(cmd)
	return cmd
}

func describeContact(p *a2anodev1.Peer) string {
	switch {
	case p.GetSelf():
		return "this node"
	case p.GetInContact():
		return "in contact"
	case p.GetLastContact() != nil:
		return "out of contact since " + formatTimestamp(p.GetLastContact())
	}
	return "out of contact"
}
