package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// checkWholeFleet fails if the node has never met another, though the folder has issued a
// credential that another may hold. A node cannot tell that by itself: with no --join it
// may be a fleet of one. submitted is this command's revocation, or nil.
func checkWholeFleet(ctx context.Context, c *client.Client, folder *fleetfolder.Folder, submitted *record.Unverified) error {
	status, err := c.Status(ctx)
	if err != nil || !status.GetIsolated() {
		return err
	}
	others, err := otherCredentials(folder, status, submitted)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.Intermediate {
			preview, err := c.PreviewRevocation(ctx, &a2anodev1.PreviewRevocationRequest{CredentialId: other.ID})
			if err != nil {
				return err
			}
			if len(preview.GetNodes()) > 0 {
				continue // It issued the node's own.
			}
		}
		return fmt.Errorf("it has met no other node, and none that holds %.12s, which was issued from %s, so it has not reached the fleet\n%s\n"+
			"  if this node is the whole fleet, nothing is left to do, and --alone says so", other.ID, folder.Dir, resubmitAdvice)
	}
	return nil
}

// otherCredentials lists what was valid until this command, less the node's own.
func otherCredentials(folder *fleetfolder.Folder, node *a2anodev1.Status, submitted *record.Unverified) ([]ca.Issued, error) {
	issued, err := ca.ListIssued(folder.Dir)
	if err != nil {
		return nil, err
	}
	kept, err := folder.Revocations()
	if err != nil {
		return nil, err
	}
	var own ca.Issued
	if i := slices.IndexFunc(issued, func(i ca.Issued) bool { return i.ID == node.GetCredentialId() }); i >= 0 {
		own = issued[i]
	}
	return slices.DeleteFunc(issued, func(i ca.Issued) bool {
		// A fleet of one rotates its credential. A node that publishes nothing is no such fleet.
		rotated := node.GetCounts().GetPublished() > 0 && !i.Intermediate && i.Namespace == own.Namespace && i.Label == own.Label
		revokedBefore := (submitted == nil || !revokes(submitted, i)) &&
			slices.ContainsFunc(kept, func(r *record.Unverified) bool { return revokes(r, i) })
		return i.ID == own.ID || rotated || revokedBefore || i.Expires.Before(time.Now())
	}), nil
}
