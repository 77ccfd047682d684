package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/signing"
)

type issueOptions struct {
	fleetDir string
	out      string
	life     duration
	voter    bool
}

func newIssueCommand() *cobra.Command {
	var o issueOptions
	cmd := &cobra.Command{
		Use:   "issue NAMESPACE[/LABEL]",
		Short: "Make a credential for a team's nodes",
		Long: `Make a credential: one file that lets a node join the fleet and publish in one
namespace. Replicas may share it. LABEL tells a team's credentials apart. No
node has to be running, and an existing file is never overwritten.`,
		Example: `  a2a-node issue payments
  a2a-node issue payments/canary --expires 30d --out canary.pem`,
		Args:              arguments("NAMESPACE"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return o.issue(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.fleetDir, "fleet", defaultFleetDir, "the `DIR` that init made")
	flags.StringVar(&o.out, "out", "", "write to `FILE` (default NAMESPACE.pem, or NAMESPACE-LABEL.pem)")
	flags.Var(&o.life, "expires", "the credential's life, a `DURATION` such as 90d or 12h (default one year)")
	flags.BoolVar(&o.voter, "voter", false, "mark the credential as a voter's")
	return cmd
}

func (o *issueOptions) issue(cmd *cobra.Command, subject string) error {
	namespace, label, _ := strings.Cut(subject, "/")
	if err := signing.CheckNamespace(namespace); err != nil {
		return usageError{err}
	}
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return err
	}
	request := signing.Request{Namespace: namespace, Label: label, Life: time.Duration(o.life), Voter: o.voter}
	credential, err := authority.Issue(request, time.Now())
	if err != nil {
		return err
	}
	path := cmp.Or(o.out, strings.ReplaceAll(strings.TrimSuffix(subject, "/"), "/", "-")+".pem")
	if err := credential.WriteFile(path); err != nil {
		return err
	}
	cmd.PrintErrf("Wrote %s, for namespace %q of fleet %q, valid until %s.\n",
		path, namespace, authority.Fleet().Name(), formatTime(credential.Identity().NotAfter))
	cmd.PrintErrf("Next, start a node with it:\n  %s\n", commandLine("run", "--credential", path))
	return nil
}
