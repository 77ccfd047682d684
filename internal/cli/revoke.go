package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

type revokeOptions struct {
	api                     apiOptions
	credential, namespace   string
	fleetDir                string
	out, apply              string
	dryRun, force, resubmit bool
	alone                   bool
}

func newRevokeCommand() *cobra.Command {
	var o revokeOptions
	cmd := &cobra.Command{
		Use:   "revoke --credential FILE|ID | --namespace NS | --apply FILE | --resubmit",
		Short: "Revoke a credential, or all of a namespace's",
		Long: `Revoke a credential or an intermediate, or every credential that a namespace has
been issued until now. Each node that hears of it drops what the key signed and
closes its links to it. Any node takes a revocation, and no voter has to be up.
It cannot be undone.

The fleet's folder keeps each revocation. This command, "policy apply" and those
that change the ledger give the node any that it lacks; --resubmit does only that.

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
	registerFleetDir(cmd, &o.fleetDir)
	flags.BoolVar(&o.dryRun, "dry-run", false, "list the nodes and agents that would go, and sign nothing")
	flags.StringVar(&o.out, "out", "", "only sign, and write the revocation to `FILE`")
	flags.StringVar(&o.apply, "apply", "", "submit the revocation in `FILE`, which needs no root key")
	flags.BoolVar(&o.resubmit, "resubmit", false, "give the node every revocation in the fleet's folder that it lacks, which needs no root key")
	flags.BoolVar(&o.force, "force", false, "revoke an id or a namespace that neither the fleet's folder nor the node knows")
	flags.BoolVar(&o.alone, "alone", false, "the node is the whole fleet, though it has not seen every credential that was issued")
	o.api.register(cmd)
	cmd.MarkFlagsOneRequired("credential", "namespace", "apply", "resubmit")
	cmd.MarkFlagsMutuallyExclusive("credential", "namespace", "apply", "resubmit")
	cmd.MarkFlagsMutuallyExclusive("out", "apply", "dry-run", "resubmit")
	cmd.MarkFlagsMutuallyExclusive("out", "json", "resubmit")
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
		return o.applyFile(cmd)
	}
	folder, err := fleetfolder.Open(o.fleetDir)
	if err != nil {
		return err
	}
	if o.resubmit {
		return o.resubmitAll(cmd, folder)
	}
	target, err := o.findTarget(folder.Fleet)
	if err != nil {
		return err
	}
	if o.out != "" {
		return o.signToFile(cmd, folder, target)
	}
	return o.revoke(cmd, folder, target)
}

// applyFile needs no folder, but uses that of the revocation's fleet if it is there.
func (o *revokeOptions) applyFile(cmd *cobra.Command) error {
	unverified, err := fleetfolder.ReadRevocation(o.apply)
	if err != nil {
		return err
	}
	if folder := findFolder(o.fleetDir); folder != nil && (record.Verifier{Fleet: folder.Fleet}).VerifyRoot(unverified) == nil {
		return o.keepAndSubmit(cmd, folder, unverified)
	}
	return o.submit(cmd, unverified)
}

func (o *revokeOptions) resubmitAll(cmd *cobra.Command, folder *fleetfolder.Folder) error {
	if err := o.exchange(cmd, folder, nil); err != nil {
		return err
	}
	cmd.PrintErrf("The node has every revocation that %s keeps.\n", folder.Dir)
	return nil
}

func (o *revokeOptions) revoke(cmd *cobra.Command, folder *fleetfolder.Folder, target revokeTarget) error {
	preview, err := call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) (*a2anodev1.Revocation, error) {
		if err := checkSameFleet(ctx, c, folder); err != nil {
			return nil, err
		}
		return c.PreviewRevocation(ctx, &a2anodev1.PreviewRevocationRequest{CredentialId: target.keyID, Namespace: target.namespace})
	})
	if err != nil {
		return err
	}
	inUse := len(preview.GetNodes())+len(preview.GetInstances())+int(preview.GetSealedInstances()) > 0
	if !target.issued && !inUse && !preview.GetRevokedBefore() && !o.force && !o.wasEnrolled(cmd, target.keyID) {
		return o.errUnknown(target, ", and the node knows nothing that it signed")
	}
	if o.dryRun {
		cmd.PrintErrf("Revoking %s would %s. Nothing was changed.\n", target, describeEffect(preview, "cut off", "remove"))
		o.describeCutOff(cmd, preview.GetNodes())
		return o.print(cmd, preview)
	}
	unverified, err := o.sign(cmd, target)
	if err != nil {
		return err
	}
	return errors.Join(o.keepAndSubmit(cmd, folder, unverified), target.checkCovered(unverified))
}

// keepAndSubmit lets nothing that is wrong with the folder delay a revocation.
func (o *revokeOptions) keepAndSubmit(cmd *cobra.Command, folder *fleetfolder.Folder, unverified *record.Unverified) error {
	unkept := folder.KeepRevocation(unverified)
	if err := o.submit(cmd, unverified); err != nil {
		return errors.Join(err, unkept)
	}
	if err := cmp.Or(unkept, o.exchange(cmd, folder, unverified)); err != nil {
		return fmt.Errorf("the node has this revocation, but: %w", err)
	}
	return nil
}

// exchange fails on a node that has met no other, if the folder's ledger or its credentials
// show a larger fleet. submitted is this command's revocation, or nil.
func (o *revokeOptions) exchange(cmd *cobra.Command, folder *fleetfolder.Folder, submitted *record.Unverified) error {
	return o.api.use(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		held, err := syncFolder(ctx, cmd, c, folder)
		if err != nil {
			return err
		}
		unknown, err := pinLedger(cmd, folder, held)
		switch {
		case err != nil || held != nil:
			return err
		case unknown == nil && o.alone:
			return nil
		case unknown == nil:
			return checkWholeFleet(ctx, c, folder, submitted)
		}
		peers, err := c.Peers(ctx)
		if err == nil && len(peers) <= 1 {
			err = fmt.Errorf("it knows no other node, nor the ledger that %s records, so it has not reached the fleet\n%s", folder.Dir, resubmitAdvice)
		}
		return err
	})
}

func (o *revokeOptions) errUnknown(target revokeTarget, more string) error {
	return fmt.Errorf("nothing was revoked: %s is not among those issued from %s%s\n"+
		"  check it against \"a2a-node issue --list\"; if another issuer made it, add --force", target, o.fleetDir, more)
}

func (o *revokeOptions) sign(cmd *cobra.Command, target revokeTarget) (*record.Unverified, error) {
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return nil, err
	}
	unverified, err := record.SignAsRoot(authority, target.record(time.Now()))
	if err != nil {
		return nil, fmt.Errorf("cannot sign the revocation: %w", err)
	}
	return unverified, nil
}

func (o *revokeOptions) signToFile(cmd *cobra.Command, folder *fleetfolder.Folder, target revokeTarget) error {
	if !target.issued && !o.force {
		return o.errUnknown(target, "")
	}
	unverified, err := o.sign(cmd, target)
	if err != nil {
		return err
	}
	if err := writeSigned(o.out, "revocation", unverified); err != nil {
		return err
	}
	if err := folder.KeepRevocation(unverified); err != nil {
		return errors.Join(err, os.Remove(o.out))
	}
	cmd.PrintErrf("Wrote %s, which revokes %s.\nIt has no effect until a node has it:\n  %s\n"+
		"%s keeps it too, so the next command that uses that folder with a node submits it.\n",
		o.out, target, commandLine("revoke", "--apply", o.out), folder.Dir)
	return target.checkCovered(unverified)
}

func (o *revokeOptions) submit(cmd *cobra.Command, unverified *record.Unverified) error {
	done, err := call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) (*a2anodev1.Revocation, error) {
		return c.Revoke(ctx, unverified.Signed)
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
	o.describeReach(cmd, done)
	if signing.RotationsOf(unverified.Signed.GetSignature()) > 0 {
		o.warnOfOlderNodes(cmd)
	}
	return o.print(cmd, done)
}

func describeEffect(r *a2anodev1.Revocation, cut, remove string) string {
	effect := fmt.Sprintf("%s %s and %s %s", cut, countOf(len(r.GetNodes()), "node"), remove, countOf(len(r.GetInstances()), "instance"))
	if sealed := int(r.GetSealedInstances()); sealed > 0 {
		effect += fmt.Sprintf(", and %s that this node cannot read", countOf(sealed, "private one"))
	}
	return effect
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
