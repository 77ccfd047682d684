// Package fleetfolder keeps, in a fleet's folder, the revocations, charters and changes of
// root or of partners that its roots have signed.
//
// Nodes can all lose their data, and a command can reach one that has not heard of
// a record. So each record is kept here before any node is given it, in a file of
// its own: commands need no lock, and copies of the folder merge.
package fleetfolder

import (
	"cmp"
	"fmt"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const (
	revokedList  = "revoked"
	chartersList = "charters"
	rootsList    = "roots"
	partnersList = "partners"
	extension    = ".json"
)

// A Folder is a fleet's folder. It needs no private key.
type Folder struct {
	Dir   string
	Fleet *signing.Fleet
}

// Open reads the root of the fleet in dir.
func Open(dir string) (*Folder, error) {
	fleet, err := signing.LoadFleet(dir)
	if err != nil {
		return nil, err
	}
	return &Folder{Dir: dir, Fleet: fleet}, nil
}

// read returns the records of one list that are shown to be the root's, and an
// error if there are others.
func (f *Folder) read(list string, read func(path string) (*record.Unverified, error)) (claims []*record.Unverified, failure error) {
	paths, err := ca.ListKept(f.Dir, list, extension)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		switch claim, err := read(path); {
		case err != nil:
			failure = cmp.Or(failure, err)
		case (record.Verifier{Fleet: f.Fleet}).VerifyRoot(claim) != nil:
			failure = cmp.Or(failure, fmt.Errorf("%s is not signed by this fleet's root\n  restore that file, or move it away", path))
		default:
			claims = append(claims, claim)
		}
	}
	return claims, failure
}

func keep(path string, claim *record.Unverified) error {
	text, err := Encode(claim)
	if err == nil {
		err = ca.Keep(path, text)
	}
	if err != nil {
		return fmt.Errorf("cannot add to the fleet's folder, which must be writable: %w", err)
	}
	return nil
}
