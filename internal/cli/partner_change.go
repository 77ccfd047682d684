package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// partnerOptions are common to the commands that change a partner.
type partnerOptions struct {
	api           apiOptions
	fleetDir, out string
}

func (o *partnerOptions) register(cmd *cobra.Command, signs bool) {
	registerFleetDir(cmd, &o.fleetDir)
	if o.api.register(cmd); signs {
		cmd.Flags().StringVar(&o.out, "out", "", "only sign, and write the change to `FILE` for \"partner apply\"")
		cmd.MarkFlagsMutuallyExclusive("out", "json")
	}
}

func newPartnerAddCommand() *cobra.Command {
	var o partnerOptions
	var root string
	var terms record.Terms
	cmd := &cobra.Command{
		Use:   "add NAME --root FILE [--export NS/NAME|NS/*]...",
		Short: "Make another fleet a partner, or replace its exports",
		Long: `Make another fleet a partner under NAME, through any node. That fleet does the
same with this one, and each runs a node with --partner. FILE is what
"a2a-node root export" prints there, or its root.crt. Neither holds a key.

For a partner that the fleet has, the --export and --allow given replace all
earlier ones.`,
		Example:           "  a2a-node partner add globex --root globex-root.pem --export payments/fraud-scorer --export 'support/*'",
		Args:              arguments("NAME"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if root == "" {
				return usagef("add needs --root FILE, which the other fleet gets from `a2a-node root export`")
			}
			var theirs *signing.Fleet
			if theirs, terms.Pinned, err = fleetfolder.ReadPartnerRoot(root); err != nil {
				return err
			}
			if _, err := record.AddPartner(args[0], theirs, terms, 0, time.Now()); err != nil {
				return usageError{err}
			}
			return o.change(cmd, func(known fleetfolder.Partners) (*peerv1.Record, error) {
				return draftPartner(args[0], theirs, terms, known)
			})
		},
	}
	cmd.Flags().StringVar(&root, "root", "", "the `FILE` with the other fleet's root certificate")
	cmd.Flags().StringSliceVar(&terms.Exports, "export", nil, "give it the agent `NS/NAME`, or with NS/* all of a namespace (repeatable)")
	cmd.Flags().StringSliceVar(&terms.Allow, "allow", nil, "let nodes call its agents in the private range `CIDR` (repeatable)")
	o.register(cmd, true)
	return cmd
}

func newPartnerRemoveCommand() *cobra.Command {
	var o partnerOptions
	cmd := &cobra.Command{
		Use:               "remove NAME",
		Short:             "End a partnership",
		Long:              "Remove a partner, through any node. Its links end, and its agents leave every node.",
		Example:           "  a2a-node partner remove globex",
		Args:              arguments("NAME"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.change(cmd, func(known fleetfolder.Partners) (*peerv1.Record, error) {
				held := known[args[0]]
				if held == nil {
					return nil, fmt.Errorf("the fleet has no partner named %.80q\n  `a2a-node partner list` names them", args[0])
				}
				theirs, err := signing.ParseFleet(held.GetPartner().GetRoot())
				if err != nil {
					return nil, err
				}
				removal := record.RemovePartner(args[0], theirs, held.GetSequence(), time.Now())
				removal.GetPartner().Pinned = held.GetPartner().GetPinned() // For the day that it is added again.
				return removal, nil
			})
		},
	}
	o.register(cmd, true)
	return cmd
}

func newPartnerApplyCommand() *cobra.Command {
	var o partnerOptions
	cmd := &cobra.Command{
		Use:     "apply FILE",
		Short:   "Submit a change that --out has written, with no root key",
		Example: "  a2a-node partner apply globex.json",
		Args:    arguments("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			signed, err := fleetfolder.ReadPartner(args[0])
			if err != nil {
				return err
			}
			if err := o.submit(cmd, signed); err != nil {
				return err
			}
			if folder := findFolder(o.fleetDir); folder != nil && (record.Verifier{Fleet: folder.Fleet}).VerifyRoot(signed) == nil {
				return folder.KeepPartner(signed)
			}
			return nil
		},
	}
	o.register(cmd, false)
	return cmd
}

// change signs what draft returns, given the last record of each partner, and keeps and submits that.
func (o *partnerOptions) change(cmd *cobra.Command, draft func(fleetfolder.Partners) (*peerv1.Record, error)) error {
	if cmd.Flags().Changed("out") && o.out == "" { // With an unset shell variable, it would otherwise act at once.
		return usagef("--out is empty")
	}
	folder, err := fleetfolder.Open(o.fleetDir)
	if err != nil {
		return err
	}
	known, err := folder.Partners()
	if err == nil && o.out == "" {
		err = addHeldPartners(cmd, &o.api, folder, known.Add)
	}
	if err != nil {
		return err
	}
	unsigned, err := draft(known)
	if err != nil {
		return err
	}
	signed, err := o.sign(cmd, folder, unsigned)
	if err != nil {
		return err
	}
	if o.out != "" {
		return o.keepAndWrite(cmd, folder, signed)
	}
	if err := folder.KeepPartner(signed); err != nil {
		return err
	}
	if err := o.submit(cmd, signed); err != nil {
		return fmt.Errorf("%s has the change, but the fleet may not: %w\n%s", folder.Dir, err, resubmitAdvice)
	}
	return nil
}

func (o *partnerOptions) sign(cmd *cobra.Command, folder *fleetfolder.Folder, unsigned *peerv1.Record) (*record.Unverified, error) {
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return nil, err
	}
	signed, err := record.SignAsRoot(authority, unsigned)
	if err != nil {
		return nil, fmt.Errorf("cannot sign the change of partner: %w", err)
	}
	return record.ParsePartner(folder.Fleet, signed.Signed) // What no node would take is not kept.
}

func (o *partnerOptions) keepAndWrite(cmd *cobra.Command, folder *fleetfolder.Folder, signed *record.Unverified) error {
	if err := writeSigned(o.out, "change of partner", signed); err != nil {
		return err
	}
	if err := folder.KeepPartner(signed); err != nil {
		return errors.Join(err, os.Remove(o.out))
	}
	cmd.PrintErrf("Wrote %s. It has no effect until a node has it:\n  %s\n%s keeps it too, so the next command that resubmits from that folder submits it.\n",
		o.out, commandLine("partner", "apply", o.out), folder.Dir)
	return nil
}

func (o *partnerOptions) submit(cmd *cobra.Command, signed *record.Unverified) error {
	var list *a2anodev1.Partners
	p, err := call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) (_ *a2anodev1.Partner, err error) {
		if list, err = listPartners(ctx, c); err != nil {
			return nil, err
		}
		return c.UpdatePartner(ctx, signed.Signed)
	})
	if err != nil {
		return err
	}
	describePartnerChange(cmd, p, list)
	if o.api.json {
		return printJSON(cmd.OutOrStdout(), p)
	}
	return nil
}
