package cli

import (
	"fmt"
	"time"

	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// draftPartner refuses a slip that would hand a partner's name, and the callers of its agents, to another fleet.
func draftPartner(name string, theirs *signing.Fleet, terms record.Terms, known fleetfolder.Partners) (*peerv1.Record, error) {
	var after uint64
	for other, held := range known {
		switch same, inForce := isOf(held, theirs), !held.GetPartner().GetRemoved(); {
		case inForce && same && other != name:
			return nil, fmt.Errorf("that fleet is a partner already, as %s\n  use that name", other)
		case same && other != name && !isOf(known[name], theirs):
			return nil, record.RefuseRenaming(other)
		case inForce && !same && other == name:
			return nil, fmt.Errorf("partner %s has another root than that file's, %.12s\n  check the file; to replace the partner, first run `a2a-node partner remove %[1]s`", name, theirs.ID())
		case same && other == name:
			terms.Pinned = laterRoots(terms.Pinned, held.GetPartner().GetPinned())
		}
		if other == name {
			after = held.GetSequence()
		}
	}
	return record.AddPartner(name, theirs, terms, after, time.Now())
}

// isOf reports whether a record of a partner, which may be nil, names a fleet.
func isOf(held *record.Unverified, theirs *signing.Fleet) bool {
	if held == nil {
		return false
	}
	fleet, err := signing.ParseFleet(held.GetPartner().GetRoot())
	return err == nil && fleet.ID() == theirs.ID()
}

// laterRoots keeps an old file from undoing what a newer one has pinned.
func laterRoots(given, pinned *peerv1.Root) *peerv1.Root {
	if signing.Lineage(pinned.GetLineage()).Extends(given.GetLineage()) && pinned.GetRetired() >= given.GetRetired() {
		return pinned
	}
	return given
}
