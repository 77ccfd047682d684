package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/rpc/mcptools"
)

func newMCPCommand() *cobra.Command {
	var api apiOptions
	var callable namespaceList
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer lookups to a model, as an MCP server on stdio",
		Long: `Serve the read-only tools find_agents, get_agent_card and list_tags over stdin
and stdout, for an MCP host to start. They ask the node at --api, which may start
later. A host that speaks streamable HTTP can use that node's /mcp instead.

With --mcp-call it also serves send_message, which calls the agents of those
namespaces through that node.`,
		Example: `  a2a-node mcp

  In the host's settings:
  {"mcpServers": {"agents": {"command": "a2a-node", "args": ["mcp"]}}}`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().Var(&callable, "mcp-call", "add the tool send_message, for the agents of `NAMESPACE` (repeatable)")
	api.register(cmd)
	cmd.Flags().Lookup("json").Hidden = true // It prints nothing else.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Wrong flags fail now, where a person will look. This dials nothing.
		if err := api.connect(func(*client.Client) error { return nil }); err != nil {
			return err
		}
		calls := mcptools.Calls{Namespaces: callable}
		if len(callable) > 0 {
			node, err := api.localNode()
			if err != nil {
				return err
			}
			calls.Begin = func(ctx context.Context) (string, context.Context) { return node, ctx }
		}
		ctx, stop := untilStopped(cmd.Context())
		defer stop()
		server := mcptools.NewServer(&api, calls, version())
		if err := mcptools.ServeStdio(ctx, server, cmd.InOrStdin(), cmd.OutOrStdout()); err != nil {
			return unlessStopped(ctx, fmt.Errorf("cannot serve MCP on stdio: %w\n  an MCP host starts this command; to look agents up yourself, use \"a2a-node find\"", err))
		}
		return nil
	}
	return cmd
}
