package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/internal/explain"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// describePartnerChange compares a partner with the list from before the change.
func describePartnerChange(cmd *cobra.Command, p *a2anodev1.Partner, before *a2anodev1.Partners) {
	var was *a2anodev1.Partner
	if i := slices.IndexFunc(before.GetPartners(), func(other *a2anodev1.Partner) bool { return other.GetName() == p.GetName() }); i >= 0 {
		was = before.GetPartners()[i]
	}
	switch {
	case !p.GetRemoved():
		describePartner(cmd, p, was)
	case was == nil:
		cmd.PrintErrf("Partner %s was removed already.\n", p.GetName())
	default:
		cmd.PrintErrf("Removed partner %s, and %s with it.\n", p.GetName(), countOf(int(was.GetImportedAgents()), "imported agent"))
	}
	if older := before.GetOlderNodes(); len(older) > 0 {
		cmd.PrintErrf("Warning: these nodes run an older release, and neither take this change nor pass it on: %s.\n", printable(strings.Join(older, ", ")))
	}
}

// describePartner takes nil for was if the partner is new.
func describePartner(cmd *cobra.Command, p, was *a2anodev1.Partner) {
	cmd.PrintErrf("%s is a partner: fleet %q, id %s.\nCheck that id against what `a2a-node root show` prints there.\n", p.GetName(), p.GetFleet().GetName(), p.GetFleet().GetId())
	cmd.PrintErrf("It has %s, for %s now.\n", countOf(len(p.GetExports()), "export"), countOf(int(p.GetExportedAgents()), "agent"))
	printList := func(heading string, items []string) {
		if len(items) > 0 {
			cmd.PrintErrf("%s: %s.\n", heading, printable(explain.ListFirst(items, maxAgentsShown)))
		}
	}
	printList("No public agent matches yet", p.GetIdleExports())
	printList("No longer exported", without(was.GetExports(), p.GetExports()))
	printList("Calls are no longer allowed to", without(was.GetAllow(), p.GetAllow()))
	if len(p.GetGateways()) == 0 {
		cmd.PrintErrf("Nothing crosses until a node runs with --partner %s[=HOST:PORT].\n", p.GetName())
	}
}

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}
