package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const defaultFleetDir = "fleet"

const resubmitAdvice = "  run `a2a-node revoke --resubmit` with --api of a node that has joined the fleet"

// registerFleetDir adds --fleet to a command that needs the fleet's folder.
func registerFleetDir(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "fleet", defaultFleetDir, "the `DIR` that init made")
}

// findFolder returns the fleet's folder at path, or nil if there is none. The path
// may also be that of a certificate or a credential.
func findFolder(path string) *fleetfolder.Folder {
	if !ca.IsFleetFolder(path) {
		return nil
	}
	folder, _ := fleetfolder.Open(path) // The commands that cannot do without it say what is wrong.
	return folder
}

// checkSameFleet keeps the root from signing what another fleet's node asks for.
func checkSameFleet(ctx context.Context, c *client.Client, folder *fleetfolder.Folder) error {
	theirs, err := c.Fleet(ctx)
	if err != nil || theirs.GetId() == folder.Fleet.ID() {
		return err
	}
	return fmt.Errorf("the node belongs to fleet %.80q (root %.12s), and %s to fleet %q (root %.12s)\n"+
		"  name another node with --api, or another folder with --fleet", theirs.GetName(), theirs.GetId(), folder.Dir, folder.Fleet.Name(), folder.Fleet.ID())
}

// syncFolder gives the node the revocations and the changes of root or partner that only the folder
// has, and the folder the revocations that only the node has. It returns the node's charter, or nil.
func syncFolder(ctx context.Context, cmd *cobra.Command, c *client.Client, folder *fleetfolder.Folder) (*record.Unverified, error) {
	if err := checkSameFleet(ctx, c, folder); err != nil {
		return nil, err
	}
	root, err := resubmitRoot(ctx, cmd, c, folder)
	if err != nil {
		return nil, err
	}
	_, anchors, err := c.Anchors(ctx)
	if err != nil {
		return nil, err
	}
	held, charter := signedByRoot(folder.Fleet, anchors)
	kept, unreadable := folder.Revocations()
	for _, unverified := range fleetfolder.Missing(held, kept) {
		if signing.RotationsOf(unverified.Signed.GetSignature()) < len(root.GetLineage()) && int(root.GetRetired()) < len(root.GetLineage()) {
			continue // A root that has been replaced may have been stolen, so "root retire" decides.
		}
		if err := folder.KeepRevocation(unverified); err != nil {
			cmd.PrintErrf("Warning: the node has revocations that the folder lacks: %s\n", printable(err.Error()))
			break
		}
	}
	missing := fleetfolder.Missing(kept, held)
	for _, unverified := range missing {
		if _, err := c.Revoke(ctx, unverified.Signed); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot resubmit the revocations that the node lacks: %w", err), unreadable)
		}
	}
	if len(missing) > 0 {
		cmd.PrintErrf("Resubmitted %s that the node lacked.\n", countOf(len(missing), "revocation"))
	}
	return charter, errors.Join(unreadable, resubmitPartners(ctx, cmd, c, folder))
}

// resubmitRoot gives the node the folder's last change of root, if it is behind, and returns that, or nil.
func resubmitRoot(ctx context.Context, cmd *cobra.Command, c *client.Client, folder *fleetfolder.Folder) (*peerv1.Root, error) {
	kept, _ := folder.Root() // Reading the revocations meets the same error.
	if kept == nil {
		return nil, nil
	}
	_, anchors, err := c.Anchors(ctx)
	if err != nil {
		return nil, err
	}
	for _, anchor := range anchors {
		if held, err := record.Parse(anchor.GetRecord()); err == nil && held.GetRoot() != nil && held.GetSequence() >= kept.GetSequence() {
			return kept.GetRoot(), nil
		}
	}
	if _, err := c.UpdateRoot(ctx, kept.Signed); err != nil {
		return nil, fmt.Errorf("cannot resubmit the change of root that the node lacks: %w", err)
	}
	cmd.PrintErrln("Resubmitted the change of root that the node lacked.")
	return kept.GetRoot(), nil
}

// signedByRoot picks the revocations and the charter out of a node's anchors.
func signedByRoot(fleet *signing.Fleet, anchors []*peerv1.Entry) (revocations []*record.Unverified, charter *record.Unverified) {
	for _, anchor := range anchors {
		switch unverified, err := record.Parse(anchor.GetRecord()); {
		case err != nil, unverified.GetCheckpoint() != nil, (record.Verifier{Fleet: fleet}).VerifyRoot(unverified) != nil:
		case unverified.GetRevocation() != nil:
			revocations = append(revocations, unverified)
		case unverified.GetCharter() != nil:
			charter = unverified
		}
	}
	return revocations, charter
}

// pinLedger compares the folder's charter with held, the node's, which may be nil.
// If held is the later, the folder keeps it. If the folder's is, that is returned.
func pinLedger(cmd *cobra.Command, folder *fleetfolder.Folder, held *record.Unverified) (unknown *record.Unverified, _ error) {
	pinned, err := folder.Charter()
	if err != nil || held == nil {
		return pinned, err
	}
	if err := checkSameLedger(folder, pinned, held); err != nil {
		return nil, err
	}
	switch {
	case pinned == nil:
	case pinned.ID == held.ID:
		return nil, nil
	case record.CompareCharters(pinned, held) > 0:
		return pinned, nil
	case pinned.GetSequence() == held.GetSequence():
		cmd.PrintErrf("Warning: the change to the ledger that was signed from this folder at %s has lost to another; see `a2a-node ledger status`, and make it again.\n",
			formatTime(pinned.Time()))
		err = folder.DropCharter(pinned)
	}
	if err == nil {
		err = folder.KeepCharter(held)
	}
	if err != nil {
		cmd.PrintErrf("Warning: the folder does not record the ledger as it is now: %s\n", printable(err.Error()))
	}
	return nil, nil
}

// checkSameLedger passes a folder that pins no ledger.
func checkSameLedger(folder *fleetfolder.Folder, pinned, held *record.Unverified) error {
	if pinned == nil || pinned.GetCharter().GetLedger() == held.GetCharter().GetLedger() {
		return nil
	}
	return fmt.Errorf("the node has ledger %.40s, and the fleet's, as %s records it, is %.40s\n"+
		"  go through a node of that ledger; to give it up for the node's, delete %s",
		held.GetCharter().GetLedger(), folder.Dir, pinned.GetCharter().GetLedger(), folder.ChartersDir())
}

// errUnknownCharter is for a node whose charter, held, is nil or older than the folder's.
func errUnknownCharter(folder *fleetfolder.Folder, unknown, held *record.Unverified) error {
	if held == nil {
		return fmt.Errorf("this fleet has a ledger already, %.40s, as %s records, and the node has not heard of it\n"+
			"  join the node to the fleet with --join; if every voter is lost for good, run `a2a-node ledger recover --force`",
			unknown.GetCharter().GetLedger(), folder.Dir)
	}
	return fmt.Errorf("the node has not heard of the change to the ledger that was signed at %s\n"+
		"  go through a node that has; if that command failed and no node has it, delete %s", formatTime(unknown.Time()), folder.CharterPath(unknown))
}
