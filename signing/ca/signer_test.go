package ca_test

import (
	"crypto/elliptic"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

func TestCosignKeyFilesOpen(t *testing.T) {
	for label, secret := range map[string]string{"SIGSTORE": "pass phrase", "COSIGN": ""} {
		text, publicText, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), cryptoutils.StaticPasswordFunc([]byte(secret)))
		if err != nil {
			t.Fatal(err)
		}
		dir := signtest.WriteFolder(t, map[string]string{"cosign.key": strings.ReplaceAll(string(text), "SIGSTORE", label)})
		signer := must(ca.OpenSigner(t.Context(), filepath.Join(dir, "cosign.key"), func() ([]byte, error) { return []byte(secret), nil }))
		if !sigkey.Equal(must(signer.PublicKey()), must(cryptoutils.UnmarshalPEMToPublicKey(publicText))) {
			t.Errorf("%s: another key was opened", label)
		}
	}
}

func TestEditedReferenceIsFollowed(t *testing.T) {
	root := signtest.Acme().Root
	dir := signtest.WriteFolder(t, map[string]string{keyfile.RootCert: signtest.CertText(root), "moved.key": signtest.KeyText(root.Key), keyfile.RootRef: "\ufeffmoved.key \r\n"})
	signtest.Payments(must(ca.OpenAuthority(t.Context(), dir, nil)))

	for text, want := range map[string]string{"\n": "one line", "a\nb": "one line", "../x://key": "no such file"} {
		if err := os.WriteFile(filepath.Join(dir, keyfile.RootRef), []byte(text), keyfile.Private); err != nil {
			t.Fatal(err)
		}
		_, err := ca.OpenAuthority(t.Context(), dir, nil)
		signtest.WantError(t, err, want)
	}
}
