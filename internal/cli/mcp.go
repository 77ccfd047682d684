package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/mcptools"
)

func newMCPCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer lookups to a model, as an MCP server on stdio",
		Long: `Serve the read-only tools find_agents and get_agent_card over stdin and stdout,
for an MCP host to start. They ask the node at --api, which may start later.
A host that speaks streamable HTTP can use that node's /mcp instead.`,
		Example: `  a2a-node mcp

  In the host's settings:
  {"mcpServers": {"agents": {"command": "a2a-node", "args": ["mcp"]}}}`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	api.register(cmd)
	cmd.Flags().Lookup("json").Hidden = true // It prints nothing else.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Wrong flags fail now, where a person will look. This dials nothing.
		if err := api.connect(func(*client.Client) error { return nil }); err != nil {
			return err
		}
		ctx, stop := untilStopped(cmd.Context())
		defer stop()
		server := mcptools.NewServer(nodeDirectory{&api}, version())
		if err := mcptools.ServeStdio(ctx, server, cmd.InOrStdin(), cmd.OutOrStdout()); err != nil {
			return unlessStopped(ctx, fmt.Errorf("cannot serve MCP on stdio: %w\n  an MCP host starts this command; to look agents up yourself, use \"a2a-node find\"", err))
		}
		return nil
	}
	return cmd
}

// A nodeDirectory connects for each lookup, and so finds a node that came after
// the host started.
type nodeDirectory struct{ api *apiOptions }

func (d nodeDirectory) Find(ctx context.Context, request *a2anodev1.FindRequest) (page *a2anodev1.FindResponse, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err = d.api.connect(func(c *client.Client) error {
		page, err = c.Find(ctx, request)
		return err
	})
	return page, err
}

func (d nodeDirectory) Get(ctx context.Context, id string) (agent *a2anodev1.GetResponse, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err = d.api.connect(func(c *client.Client) error {
		agent, err = c.Get(ctx, id)
		return err
	})
	return agent, err
}
