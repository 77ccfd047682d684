package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const (
	keyIDSize = 64
	// minIDPrefix keeps a typing mistake from matching some credential.
	minIDPrefix = 8
)

// A revokeTarget is a key or a namespace to revoke.
type revokeTarget struct {
	keyID, namespace string
	// issued is set when a certificate or the fleet's list shows that it exists.
	issued bool
	// listed is the namespace's credentials in the fleet's list.
	listed []ca.Issued
}

func (t revokeTarget) String() string {
	if t.keyID != "" {
		return "credential " + printable(t.keyID)
	}
	return "namespace " + printable(t.namespace)
}

func (t revokeTarget) record(now time.Time) *peerv1.Record {
	if t.keyID != "" {
		return record.RevokeKey(t.keyID, now)
	}
	return record.RevokeNamespace(t.namespace, now)
}

// checkCovered fails if a namespace's revocation spares a credential that was
// issued before it, by a clock that was ahead of this one.
func (t revokeTarget) checkCovered(unverified *record.Unverified) error {
	var spared []string
	for _, i := range t.listed {
		if !revokes(unverified, i) {
			spared = append(spared, i.ID)
		}
	}
	if len(spared) == 0 {
		return nil
	}
	return fmt.Errorf("the revocation spares these credentials, which are dated after this machine's clock; revoke each with --credential:\n%s", strings.Join(spared, "\n"))
}

func revokes(revocation *record.Unverified, i ca.Issued) bool {
	return revocation.Revokes(&signing.Identity{Namespace: i.Namespace, KeyIDs: []string{i.ID}, IssuedAt: i.IssuedAt})
}

func (o *revokeOptions) findTarget(fleet *signing.Fleet) (revokeTarget, error) {
	issued, err := ca.ListIssued(o.fleetDir)
	if err != nil && !o.force {
		return revokeTarget{}, err
	}
	if o.namespace != "" {
		if err := signing.CheckNamespace(o.namespace); err != nil {
			return revokeTarget{}, usageError{err}
		}
		listed := slices.DeleteFunc(issued, func(i ca.Issued) bool { return i.Namespace != o.namespace })
		return revokeTarget{namespace: o.namespace, issued: len(listed) > 0, listed: listed}, nil
	}
	roots, err := ca.ListRoots(o.fleetDir)
	if err != nil {
		return revokeTarget{}, err
	}
	if _, err := os.Stat(o.credential); errors.Is(err, fs.ErrNotExist) {
		return targetOfID(o.credential, roots, issued)
	}
	return targetOfFile(o.credential, fleet, roots, issued)
}

func targetOfFile(path string, fleet *signing.Fleet, roots []ca.Root, issued []ca.Issued) (revokeTarget, error) {
	id, err := signing.KeyIDOfFile(path)
	if err != nil {
		return revokeTarget{}, err
	}
	switch own, err := signing.LoadFleet(path); {
	case err != nil: // A bare certificate names no root, so it says no more than its id.
		return targetOfID(id, roots, issued)
	case own.ID() != fleet.ID():
		return revokeTarget{}, fmt.Errorf("%s belongs to fleet %q (root %.12s), and --fleet to fleet %q (root %.12s)\n"+
			"  only its own root can revoke it", path, own.Name(), own.ID(), fleet.Name(), fleet.ID())
	}
	return revokeTarget{keyID: id, issued: true}, nil
}

func targetOfID(text string, roots []ca.Root, issued []ca.Issued) (revokeTarget, error) {
	prefix := strings.ToLower(strings.TrimSpace(text))
	if len(prefix) < minIDPrefix || len(prefix) > keyIDSize || strings.Trim(prefix, "0123456789abcdef") != "" {
		return revokeTarget{}, fmt.Errorf("%.80q is neither a file nor a credential's id, which is %d to %d hex digits", text, minIDPrefix, keyIDSize)
	}
	if slices.ContainsFunc(roots, func(root ca.Root) bool { return strings.HasPrefix(root.ID, prefix) }) {
		return revokeTarget{}, fmt.Errorf("%s is the id of the root's own key, which cannot be revoked\n"+
			"  if that key has leaked, run `a2a-node root rotate`, and then `a2a-node root retire --stolen`", prefix)
	}
	var ids []string
	for _, i := range issued {
		if strings.HasPrefix(i.ID, prefix) && !slices.Contains(ids, i.ID) {
			ids = append(ids, i.ID)
		}
	}
	switch {
	case len(ids) == 1:
		return revokeTarget{keyID: ids[0], issued: true}, nil
	case len(ids) > 1:
		return revokeTarget{}, fmt.Errorf("%d ids start with %s; give more digits of one:\n%s", len(ids), prefix, strings.Join(ids, "\n"))
	case len(prefix) < keyIDSize:
		return revokeTarget{}, fmt.Errorf("nothing was revoked: no issued credential's id starts with %s\n"+
			"  check it against \"a2a-node issue --list\"; if another issuer made it, give all %d digits", prefix, keyIDSize)
	}
	return revokeTarget{keyID: prefix}, nil
}

// wasEnrolled reports whether the history shows that an issuer made a key, which the folder then does not list.
func (o *revokeOptions) wasEnrolled(cmd *cobra.Command, keyID string) (enrolled bool) {
	if keyID == "" {
		return false
	}
	_ = o.api.connect(func(c *client.Client) error { // Without a history the key is unknown.
		for entry, err := range fetchEntries(cmd.Context(), c, "", 0, 0) {
			if err != nil {
				return err
			}
			if r, err := record.Parse(entry.GetRecord()); err == nil && r.GetEnrolment().GetKeyId() == keyID {
				enrolled = true
				break
			}
		}
		return nil
	})
	return enrolled
}
