package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

var errNoPartners = errors.New("that node runs an older release, which knows no partners\n  upgrade it, or name another with --api")

func listPartners(ctx context.Context, c *client.Client) (*a2anodev1.Partners, error) {
	list, err := c.Partners(ctx)
	if status.Code(err) == codes.Unimplemented {
		err = errNoPartners
	}
	return list, err
}

// heldPartners returns the node's records that the folder's root has signed.
func heldPartners(ctx context.Context, c *client.Client, folder *fleetfolder.Folder) (fleetfolder.Partners, error) {
	if _, err := listPartners(ctx, c); err != nil { // A node that is older, or has not synced, would seem to hold none.
		return nil, err
	}
	records, err := c.PartnerRecords(ctx)
	held := make(fleetfolder.Partners)
	for _, signed := range records {
		if r, err := record.ParsePartner(folder.Fleet, signed); err == nil {
			held.Add(r)
		}
	}
	return held, err
}

// addHeldPartners gives add each of [heldPartners].
func addHeldPartners(cmd *cobra.Command, api *apiOptions, folder *fleetfolder.Folder, add func(*record.Unverified)) error {
	return api.use(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		if err := checkSameFleet(ctx, c, folder); err != nil {
			return err
		}
		held, err := heldPartners(ctx, c, folder)
		for _, r := range held {
			add(r)
		}
		return err
	})
}

// resubmitPartners gives the node the changes of partner that only the folder has. It takes none from the
// node: unlike a revocation, one that a thief of the root has signed would give something away.
func resubmitPartners(ctx context.Context, cmd *cobra.Command, c *client.Client, folder *fleetfolder.Folder) error {
	kept, unreadable := folder.Partners()
	if len(kept) == 0 {
		return unreadable
	}
	held, err := heldPartners(ctx, c, folder)
	if errors.Is(err, errNoPartners) {
		return unreadable
	} else if err != nil {
		return errors.Join(err, unreadable)
	}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		if !held.IsNews(kept[name]) {
			continue
		}
		if _, err := c.UpdatePartner(ctx, kept[name].Signed); err != nil {
			return errors.Join(fmt.Errorf("cannot resubmit the change of partner %s that the node lacks: %w", name, err), unreadable)
		}
		cmd.PrintErrf("Resubmitted the change of partner %s that the node lacked.\n", name)
	}
	return unreadable
}
