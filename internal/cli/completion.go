package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print a shell's completion script",
		Long:  "Print a script that completes commands, flags, and the agents that the node knows.",
		Example: `  source <(a2a-node completion bash)
  a2a-node completion fish > ~/.config/fish/completions/a2a-node.fish`,
		Args:      arguments("the name of a shell"),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(cmd *cobra.Command, args []string) error {
			root, out := cmd.Root(), cmd.OutOrStdout()
			switch args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return usagef("unknown shell %q: use bash, zsh, fish or powershell", args[0])
		},
	}
}

// completeAgent completes the first argument from the agents that the node knows.
func (o *apiOptions) completeAgent(cmd *cobra.Command, args []string, prefix string) (ids []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 || applyEnvironment(cmd.Flags()) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	request := &a2anodev1.FindRequest{Query: &a2anodev1.Query{Statuses: []string{"up", "stale", "down"}}, Limit: catalog.MaxLimit}
	if namespace, _, ok := strings.Cut(prefix, "/"); ok {
		request.Query.Namespaces = []string{namespace}
	}
	page, _ := o.Find(cmd.Context(), request) // With no node there is nothing to offer.
	for _, agent := range page.GetAgents() {
		if strings.HasPrefix(agent.GetId(), prefix) {
			ids = append(ids, printable(agent.GetId()))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
