package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/client"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing"
)

type revokeOptions struct {
	api                   apiOptions
	credential, namespace string
	fleetDir              string
	out, apply            string
	dryRun, force         bool
}

func newRevokeCommand() *cobra.Command {
	var o revokeOptions
	cmd := &cobra.Command{
		Use:   "revoke --credential FILE|ID | --namespace NS | --apply FILE",
		Short: "Revoke a credential, or all of a namespace's",
		Long: `Revoke a credential or an intermediate, or every credential that a namespace has
been issued until now. Each node that hears of it drops what the key signed and
closes its links to it. Any node takes a revocation, and no voter has to be up.
It cannot be undone.

To keep the root key off the network, sign with --out where the key is, and
submit that file with --apply from anywhere.`,
		Example: `  a2a-node revoke --credential payments.pem --dry-run
  a2a-node revoke --credential 3f9c41d07be2
  a2a-node revoke --namespace payments --out revocation.json
  a2a-node revoke --apply revocation.json`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.credential, "credential", "", "revoke the key of this `FILE|ID`; the start of an issued one's id is enough")
	flags.StringVar(&o.namespace, "namespace", "", "revoke every credential issued so far for `NS`")
	flags.StringVar(&o.fleetDir, "fleet", defaultFleetDir, "the `DIR` that init made")
	flags.BoolVar(&o.dryRun, "dry-run", false, "list the nodes and agents that would go, and sign nothing")
	flags.StringVar(&o.out, "out", "", "only sign, and write the revocation to `FILE`")
	flags.StringVar(&o.apply, "apply", "", "submit the revocation in `FILE`, which needs no root key")
	flags.BoolVar(&o.force, "force", false, "revoke an id or a namespace that neither the fleet's folder nor the node knows")
	o.api.register(cmd)
	cmd.MarkFlagsOneRequired("credential", "namespace", "apply")
	cmd.MarkFlagsMutuallyExclusive("credential", "namespace", "apply")
	cmd.MarkFlagsMutuallyExclusive("out", "apply", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("out", "json")
	return cmd
}

func (o *revokeOptions) run(cmd *cobra.Command) error {
	// With an unset shell variable, --out would otherwise revoke at once.
	for _, name := range []string{"credential", "namespace", "out", "apply"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
	}
	if o.apply != "" {
		signed, err := readRevocation(o.apply)
		if err != nil {
			return err
		}
		return o.submit(cmd, signed)
	}
	fleet, err := signing.LoadFleet(o.fleetDir)
	if err != nil {
		return err
	}
	target, err := o.findTarget(fleet)
	if err != nil {
		return err
	}
	if o.out != "" {
		return o.signToFile(cmd, target)
	}
	return o.revoke(cmd, fleet, target)
}

func (o *revokeOptions) revoke(cmd *cobra.Command, fleet *signing.Fleet, target revokeTarget) error {
	preview, err := call(cmd, &o.api, func(ctx context.Context, c *client.Client) (*a2anodev1.Revocation, error) {
		if err := checkSameFleet(ctx, c, fleet, o.fleetDir); err != nil {
			return nil, err
		}
		return c.PreviewRevocation(ctx, &a2anodev1.PreviewRevocationRequest{CredentialId: target.keyID, Namespace: target.namespace})
	})
	if err != nil {
		return err
	}
	inUse := len(preview.GetNodes())+len(preview.GetInstances()) > 0
	if !target.issued && !inUse && !preview.GetRevokedBefore() && !o.force {
		return o.errUnknown(target, ", and the node knows nothing that it signed")
	}
	if o.dryRun {
		cmd.PrintErrf("Revoking %s would %s. Nothing was changed.\n", target, describeEffect(preview, "cut off", "remove"))
		o.describeCutOff(cmd, preview.GetNodes())
		return o.print(cmd, preview)
	}
	signed, err := o.sign(cmd, target)
	if err != nil {
		return err
	}
	return o.submit(cmd, signed)
}

func (o *revokeOptions) errUnknown(target revokeTarget, more string) error {
	return fmt.Errorf("nothing was revoked: %s is not among those issued from %s%s\n"+
		"  check it against \"a2a-node issue --list\"; if another issuer made it, add --force", target, o.fleetDir, more)
}

func (o *revokeOptions) sign(cmd *cobra.Command, target revokeTarget) (*peerv1.SignedRecord, error) {
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return nil, err
	}
	claim, err := cardstore.SignAsRoot(authority, target.record(time.Now()))
	if err != nil {
		return nil, fmt.Errorf("cannot sign the revocation: %w", err)
	}
	return claim.Signed, nil
}

func (o *revokeOptions) signToFile(cmd *cobra.Command, target revokeTarget) error {
	if !target.issued && !o.force {
		return o.errUnknown(target, "")
	}
	signed, err := o.sign(cmd, target)
	if err != nil {
		return err
	}
	if err := writeRevocation(o.out, signed); err != nil {
		return err
	}
	cmd.PrintErrf("Wrote %s, which revokes %s.\nIt has no effect until a node has it:\n  %s\n",
		o.out, target, commandLine("revoke", "--apply", o.out))
	return nil
}

func (o *revokeOptions) submit(cmd *cobra.Command, signed *peerv1.SignedRecord) error {
	done, err := call(cmd, &o.api, func(ctx context.Context, c *client.Client) (*a2anodev1.Revocation, error) {
		return c.Revoke(ctx, signed)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w\n  the revocation may not have arrived; it is safe to submit it again", err)
	}
	if err != nil {
		return err
	}
	target := revokeTarget{keyID: done.GetCredentialId(), namespace: done.GetNamespace()}
	if done.GetRevokedBefore() && target.keyID != "" {
		cmd.PrintErrf("The node had the revocation of %s already.\n", target)
	} else {
		cmd.PrintErrf("Revoked %s, which %s.\n", target, describeEffect(done, "cuts off", "removes"))
	}
	if target.namespace != "" {
		cmd.PrintErrf("Credentials issued from %s on will work.\n", formatTimestamp(done.GetIssuedBefore()))
	}
	return o.print(cmd, done)
}

func describeEffect(r *a2anodev1.Revocation, cut, remove string) string {
	return fmt.Sprintf("%s %s and %s %s", cut, counted(len(r.GetNodes()), "node"), remove, counted(len(r.GetInstances()), "instance"))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (o *revokeOptions) print(cmd *cobra.Command, r *a2anodev1.Revocation) error {
	if o.api.json {
		return printJSON(cmd.OutOrStdout(), r)
	}
	if len(r.GetInstances()) == 0 {
		return nil
	}
	t := newTable("AGENT", "VERSION", "REGION", "NODE")
	for _, i := range r.GetInstances() {
		t.add(i.GetAgent(), orDash(i.GetVersion()), i.GetRegion(), i.GetNode())
	}
	return printTables(cmd.OutOrStdout(), t)
}

// checkSameFleet keeps the root from signing on the word of another fleet's node.
func checkSameFleet(ctx context.Context, c *client.Client, fleet *signing.Fleet, dir string) error {
	theirs, err := c.Fleet(ctx)
	if err != nil || theirs.GetId() == fleet.ID() {
		return err
	}
	return fmt.Errorf("the node belongs to fleet %.80q (root %.12s), and %s to fleet %q (root %.12s)\n"+
		"  name another node with --api, or another folder with --fleet", theirs.GetName(), theirs.GetId(), dir, fleet.Name(), fleet.ID())
}
