package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// rootChangeOptions are common to the commands that change the roots.
type rootChangeOptions struct {
	api      apiOptions
	fleetDir string
}

func (o *rootChangeOptions) register(cmd *cobra.Command) {
	registerFleetDir(cmd, &o.fleetDir)
	o.api.register(cmd)
}

// begin refuses a node or a fleet with which no change of root is safe.
func (o *rootChangeOptions) begin(cmd *cobra.Command) (rootState, error) {
	s, err := readRootState(o.fleetDir)
	if err != nil {
		return s, err
	}
	preview, err := call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) (*a2anodev1.RootPreview, error) {
		if err := checkSameFleet(ctx, c, s.folder); err != nil {
			return nil, err
		}
		return c.PreviewRoot(ctx, nil)
	})
	if err != nil {
		return s, err
	}
	if older := preview.GetOlderNodes(); len(older) > 0 {
		return s, fmt.Errorf("nothing was changed: these nodes run an older release, which knows only the first root: %s\n  upgrade them first", strings.Join(older, ", "))
	}
	if preview.GetCurrent() != nil {
		if s.held, err = record.ParseRoot(s.folder.Fleet, preview.GetCurrent()); err != nil {
			return s, err
		}
	}
	if theirs := rootIn(s.held).GetLineage(); !s.lineage.Extends(theirs) {
		return s, fmt.Errorf("nothing was changed: the node's root is %.12s, which %s does not hold\n"+
			"  use the copy of the folder that made it; if there is none, the root has been stolen", theirs[len(theirs)-1], o.fleetDir)
	}
	return s, nil
}

func previewRoot(cmd *cobra.Command, api *apiOptions, root *peerv1.Root) (*a2anodev1.RootPreview, error) {
	return call(cmd.Context(), api, func(ctx context.Context, c *client.Client) (*a2anodev1.RootPreview, error) {
		return c.PreviewRoot(ctx, root)
	})
}

// signAndKeep makes a change of root the folder's last.
func (s *rootState) signAndKeep(authority *ca.Authority, root *peerv1.Root) (err error) {
	if s.kept, err = record.SignAsRoot(authority, record.NewRoot(root, time.Now())); err != nil {
		return fmt.Errorf("cannot sign the change of root: %w", err)
	}
	return s.folder.KeepRoot(s.kept)
}

// submit gives the node the folder's last change of root.
func (o *rootChangeOptions) submit(cmd *cobra.Command, s rootState) error {
	err := ca.FinishRotation(o.fleetDir)
	if err == nil {
		err = o.api.use(cmd.Context(), func(ctx context.Context, c *client.Client) error {
			_, err := c.UpdateRoot(ctx, s.kept.Signed)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("%s has the change, but the fleet may not: %w\n  run this command again to finish", o.fleetDir, err)
	}
	return nil
}
