package signing

import (
	"path/filepath"
	"testing"
)

func TestIDsAndRootsAreReadWithoutKeys(t *testing.T) {
	a := acme()
	root, chain := rootOf(a), rootOf(a).descend(1)
	leaf, issuer := chain[0], chain[1]
	dir := writeFolder(t, map[string]string{
		tlsCertFile: certText(leaf, issuer), tlsRootFile: certText(rootOf(acme()), root),
		"locked": pemText("ENCRYPTED PRIVATE KEY", []byte{1}) + certText(root, issuer, leaf),
		"issuer": certText(issuer, root),
		"bare":   certText(issuer),
		"root":   certText(root),
		"two":    certText(leaf, root.leaf()),
	})
	for name, want := range map[string]holder{"": leaf, "locked": leaf, "issuer": issuer, "bare": issuer} {
		if got, err := KeyIDOfFile(filepath.Join(dir, name)); got != must(keyID(want.key.Public())) {
			t.Errorf("%q has the id %q: %v", name, got, err)
		}
	}
	for name, want := range map[string]string{"root": "it is a root", "two": "2 unrelated certificates"} {
		_, err := KeyIDOfFile(filepath.Join(dir, name))
		wantError(t, err, want)
	}

	fleetDir := writeFolder(t, map[string]string{rootCertFile: certText(root)})
	for _, path := range []string{fleetDir, dir, filepath.Join(dir, "locked"), filepath.Join(dir, "root")} {
		if fleet := must(LoadFleet(path)); fleet.ID() != a.Fleet().ID() {
			t.Errorf("%s gives another fleet", path)
		}
	}
	if must(ParseFleet(root.cert.Raw)).ID() != a.Fleet().ID() {
		t.Error("the parsed root is another fleet")
	}
	_, err := ParseFleet(issuer.cert.Raw)
	wantError(t, err, "not a fleet's root")
}
