package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/explain"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func newStatusCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Describe the node and its problems",
		Example: `  a2a-node status
  a2a-node status --json | jq -e '.problems == []'`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := call(cmd.Context(), &api, func(ctx context.Context, c *client.Client) (*a2anodev1.Status, error) {
				return c.Status(ctx)
			})
			if err != nil {
				return err
			}
			if api.json {
				return printJSON(cmd.OutOrStdout(), s)
			}
			tables := []*table{nodeTable(s)}
			if len(s.GetSources()) > 0 {
				tables = append(tables, sourceTable(s.GetSources()))
			}
			return printTables(cmd.OutOrStdout(), append(tables, problemTable(s.GetProblems()))...)
		},
	}
	api.register(cmd)
	return cmd
}

func nodeTable(s *a2anodev1.Status) *table {
	n := s.GetCounts()
	t := newTable("Node:", s.GetName()+" ("+s.GetId()+")")
	t.add("Fleet:", s.GetFleet())
	t.add("Namespace:", s.GetNamespace())
	t.add("Region:", s.GetRegion())
	t.add("Address:", s.GetAddress())
	t.add("Version:", orDash(s.GetVersion()))
	t.add("Credential:", s.GetCredentialId()+", valid until "+formatTimestamp(s.GetCredentialExpires()))
	t.add("Agents:", fmt.Sprintf("%d known, %d published here", n.GetAgents(), n.GetPublished()))
	t.add("Instances:", fmt.Sprint(n.GetInstances()))
	if n.GetPrivateInstances()+n.GetSealedInstances() > 0 {
		t.add("Private:", fmt.Sprintf("%d of those instances, and %d more that this node cannot read", n.GetPrivateInstances(), n.GetSealedInstances()))
	}
	t.add("Peers:", fmt.Sprintf("%d known and %d in contact, with this node; %d dropped", n.GetPeers(), n.GetPeersInContact(), n.GetDroppedPeers()))
	t.add("Links:", fmt.Sprint(n.GetLinks()))
	t.add("Records:", fmt.Sprintf("%d refused", n.GetRefusedRecords()))
	for _, p := range s.GetPartners() {
		t.add("Gateway:", fmt.Sprintf("to %s, with %s", p.GetPartner(), countOf(int(p.GetLinks()), "link")))
	}
	if m := s.GetModel(); m != nil {
		t.add("Model:", fmt.Sprintf("%s, %s; %d cards embedded, %d estimated, %d waiting", m.GetName(), m.GetState(), m.GetEmbedded(), m.GetEstimated(), m.GetWaiting()))
	}
	return t
}

// maxAgentsShown keeps a folder of thousands of cards from filling the screen.
const maxAgentsShown = 5

func sourceTable(sources []*a2anodev1.Source) *table {
	t := newTable("SOURCE", "HEALTH", "AGENTS")
	for _, source := range sources {
		health := "failing"
		switch {
		case source.GetHealthy() && source.GetError() != "":
			health = "last good card"
		case source.GetHealthy():
			health = "healthy"
		}
		agents := orDash(explain.ListFirst(source.GetAgents(), maxAgentsShown))
		if visibleTo := source.GetVisibleTo(); len(visibleTo) > 0 {
			agents += " (private, visible to " + strings.Join(visibleTo, ", ") + ")"
		}
		t.add(source.GetSource(), health, agents)
	}
	return t
}

func problemTable(problems []string) *table {
	if len(problems) == 0 {
		return newTable("No problems.")
	}
	t := newTable("Problems:")
	for _, problem := range problems {
		for line := range strings.SplitSeq("- "+printableLines(problem), "\n") {
			t.add(line)
		}
	}
	return t
}
