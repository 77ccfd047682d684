package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/preflight"
	"github.com/a2a-node/a2a-node/signing"
)

type checkOptions struct {
	api                           apiOptions
	dev, fix, probe, againstFleet bool
	allowSecrets                  bool
	network                       preflight.Network
	namespace, evidence           string
	release                       preflight.Release
}

func newCheckCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check FILE|URL|-",
		Short: "Check a card before it ships",
		Long: `Check a card, or each card of a JSON array, for production. It needs no node. A
URL is the agent's or its card's, and takes the options of "run --card" after it,
such as header-file=, ca= and timeout=. Errors exit 1, and warnings do not.`,
		Example: `  a2a-node check card.json
  a2a-node check https://fraud.acme.example --probe --evidence release.yaml --release-id 2.1.0
  a2a-node check 'https://fraud.acme.example;header-file=token.txt'
  a2a-node check old.json --fix > card.json`,
		Args: arguments("a card's FILE or URL"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.dev, "dev", false, "allow plain HTTP and loopback")
	flags.BoolVar(&o.allowSecrets, "allow-secrets", false, "report what looks like a secret as a warning")
	flags.BoolVar(&o.fix, "fix", false, "print the card as clean A2A 1.0, and on stderr what that changed")
	flags.BoolVar(&o.probe, "probe", false, "ask each endpoint, without credentials, for a task that does not exist")
	flags.BoolVar(&o.againstFleet, "against-fleet", false, "ask the node for overlapping skills, other spellings of tags, examples that find other agents, and this version under another digest")
	flags.StringVar(&o.namespace, "namespace", "", "the card's `NAMESPACE`, for --against-fleet (default the node's)")
	flags.StringVar(&o.evidence, "evidence", "", "write a YAML release manifest to `FILE`")
	flags.StringVar(&o.release.ID, "release-id", "", "the release's `ID`, for --evidence")
	flags.StringVar(&o.release.Owner, "owner", "", "`WHO` answers for the release, for --evidence")
	flags.StringVar(&o.release.RollbackArtifact, "rollback-artifact", "", "`WHAT` to roll back to, for --evidence")
	o.api.register(cmd)
	flags.Lookup("json").Usage = "print the report as JSON"
	for _, other := range []string{"json", "probe", "against-fleet", "evidence", "allow-secrets"} {
		cmd.MarkFlagsMutuallyExclusive("fix", other)
	}
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, location string) error {
	if err := o.validate(location); err != nil {
		return err
	}
	report, err := o.load(cmd, location)
	if err != nil {
		return err
	}
	if o.fix {
		return fixCards(cmd, report, o.dev)
	}
	if o.allowSecrets {
		report.AllowSecrets()
	}
	if o.probe {
		o.network.Probe(cmd.Context(), report)
	}
	if o.againstFleet {
		o.compare(cmd, report)
	}
	if err := printReport(cmd.OutOrStdout(), report, o.api.json); err != nil {
		return err
	}
	if err := o.writeEvidence(report); err != nil {
		return err
	}
	return reportOutcome(cmd, report)
}

func (o *checkOptions) validate(location string) error {
	switch {
	case o.evidence == "" && o.release != preflight.Release{}:
		return usagef("--release-id, --owner and --rollback-artifact go in the manifest; add --evidence FILE")
	case o.namespace != "" && !o.againstFleet:
		return usagef("--namespace is for comparing with a fleet; add --against-fleet")
	case o.evidence == "-":
		return usagef("--evidence takes a file, as the report is on stdout")
	}
	if err := signing.CheckNamespace(o.namespace); o.namespace != "" && err != nil {
		return usagef("--namespace: %w", err)
	}
	card, cardErr := os.Stat(location)
	if manifest, err := os.Stat(o.evidence); cardErr == nil && err == nil && os.SameFile(card, manifest) {
		return usagef("--evidence would overwrite the card; name another file")
	}
	if _, err := o.api.parseAddress(); o.againstFleet && err != nil {
		return err
	}
	return nil
}

func (o *checkOptions) load(cmd *cobra.Command, location string) (*preflight.Report, error) {
	if !isURLArgument(location) {
		data, origin, err := readCardArgument(cmd, location)
		if err != nil {
			return nil, err
		}
		return preflight.Check(origin, data, o.dev), nil
	}
	spec, client, err := openURLArgument(cmd, location)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	o.allowSecrets = spec.AllowSecrets
	o.network.TLS = client.TLS()
	report := preflight.Fetch(cmd.Context(), client, spec.FetchTimeout(), o.dev)
	if spec.JWKS != "" {
		report.CheckAuthor(spec.CheckAuthor)
	}
	o.release.CardURL = report.Source
	return report, nil
}

// compare makes a node that cannot be asked a finding, so that the others and
// the manifest are still written.
func (o *checkOptions) compare(cmd *cobra.Command, report *preflight.Report) {
	err := o.api.use(cmd.Context(), func(ctx context.Context, c *client.Client) error { return report.Compare(ctx, c, o.namespace) })
	if err != nil {
		report.FailCompare(err)
	}
}

func (o *checkOptions) writeEvidence(report *preflight.Report) error {
	if o.evidence == "" {
		return nil
	}
	manifest, err := report.Evidence(o.release, time.Now())
	if err != nil {
		return err
	}
	if err := os.WriteFile(o.evidence, manifest, 0o644); err != nil {
		return fmt.Errorf("cannot write the evidence: %w", err)
	}
	return nil
}

// reportOutcome gives the verdict on stderr, as an error if the report has one.
func reportOutcome(cmd *cobra.Command, report *preflight.Report) error {
	counts := fmt.Sprintf("%s and %s",
		countOf(report.Count(agentcard.SeverityError), "error"), countOf(report.Count(agentcard.SeverityWarning), "warning"))
	if !report.OK {
		return fmt.Errorf("%s fails, with %s", report.Source, counts)
	}
	cmd.PrintErrf("%s passes, with %s.\n", printable(report.Source), counts)
	return nil
}
