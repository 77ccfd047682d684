package signing

import (
	"context"
	"crypto/elliptic"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature/options"
)

func TestCosignKeyFilesOpen(t *testing.T) {
	for label, secret := range map[string]string{"SIGSTORE": "pass phrase", "COSIGN": ""} {
		text, publicText, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), cryptoutils.StaticPasswordFunc([]byte(secret)))
		if err != nil {
			t.Fatal(err)
		}
		dir := writeFolder(t, map[string]string{"cosign.key": strings.ReplaceAll(string(text), "SIGSTORE", label)})
		signer := must(OpenSigner(t.Context(), filepath.Join(dir, "cosign.key"), func() ([]byte, error) { return []byte(secret), nil }))
		if !sameKey(must(signer.PublicKey()), must(cryptoutils.UnmarshalPEMToPublicKey(publicText))) {
			t.Errorf("%s: another key was opened", label)
		}
	}
}

func TestEditedReferenceIsFollowed(t *testing.T) {
	root := rootOf(acme())
	dir := writeFolder(t, map[string]string{rootCertFile: certText(root), "moved.key": keyText(root.key), rootRefFile: "\ufeffmoved.key \r\n"})
	payments(must(OpenAuthority(t.Context(), dir, nil)))

	for text, want := range map[string]string{"\n": "one line", "a\nb": "one line", "../x://key": "no such file"} {
		if err := os.WriteFile(filepath.Join(dir, rootRefFile), []byte(text), private); err != nil {
			t.Fatal(err)
		}
		_, err := OpenAuthority(t.Context(), dir, nil)
		wantError(t, err, want)
	}
}

func TestAbandonedKMSCallIsExplained(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := askKMS(ctx, func(bound options.RequestContext) ([]byte, error) {
		call := t.Context()
		bound.ApplyContext(&call)
		return nil, call.Err()
	})
	wantError(t, err, "the KMS did not answer")
}
