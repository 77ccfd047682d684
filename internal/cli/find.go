package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newFindCommand() *cobra.Command {
	var api apiOptions
	var request a2anodev1.FindRequest
	cmd := &cobra.Command{
		Use:   "find [TEXT...]",
		Short: "Look agents up",
		Long: `List the agents that pass every filter, each once, as its best instance. With no
filter, list them all. With TEXT, list those whose cards have any of its words,
the most relevant first. Finding none is not a failure.`,
		Example: `  a2a-node find --tag fraud
  a2a-node find score a payment for fraud
  a2a-node find --tag fraud --version '>=2.0.0' --auth bearer --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if request.Limit < 1 || request.Limit > catalog.MaxLimit {
				return usagef("--limit is %d, and must be from 1 to %d", request.Limit, catalog.MaxLimit)
			}
			page, err := api.Find(cmd.Context(), &request)
			if err != nil {
				return invalidAsUsageError(err)
			}
			if api.json {
				return printJSON(cmd.OutOrStdout(), page)
			}
			return printPage(cmd, page)
		},
	}
	request.Query = registerFilters(cmd)
	cmd.Args = searchText(request.Query)
	cmd.Flags().Int32Var(&request.Limit, "limit", 20, "list at most `N` agents, up to 1000")
	cmd.Flags().StringVar(&request.PageToken, "page-token", "", "go on from the page that gave this `TOKEN`")
	api.register(cmd)
	return cmd
}

func printPage(cmd *cobra.Command, page *a2anodev1.FindResponse) error {
	if left := page.GetDeparted(); left != nil {
		cmd.PrintErrf("The best match, %s, has left.\n", printable(left.GetId()))
	}
	if len(page.GetAgents()) == 0 {
		cmd.PrintErrln("No agent matches.")
		return nil
	}
	err := printTables(cmd.OutOrStdout(), agentTable(page.GetAgents()))
	if next := page.GetNextPageToken(); next != "" {
		cmd.PrintErrf("Showing %d of %d agents. For more, raise --limit or add %s\n",
			len(page.GetAgents()), page.GetTotal(), printable(shellJoin("--page-token="+next)))
	}
	return err
}

// agentTable has columns for relevance only after a search, and one for the last
// contact only if an agent is stale.
func agentTable(agents []*a2anodev1.Agent) *table {
	searched := slices.ContainsFunc(agents, func(a *a2anodev1.Agent) bool { return a.GetScore() > 0 })
	stale := slices.ContainsFunc(agents, func(a *a2anodev1.Agent) bool { return a.GetLastContact() != nil })
	header := []string{"AGENT", "STATUS", "VERSION", "REGION", "NODE", "INSTANCES", "URL"}
	if searched {
		header = append(header, "SCORE", "SKILLS")
	}
	if stale {
		header = append(header, "LAST CONTACT")
	}
	t := newTable(header...)
	for _, a := range agents {
		row := []string{
			a.GetId(), a.GetStatus(), orDash(a.GetVersion()), a.GetRegion(), a.GetNode(),
			strconv.Itoa(int(a.GetInstances())), a.GetUrl(),
		}
		if searched {
			row = append(row, strconv.FormatFloat(a.GetScore(), 'f', 2, 64), bestSkills(a.GetMatchingSkills()))
		}
		if stale {
			row = append(row, formatTimestamp(a.GetLastContact()))
		}
		t.add(row...)
	}
	return t
}

// bestSkills names as many skills as suit a column, and counts the rest.
func bestSkills(ids []string) string {
	const shown = 3
	if len(ids) > shown {
		return strings.Join(ids[:shown], ",") + ",+" + strconv.Itoa(len(ids)-shown)
	}
	return orDash(strings.Join(ids, ","))
}
