package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newFindCommand() *cobra.Command {
	var api apiOptions
	var request a2anodev1.FindRequest
	cmd := &cobra.Command{
		Use:   "find [TEXT...]",
		Short: "Look agents up",
		Long: `List the agents that pass every filter, each once, as its best instance. With no
filter, list them all. With TEXT, list those whose cards have any of its words
or, on a node with a model, are near it in meaning, the most relevant first.
CONFIDENCE is how likely each is to be what you ask for. Finding none is not a
failure.`,
		Example: `  a2a-node find --tag fraud
  a2a-node find score a payment for fraud --min-confidence 0.25
  a2a-node find --tag fraud --version '>=2.0.0' --auth bearer --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkLimit(request.Limit); err != nil {
				return err
			}
			page, err := api.Find(cmd.Context(), &request)
			if err != nil {
				return invalidAsUsageError(err)
			}
			if api.json {
				return printJSON(cmd.OutOrStdout(), page)
			}
			if request.Query.GetText() != "" && page.GetTotal() == 0 {
				defer noteIdleModel(cmd, &api)
			}
			if nearest := nearestUnderFloor(cmd.Context(), &api, request.Query, page); nearest != nil {
				cmd.PrintErrf("No agent fits. The nearest, %s, has a confidence of %s.\n", printable(nearest.GetId()), formatConfidence(nearest))
				return nil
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

func checkLimit(limit int32) error {
	if limit < 1 || limit > catalog.MaxLimit {
		return usagef("--limit is %d, and must be from 1 to %d", limit, catalog.MaxLimit)
	}
	return nil
}

// nearestUnderFloor returns the best match of a search that --min-confidence has left empty, or nil.
func nearestUnderFloor(ctx context.Context, api *apiOptions, query *a2anodev1.Query, page *a2anodev1.FindResponse) *a2anodev1.Agent {
	if query.GetMinConfidence() == 0 || page.GetTotal() > 0 || page.GetDeparted() != nil {
		return nil
	}
	query = proto.CloneOf(query)
	query.MinConfidence = nil
	// The answer stands without this, so a failure only leaves it out.
	if wider, _ := api.Find(ctx, &a2anodev1.FindRequest{Query: query, Limit: 1}); len(wider.GetAgents()) > 0 {
		return wider.GetAgents()[0]
	}
	return nil
}

// noteIdleModel follows a search that found nothing. That answer stands without it, so a failure only leaves it out.
func noteIdleModel(cmd *cobra.Command, api *apiOptions) {
	_ = api.use(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		status, err := c.Status(ctx)
		cmd.PrintErr(describeIdleModel(status.GetModel()))
		return err
	})
}

// describeIdleModel returns a line if a model, which may be nil, is not yet of use for every card.
func describeIdleModel(model *a2anodev1.Model) string {
	if model == nil || model.GetState() == "ready" && model.GetWaiting() == 0 {
		return ""
	}
	return "The node's model is not ready for every card, so some were matched only by their words; see `a2a-node status`.\n"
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
	printNextPage(cmd, len(page.GetAgents()), page.GetTotal(), "agents", page.GetNextPageToken())
	return err
}

func printNextPage(cmd *cobra.Command, shown int, total int32, what, token string) {
	if token != "" {
		cmd.PrintErrf("Showing %d of %d %s. For more, raise --limit or add %s\n", shown, total, what, printable(shellJoin("--page-token="+token)))
	}
}

// formatConfidence gives every digit, so that a floor copied from it keeps that agent. An old node gives none.
func formatConfidence(a *a2anodev1.Agent) string {
	if a.Confidence == nil {
		return "-"
	}
	return strconv.FormatFloat(a.GetConfidence(), 'f', 3, 64)
}

// agentTable has columns for relevance only after a search, one for the last
// contact only if an agent is stale, and one for the audience only if one is private.
func agentTable(agents []*a2anodev1.Agent) *table {
	searched := slices.ContainsFunc(agents, func(a *a2anodev1.Agent) bool { return a.GetScore() > 0 })
	stale := slices.ContainsFunc(agents, func(a *a2anodev1.Agent) bool { return a.GetLastContact() != nil })
	private := slices.ContainsFunc(agents, func(a *a2anodev1.Agent) bool { return len(a.GetVisibleTo()) > 0 })
	header := []string{"AGENT", "STATUS", "VERSION", "REGION", "NODE", "INSTANCES", "URL"}
	if searched {
		header = append(header, "CONFIDENCE", "SCORE", "SKILLS")
	}
	if stale {
		header = append(header, "LAST CONTACT")
	}
	if private {
		header = append(header, "VISIBLE TO")
	}
	t := newTable(header...)
	for _, a := range agents {
		row := []string{
			a.GetId(), a.GetStatus(), orDash(a.GetVersion()), a.GetRegion(), a.GetNode(),
			strconv.Itoa(int(a.GetInstances())), a.GetUrl(),
		}
		if searched {
			row = append(row, formatConfidence(a), strconv.FormatFloat(a.GetScore(), 'f', 2, 64), bestSkills(a.GetMatchingSkills()))
		}
		if stale {
			row = append(row, formatTimestamp(a.GetLastContact()))
		}
		if private {
			row = append(row, formatAudience(a.GetVisibleTo()))
		}
		t.add(row...)
	}
	return t
}

// formatAudience has no space, so that it is one word of a row. No namespace is "*".
func formatAudience(visibleTo []string) string { return cmp.Or(strings.Join(visibleTo, ","), "*") }

// bestSkills names as many skills as suit a column, and counts the rest.
func bestSkills(ids []string) string {
	const shown = 3
	if len(ids) > shown {
		return strings.Join(ids[:shown], ",") + ",+" + strconv.Itoa(len(ids)-shown)
	}
	return orDash(strings.Join(ids, ","))
}
