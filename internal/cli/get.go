package cli

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

type getOptions struct {
	api            apiOptions
	card, original bool
}

func newGetCommand() *cobra.Command {
	var o getOptions
	cmd := &cobra.Command{
		Use:   "get NAMESPACE/NAME",
		Short: "Show one agent with all its instances",
		Example: `  a2a-node get payments/fraud-scorer
  a2a-node get payments/fraud-scorer --card > card.json`,
		Args:              arguments("NAMESPACE/NAME"),
		ValidArgsFunction: o.api.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.original {
				return invalidAsUsageError(o.getOriginal(cmd, args[0]))
			}
			return invalidAsUsageError(o.get(cmd, args[0]))
		},
	}
	cmd.Flags().BoolVar(&o.card, "card", false, "print the signed card that nodes serve")
	cmd.Flags().BoolVar(&o.original, "original", false, "print the card as its author wrote it")
	cmd.MarkFlagsMutuallyExclusive("card", "original")
	o.api.register(cmd)
	return cmd
}

func (o *getOptions) getOriginal(cmd *cobra.Command, id string) error {
	original, err := call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) ([]byte, error) {
		return c.Original(ctx, id)
	})
	if err != nil {
		return err
	}
	_, err = guardTerminal(cmd.OutOrStdout()).Write(original)
	return err
}

func (o *getOptions) get(cmd *cobra.Command, id string) error {
	answer, err := o.api.Get(cmd.Context(), id)
	switch out := cmd.OutOrStdout(); {
	case err != nil:
		return err
	case o.card:
		_, err := io.WriteString(guardTerminal(out), answer.GetAgent().GetCard())
		return err
	case o.api.json:
		return printJSON(out, answer)
	default:
		return printAgent(out, answer)
	}
}

func printAgent(w io.Writer, answer *a2anodev1.GetResponse) error {
	facts, err := agentcard.Describe([]byte(answer.GetAgent().GetCard()))
	if err != nil {
		return err
	}
	tables := []*table{summaryTable(answer, facts)}
	if len(facts.Skills) > 0 {
		tables = append(tables, skillTable(facts.Skills))
	}
	return printTables(w, append(tables, instanceTable(answer.GetInstances()))...)
}

func summaryTable(answer *a2anodev1.GetResponse, facts *agentcard.Facts) *table {
	agent := answer.GetAgent()
	t := newTable("Agent:", agent.GetId())
	t.add("Name:", facts.Title)
	t.add("Description:", orDash(strings.Join(strings.Fields(facts.Description), " ")))
	t.add("Status:", agent.GetStatus())
	if at := agent.GetLastContact(); at != nil {
		t.add("Last contact:", formatTimestamp(at))
	}
	if visibleTo := agent.GetVisibleTo(); len(visibleTo) > 0 {
		t.add("Private:", "visible to "+strings.Join(visibleTo, ", "))
	}
	t.add("Version:", orDash(agent.GetVersion()))
	t.add("Endpoint:", agent.GetUrl()+" ("+agent.GetBinding()+", A2A "+agent.GetProtocolVersion()+")")
	t.add("Auth:", facts.DescribeAuth())
	t.add("Capabilities:", orDash(strings.Join(facts.Capabilities, ", ")))
	t.add("Digest:", agent.GetDigest())
	if instances := answer.GetInstances(); len(instances) > 0 {
		t.add("Signed by:", instances[0].GetSigner().GetSpiffeId())
	}
	t.add("Card URL:", agent.GetCardUrl())
	t.add("Call URL:", orDash(agent.GetCallUrl()))
	if answer.GetDrift() {
		t.add("Drift:", "instances that are up share a version, yet their cards differ")
	}
	return t
}

func skillTable(skills []agentcard.Skill) *table {
	t := newTable("SKILL", "NAME", "TAGS")
	for _, skill := range skills {
		t.add(orDash(skill.ID), orDash(skill.Name), orDash(strings.Join(skill.Tags, ", ")))
	}
	return t
}

func instanceTable(instances []*a2anodev1.Instance) *table {
	header := []string{"NODE", "NODE ID", "REGION", "STATUS", "VERSION", "DIGEST", "LAST CONTACT", "WEIGHT", "URL"}
	if slices.ContainsFunc(instances, func(i *a2anodev1.Instance) bool { return len(i.GetVisibleTo()) > 0 }) {
		header = append(header, "VISIBLE TO")
	}
	t := newTable(header...)
	for _, i := range instances {
		status := i.GetStatus()
		if i.GetDraining() {
			status += ", draining"
		}
		if i.GetHiddenBy() != "" {
			status += ", hidden"
		}
		row := []string{
			i.GetNode(), i.GetNodeId(), i.GetRegion(), status, orDash(i.GetVersion()),
			shortDigest(i.GetDigest()), formatTimestamp(i.GetLastContact()), strconv.Itoa(int(i.GetWeight())), orDash(i.GetUrl()),
			formatAudience(i.GetVisibleTo()),
		}
		t.add(row[:len(header)]...)
	}
	return t
}

// shortDigest keeps enough of a digest to tell two cards apart by eye.
func shortDigest(digest string) string {
	return digest[:min(len(digest), len("sha256:")+12)]
}
