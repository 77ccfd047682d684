package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/signing/intermediate"
)

type issueOptions struct {
	fleetDir     string
	out          string
	life         duration
	voter        bool
	intermediate bool
	namespaces   []string
	csr          string
	list         bool
	json         bool
}

func newIssueCommand() *cobra.Command {
	var o issueOptions
	cmd := &cobra.Command{
		Use:   "issue NAMESPACE[/LABEL]",
		Short: "Make a credential for a team's nodes",
		Long: `Make a credential: one file that lets a node join the fleet and publish in one
namespace. Replicas may share it. LABEL tells a team's credentials apart. No
node has to be running, and an existing file is never overwritten.

The credential's id is printed and kept in the fleet's folder, so that it can be
revoked even if the file is lost. --list shows what is kept.

With --intermediate the argument is a name, and the result is a folder with which
an issuer makes credentials: a node with --issuer, or another such as cert-manager.
--namespace limits what it may admit, and bars it from making voters.`,
		Example: `  a2a-node issue payments
  a2a-node issue payments/canary --expires 30d --out canary.pem
  a2a-node issue --list
  a2a-node issue --intermediate eu --namespace payments --namespace 'team-*'`,
		Args:              o.checkArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	registerFleetDir(cmd, &o.fleetDir)
	flags.StringVar(&o.out, "out", "", "write to `FILE` (default NAMESPACE.pem, or NAMESPACE-LABEL.pem; for an intermediate, the folder NAME)")
	flags.Var(&o.life, "expires", "the credential's life, a `DURATION` such as 90d or 12h (default one year)")
	flags.BoolVar(&o.voter, "voter", false, "let the credential's nodes vote in the ledger")
	flags.BoolVar(&o.intermediate, "intermediate", false, "make an intermediate authority for an issuer")
	flags.StringSliceVar(&o.namespaces, "namespace", nil, "with --intermediate, let it admit only `NAMESPACE`, or those that match PREFIX* (repeatable)")
	flags.StringVar(&o.csr, "csr", "", "with --intermediate, certify the key of the request in `FILE` and make none")
	flags.BoolVar(&o.list, "list", false, "list what was issued and revoked from this folder, and issue nothing")
	flags.BoolVar(&o.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("list", "voter", "intermediate")
	cmd.MarkFlagsMutuallyExclusive("list", "out")
	cmd.MarkFlagsMutuallyExclusive("list", "expires")
	return cmd
}

func (o *issueOptions) checkArguments(cmd *cobra.Command, args []string) error {
	switch {
	case cmd.Flags().Changed("csr") && (!o.intermediate || o.csr == ""):
		return usagef("--csr needs a file, and --intermediate")
	case cmd.Flags().Changed("namespace") && !o.intermediate:
		return usagef("--namespace needs --intermediate; a credential's namespace is the argument")
	case cmd.Flags().Changed("namespace") && intermediate.Scope(o.namespaces).Check() != nil:
		return usagef("--namespace: %w", intermediate.Scope(o.namespaces).Check())
	case o.list:
		return arguments()(cmd, args)
	case o.intermediate && len(args) == 0:
		return usagef("an intermediate needs a name, as in:\n  %s", commandLine("issue", "--intermediate", "cluster-eu"))
	}
	return arguments("NAMESPACE")(cmd, args)
}

func (o *issueOptions) run(cmd *cobra.Command, args []string) error {
	switch {
	case o.list:
		return o.printList(cmd)
	case o.intermediate:
		return o.issueIntermediate(cmd, args[0])
	}
	return o.issueCredential(cmd, args[0])
}

func (o *issueOptions) issueCredential(cmd *cobra.Command, subject string) error {
	namespace, label, _ := strings.Cut(subject, "/")
	if err := signing.CheckNamespace(namespace); err != nil {
		return usageError{err}
	}
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return err
	}
	if err := checkNotRevoked(&fleetfolder.Folder{Dir: o.fleetDir, Fleet: authority.Fleet()}, namespace); err != nil {
		return err
	}
	path := cmp.Or(o.out, strings.ReplaceAll(strings.TrimSuffix(subject, "/"), "/", "-")+".pem")
	request := ca.Request{Namespace: namespace, Label: label, Life: time.Duration(o.life), Voter: o.voter}
	issued, err := authority.IssueFile(path, request, time.Now())
	if err != nil {
		return err
	}
	next := []string{"run", "--credential", path}
	if o.voter {
		next = append(next, "--voter")
	}
	cmd.PrintErrf("Wrote %s, for namespace %q of fleet %q, valid until %s.\n",
		path, namespace, authority.Fleet().Name(), formatTime(issued.Expires))
	defer cmd.PrintErrf("Next, start a node with it:\n  %s\n", commandLine(next...))
	return o.printIssued(cmd, issued)
}

// checkNotRevoked refuses a credential that a revocation by a faster clock would cover.
func checkNotRevoked(folder *fleetfolder.Folder, namespace string) error {
	revocations, _ := folder.Revocations() // One that cannot be read is no reason to issue nothing.
	for _, unverified := range revocations {
		if revokes(unverified, ca.Issued{ID: "new", Namespace: namespace, IssuedAt: time.Now()}) {
			return fmt.Errorf("namespace %s is revoked up to %s, which is after this machine's clock\n  check the clock, or wait until then", namespace, formatTime(unverified.Time()))
		}
	}
	return nil
}

func (o *issueOptions) issueIntermediate(cmd *cobra.Command, name string) error {
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return err
	}
	dir := cmp.Or(o.out, name)
	request := ca.IntermediateRequest{Label: name, Life: time.Duration(o.life), Namespaces: o.namespaces, CSR: o.csr}
	issued, err := authority.IssueIntermediate(dir, request, time.Now())
	if err != nil {
		return err
	}
	cmd.PrintErrf("Wrote the folder %s, an intermediate of fleet %q, valid until %s.\n", dir, authority.Fleet().Name(), formatTime(issued.Expires))
	if o.namespaces == nil {
		cmd.PrintErrln("Guard its key: it admits nodes to every namespace, and voters.")
		cmd.PrintErrln("For a node with --issuer, limit it with --namespace.")
	} else {
		cmd.PrintErrf("Guard its key: it admits nodes to %s.\n", strings.Join(o.namespaces, ", "))
		defer cmd.PrintErrf("Next, start an issuer with it:\n  %s\n", commandLine("run", "--issuer", dir))
	}
	return o.printIssued(cmd, issued)
}

func (o *issueOptions) printIssued(cmd *cobra.Command, issued ca.Issued) error {
	if o.json {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(issued)
	}
	if isTerminal(cmd.OutOrStdout()) {
		cmd.PrintErrln("Its id, by which it can be revoked:")
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), issued.ID)
	return err
}
