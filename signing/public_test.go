package signing_test

import (
	"path/filepath"
	"testing"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

func TestIDsAndRootsAreReadWithoutKeys(t *testing.T) {
	a := signtest.Acme()
	root, chain := a.Root, a.Root.Descend(1)
	leaf, issuer := chain[0], chain[1]
	dir := signtest.WriteFolder(t, map[string]string{
		keyfile.TLSCert: signtest.CertText(leaf, issuer), keyfile.TLSRoot: signtest.CertText(signtest.Acme().Root, root),
		"locked": pemText("ENCRYPTED PRIVATE KEY", []byte{1}) + signtest.CertText(root, issuer, leaf),
		"issuer": signtest.CertText(issuer, root),
		"bare":   signtest.CertText(issuer),
		"root":   signtest.CertText(root),
		"two":    signtest.CertText(leaf, root.Leaf()),
	})
	for name, want := range map[string]signtest.Holder{"": leaf, "locked": leaf, "issuer": issuer, "bare": issuer} {
		if got, err := signing.KeyIDOfFile(filepath.Join(dir, name)); got != must(sigkey.ID(want.Key.Public())) {
			t.Errorf("%q has the id %q: %v", name, got, err)
		}
	}
	for name, want := range map[string]string{"root": "it is a root", "two": "2 unrelated certificates"} {
		_, err := signing.KeyIDOfFile(filepath.Join(dir, name))
		signtest.WantError(t, err, want)
	}

	fleetDir := signtest.WriteFolder(t, map[string]string{keyfile.RootCert: signtest.CertText(root)})
	for _, path := range []string{fleetDir, dir, filepath.Join(dir, "locked"), filepath.Join(dir, "root")} {
		if fleet := must(signing.LoadFleet(path)); fleet.ID() != a.Fleet().ID() {
			t.Errorf("%s gives another fleet", path)
		}
	}
	if must(signing.ParseFleet(root.Cert.Raw)).ID() != a.Fleet().ID() {
		t.Error("the parsed root is another fleet")
	}
	_, err := signing.ParseFleet(issuer.Cert.Raw)
	signtest.WantError(t, err, "not a fleet's root")
}
