package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

type charterOptions struct {
	api      apiOptions
	fleetDir string
	force    bool
}

// withCharter makes cmd a command that has the root sign a change to the ledger.
func withCharter(action a2anodev1.DraftCharterRequest_Action, cmd *cobra.Command) *cobra.Command {
	var o charterOptions
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := &a2anodev1.DraftCharterRequest{Action: action, Force: o.force}
		if len(args) > 0 {
			request.Voter = args[0]
		}
		return o.run(cmd, request)
	}
	registerFleetDir(cmd, &o.fleetDir)
	if action == a2anodev1.DraftCharterRequest_ACTION_RECOVER {
		cmd.Flags().BoolVar(&o.force, "force", false, "accept that what only the missing voters hold is lost")
	}
	o.api.register(cmd)
	return cmd
}

func (o *charterOptions) run(cmd *cobra.Command, request *a2anodev1.DraftCharterRequest) error {
	folder, err := fleetfolder.Open(o.fleetDir)
	if err != nil {
		return err
	}
	rec, err := call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) (*peerv1.Record, error) {
		if err := requireFolderCharter(ctx, cmd, c, folder, request); err != nil {
			return nil, err
		}
		return draftCharter(ctx, cmd, c, folder.Fleet, request)
	})
	if err != nil {
		return err
	}
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return err
	}
	rec.SignedAt = time.Now().UnixMilli()
	unverified, err := record.SignAsRoot(authority, rec)
	if err != nil {
		return fmt.Errorf("cannot sign the charter: %w", err)
	}
	ledger, err := o.keepAndSubmit(cmd, folder, unverified)
	if err != nil {
		return err
	}
	cmd.PrintErrln(printable(describeCharter(request, rec.GetCharter())))
	return printLedger(cmd, o.api.json, ledger)
}

// keepAndSubmit keeps the charter first, so that none takes effect without the folder's knowing.
func (o *charterOptions) keepAndSubmit(cmd *cobra.Command, folder *fleetfolder.Folder, unverified *record.Unverified) (*a2anodev1.Ledger, error) {
	if err := folder.KeepCharter(unverified); err != nil {
		return nil, err
	}
	ledger, err := call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) (*a2anodev1.Ledger, error) {
		return c.EnactCharter(ctx, unverified.Signed)
	})
	if code := status.Code(err); code == codes.FailedPrecondition || code == codes.InvalidArgument {
		return nil, errors.Join(err, folder.DropCharter(unverified))
	}
	return ledger, err
}

func describeCharter(request *a2anodev1.DraftCharterRequest, charter *peerv1.Charter) string {
	switch request.GetAction() {
	case a2anodev1.DraftCharterRequest_ACTION_REMOVE:
		return fmt.Sprintf("Removed voter %s.", request.GetVoter())
	case a2anodev1.DraftCharterRequest_ACTION_RECOVER:
		return fmt.Sprintf("Began epoch %d of the ledger on node %s.", charter.GetEpoch(), charter.GetFounder())
	default:
		return fmt.Sprintf("Founded the ledger on node %s.", charter.GetFounder())
	}
}

// requireFolderCharter refuses a node that lacks the folder's last charter. Only a recovery
// can go on from there, as after every data folder was lost.
func requireFolderCharter(ctx context.Context, cmd *cobra.Command, c *client.Client, folder *fleetfolder.Folder, request *a2anodev1.DraftCharterRequest) error {
	held, err := syncFolder(ctx, cmd, c, folder)
	if err != nil {
		return err
	}
	unknown, err := pinLedger(cmd, folder, held)
	switch {
	case unknown == nil:
		return err
	case request.GetAction() != a2anodev1.DraftCharterRequest_ACTION_RECOVER:
		return errUnknownCharter(folder, unknown, held)
	}
	request.LastSigned = unknown.Signed
	return nil
}

// draftCharter returns the node's draft, once it is shown to do what was asked.
func draftCharter(ctx context.Context, cmd *cobra.Command, c *client.Client, fleet *signing.Fleet, request *a2anodev1.DraftCharterRequest) (*peerv1.Record, error) {
	draft, err := c.DraftCharter(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case request.GetAction() == a2anodev1.DraftCharterRequest_ACTION_RECOVER && !request.GetForce():
		// A node of an earlier version does not insist.
		return nil, errors.New("a recovery loses whatever only the missing voters hold\n  bring them back, or if they are stopped for good add --force")
	case draft.GetWarning() != "":
		cmd.PrintErrf("Warning: %s.\n", printable(draft.GetWarning()))
	}
	peers, err := c.Peers(ctx)
	if err != nil {
		return nil, err
	}
	rec, err := checkDraft(fleet, request, peers, draft)
	if err != nil {
		return nil, fmt.Errorf("the root did not sign, since the node's draft %w\n  try through another node, and find out what is wrong with this one", err)
	}
	return rec, nil
}
