package cli

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

type rootRetireOptions struct {
	rootChangeOptions
	force, stolen bool
}

func newRootRetireCommand() *cobra.Command {
	var o rootRetireOptions
	cmd := &cobra.Command{
		Use:   "retire",
		Short: "Stop trusting the roots before the current one",
		Long: `Make the keys of the earlier roots worthless. It cannot be undone.

Credentials that those roots issued stop working, so replace them first. The
intermediates that the fleet's folder lists stay valid, with all that they issue.
So do the revocations, the partners, the policy, the ledger and the history.`,
		Example: `  a2a-node root retire
  a2a-node root retire --stolen --force`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().BoolVar(&o.force, "force", false, "cut off the nodes that still depend on an earlier root")
	cmd.Flags().BoolVar(&o.stolen, "stolen", false, "of what the earlier roots signed, keep only the revocations, the partners and the charter in the fleet's folder")
	o.register(cmd)
	return cmd
}

func (o *rootRetireOptions) run(cmd *cobra.Command) error {
	s, err := o.begin(cmd)
	if err != nil {
		return err
	}
	if len(s.lineage) == 0 {
		return errors.New("the fleet has only its first root, which cannot be retired\n  first replace it with `a2a-node root rotate`")
	}
	root := rootIn(s.kept)
	signed := int(root.GetRetired()) == len(s.lineage)
	if !signed {
		if root, err = o.draft(cmd, s); err != nil {
			return err
		}
	}
	if err := o.checkDependents(cmd, root); err != nil {
		return err
	}
	if !signed {
		authority, err := openAuthority(cmd, o.fleetDir)
		if err == nil {
			err = s.signAndKeep(authority, root)
		}
		if err != nil {
			return err
		}
	}
	if err := o.submit(cmd, s); err != nil {
		return err
	}
	cmd.PrintErrf("Retired every root before root %d, and adopted %s. The earlier keys are no longer needed.\n", len(s.roots), countOf(len(root.GetAdopted()), "intermediate"))
	if o.stolen {
		cmd.PrintErrln("A policy that an earlier root signed is void. Check `a2a-node policy show` and `a2a-node ledger status`.")
	}
	// A void revocation may have displaced one that is kept.
	if err := o.api.use(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		_, err := syncFolder(ctx, cmd, c, s.folder)
		return err
	}); err != nil {
		return fmt.Errorf("the node has the retirement, but: %w\n%s", err, resubmitAdvice)
	}
	return showRoots(cmd, o.fleetDir, o.api.json)
}

// draft words the retirement of all roots but the folder's last.
func (o *rootRetireOptions) draft(cmd *cobra.Command, s rootState) (*peerv1.Root, error) {
	if int(rootIn(s.held).GetRetired()) == len(s.lineage) {
		return nil, errors.New("the fleet has retired those roots already, through another copy of its folder\n  copy roots/ from that one")
	}
	root := &peerv1.Root{Lineage: s.lineage, Retired: uint32(len(s.lineage))}
	revocations, err := s.folder.Revocations()
	if err != nil {
		return nil, err
	}
	charter, err := s.folder.Charter()
	if err != nil {
		return nil, err
	}
	if charter != nil {
		root.Kept = append(root.Kept, charter.ID[:])
	}
	if !o.stolen {
		held, others, err := o.heldByNode(cmd, s.folder)
		if err != nil {
			return nil, err
		}
		revocations, root.Kept = append(revocations, held...), append(root.Kept, others...)
	}
	partners, err := o.partnersToKeep(cmd, s.folder)
	if err != nil {
		return nil, err
	}
	for _, kept := range slices.Concat(revocations, partners) {
		root.Kept = append(root.Kept, kept.ID[:])
	}

	issued, err := ca.ListIssued(o.fleetDir)
	for _, i := range issued {
		// A thief of the root can have invited nodes through any intermediate.
		if !o.stolen && i.Intermediate && i.Expires.After(time.Now()) && !slices.ContainsFunc(revocations, func(r *record.Unverified) bool { return revokes(r, i) }) {
			root.Adopted = append(root.Adopted, i.Fingerprint)
		}
	}
	return record.NewRoot(root, time.Now()).GetRoot(), err
}

// heldByNode returns the node's revocations, and the ids of its charter and its policy's rules.
func (o *rootRetireOptions) heldByNode(cmd *cobra.Command, folder *fleetfolder.Folder) (revocations []*record.Unverified, others [][]byte, err error) {
	err = o.api.use(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		_, anchors, err := c.Anchors(ctx)
		if err != nil {
			return err
		}
		var charter *record.Unverified
		if revocations, charter = signedByRoot(folder.Fleet, anchors); charter != nil {
			others = append(others, charter.ID[:])
		}
		policy, err := c.Policy(ctx)
		if err != nil || policy.GetId() == "" {
			return err
		}
		id, err := hex.DecodeString(policy.GetId())
		others = append(others, id)
		return err
	})
	return revocations, others, err
}

func (o *rootRetireOptions) checkDependents(cmd *cobra.Command, root *peerv1.Root) error {
	preview, err := previewRoot(cmd, &o.api, root)
	if err != nil {
		return err
	}
	dependent := preview.GetDependentNodes()
	if len(dependent) > 0 && !o.force {
		return fmt.Errorf("nothing was retired: these nodes still depend on an earlier root: %s\n"+
			"  give each a new credential from `a2a-node issue`, or cut them off with --force", strings.Join(dependent, ", "))
	}
	if nodes := slices.Concat(dependent, preview.GetAbsentNodes()); len(nodes) > 0 {
		cmd.PrintErrf("Warning: these nodes need a new credential to return: %s.\n", printable(strings.Join(nodes, ", ")))
	}
	return nil
}

// partnersToKeep returns the last record of each partner, for a retirement. After a theft the node's count only
// if they remove: voiding a removal would bring back the record before it.
func (o *rootRetireOptions) partnersToKeep(cmd *cobra.Command, folder *fleetfolder.Folder) ([]*record.Unverified, error) {
	kept, err := folder.Partners()
	if err != nil {
		return nil, err
	}
	err = addHeldPartners(cmd, &o.api, folder, func(held *record.Unverified) {
		if !o.stolen || held.GetPartner().GetRemoved() {
			kept.Add(held)
		}
	})
	return slices.Collect(maps.Values(kept)), err
}
