package fleetfolder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// ReadPartner reads the file of a change of partner. It does not check the signature.
func ReadPartner(path string) (*record.Unverified, error) {
	return readFile(path, "change of partner", peerv1.Kind_KIND_PARTNER)
}

// Partners returns the last record that is kept of each name. With an error it goes by those that could be read.
func (f *Folder) Partners() (Partners, error) {
	claims, err := f.readInForce(partnersList, ReadPartner)
	latest := make(Partners)
	for _, claim := range claims {
		latest.Add(claim)
	}
	return latest, err
}

// KeepPartner adds a change of partner, unless it is kept.
func (f *Folder) KeepPartner(claim *record.Unverified) error {
	path := filepath.Join(f.Dir, partnersList, fmt.Sprintf("%s-%d-%x%s", claim.Key.Name, claim.GetSequence(), claim.ID[:4], extension))
	err := keep(path, claim)
	if errors.Is(err, fs.ErrExist) {
		_, err = ReadPartner(path)
	}
	return err
}

// Partners has the root's last record of each partner, by name.
type Partners map[string]*record.Unverified

// IsNews reports whether a node that has these records would take another.
func (p Partners) IsNews(claim *record.Unverified) bool {
	held := p[claim.Key.Name]
	return held == nil || claim.Supersedes(&record.Verified{Unverified: *held}, nil, claim.Time())
}

// Add takes a record if it is news.
func (p Partners) Add(claim *record.Unverified) {
	if p.IsNews(claim) {
		p[claim.Key.Name] = claim
	}
}

// RootFile is what the fleet gives a partner: its first root, and its last change of root.
func (f *Folder) RootFile() (file signing.RootFile, _ error) {
	root, err := f.Root()
	if file.Fleet = f.Fleet; root != nil && err == nil {
		file.Roots, err = proto.Marshal(root.Signed)
	}
	return file, err
}

// ReadPartnerRoot reads what another fleet has given, or its folder. roots is nil unless that shows later roots.
func ReadPartnerRoot(path string) (_ *signing.Fleet, roots *peerv1.Root, _ error) {
	file, err := signing.LoadRootFile(path)
	if err == nil && ca.IsFleetFolder(path) {
		file, err = (&Folder{Dir: path, Fleet: file.Fleet}).RootFile()
	}
	if err != nil {
		return nil, nil, err
	}
	if roots, err = rootsIn(file); err != nil {
		return nil, nil, fmt.Errorf("cannot read the later roots in %s: %w\n  ask for the file again, from `a2a-node root export`", path, err)
	}
	return file.Fleet, roots, nil
}

func rootsIn(file signing.RootFile) (*peerv1.Root, error) {
	if file.Roots == nil {
		lineage, err := file.Lineage()
		if len(lineage) == 0 {
			return nil, err
		}
		return &peerv1.Root{Lineage: lineage}, err
	}
	signed := new(peerv1.SignedRecord)
	malformed := proto.Unmarshal(file.Roots, signed)
	root, err := record.ParseRoot(file.Fleet, signed)
	if err := cmp.Or(malformed, err); err != nil {
		return nil, err
	}
	return root.GetRoot(), nil
}
