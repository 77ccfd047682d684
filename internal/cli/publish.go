package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

func newPublishCommand() *cobra.Command {
	var api apiOptions
	var ttl duration
	var share weight
	var allowSecrets bool
	var visibleTo []string
	cmd := &cobra.Command{
		Use:   "publish FILE|-",
		Short: "Publish a card through the node",
		Long: `Publish one card, or a JSON array of cards (all or none), in the node's
namespace. The node keeps them across restarts, until they are withdrawn.`,
		Example: `  a2a-node publish card.json
  a2a-node publish planner.json --visible-to finance --visible-to legal
  curl -s http://127.0.0.1:8000/.well-known/agent-card.json | a2a-node publish - --ttl 30s`,
		Args: arguments("FILE, or - for stdin"),
		RunE: func(cmd *cobra.Command, args []string) error {
			cards, err := readCards(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			request := &a2anodev1.PublishRequest{Cards: &a2anodev1.PublishRequest_File{File: cards}, AllowSecrets: allowSecrets, Weight: share.Field()}
			if len(visibleTo) > 0 {
				request.Cards = &a2anodev1.PublishRequest_Private{Private: &a2anodev1.PrivateCards{File: cards, VisibleTo: visibleTo}}
			}
			if ttl != 0 {
				request.Ttl = durationpb.New(time.Duration(ttl))
			}
			agents, err := call(cmd.Context(), &api, func(ctx context.Context, c *client.Client) ([]*a2anodev1.Agent, error) {
				agents, err := c.PublishWith(ctx, request)
				if err == nil && len(visibleTo) > 0 {
					warnOfEmptyNamespaces(ctx, cmd, c, visibleTo)
				}
				return agents, err
			})
			if err != nil {
				return fmt.Errorf("%s: %w", inputName(args[0]), err)
			}
			if api.json {
				return printJSON(cmd.OutOrStdout(), &a2anodev1.PublishResponse{Agents: agents})
			}
			return printTables(cmd.OutOrStdout(), agentTable(agents))
		},
	}
	cmd.Flags().Var(&ttl, "ttl", "the agents go down unless published again within `DURATION`")
	cmd.Flags().Var(&share, "weight", "the instances' share of calls, `N` from 0 to 10000 (default the node's)")
	// As a StringSlice, an empty value would be no value, and the card public.
	cmd.Flags().StringArrayVar(&visibleTo, "visible-to", nil, "only nodes of `NAMESPACE`, and of the node's own, can read the cards (repeatable)")
	cmd.Flags().BoolVar(&allowSecrets, "allow-secrets", false, "publish a card though it seems to hold a password, token or key")
	api.register(cmd)
	return cmd
}

// warnOfEmptyNamespaces catches a mistyped audience. The cards are published whether or not the node answers.
func warnOfEmptyNamespaces(ctx context.Context, cmd *cobra.Command, c *client.Client, namespaces []string) {
	peers, err := c.Peers(ctx)
	for _, namespace := range namespaces {
		if err == nil && !slices.ContainsFunc(peers, func(p *a2anodev1.Peer) bool { return record.NamespaceOf(p.GetId()) == namespace }) {
			cmd.PrintErrf("Warning: this node knows no node of namespace %s.\n", printable(namespace))
		}
	}
}
