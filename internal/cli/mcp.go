package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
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
		server := mcptools.NewServer(&api, version())
		if err := mcptools.ServeStdio(ctx, server, cmd.InOrStdin(), cmd.OutOrStdout()); err != nil {
			return unlessStopped(ctx, fmt.Errorf("cannot serve MCP on stdio: %w\n  an MCP host starts this command; to look agents up yourself, use \"a2a-node find\"", err))
		}
		return nil
	}
	return cmd
}
