package ca_test

import (
	"crypto"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

func TestIssuedCredentialSaysWhatWasAsked(t *testing.T) {
	a := signtest.Acme()
	now := signtest.Today.Add(1234 * time.Microsecond)
	c := must(a.Issue(ca.Request{Namespace: "payments", Label: "eu.1", Life: time.Hour, Voter: true}, now))
	id := must(a.Fleet().Identify(c.Identity().Chain()))

	if id.Namespace != "payments" || id.Label != "eu.1" || !id.Voter || id.KeyID != c.Identity().KeyID {
		t.Errorf("identity = %#v", id)
	}
	if !id.IssuedAt.Equal(now) || !id.NotBefore.Equal(signtest.Today.Add(-24*time.Hour)) || !id.NotAfter.Equal(signtest.Today.Add(time.Hour)) {
		t.Errorf("issued %v, valid from %v to %v", id.IssuedAt, id.NotBefore, id.NotAfter)
	}
	if got := must(x509.ParseCertificate(id.Chain())).URIs[0].String(); got != "spiffe://acme/ns/payments/sa/eu.1" {
		t.Errorf("SAN = %s", got)
	}
}

func TestCredentialLastsAYearAndDoesNotVoteByDefault(t *testing.T) {
	id := signtest.Payments(signtest.Acme()).Identity()
	if id.Voter || id.Label != "default" || !id.NotAfter.Equal(signtest.Today.AddDate(0, 0, 365)) {
		t.Errorf("identity = %#v", id)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	a := signtest.Acme()
	for want, req := range map[string]ca.Request{
		`"" cannot be a namespace`:         {},
		`"Payments" cannot be a namespace`: {Namespace: "Payments"},
		`"a/sa/b" cannot be a namespace`:   {Namespace: "a/sa/b"},
		`"a\n" cannot be a namespace`:      {Namespace: "a\n"},
		"1 to 63":                          {Namespace: strings.Repeat("a", 64)},
		`".." cannot be a label`:           {Namespace: "a", Label: ".."},
		"cannot last -1h":                  {Namespace: "a", Life: -time.Hour},
		"shorter life":                     {Namespace: "a", Life: 200 * signtest.Year},
	} {
		_, err := a.Issue(req, signtest.Today)
		signtest.WantError(t, err, want)
	}
	_, err := a.Issue(ca.Request{Namespace: "a"}, time.Unix(0, 0))
	signtest.WantError(t, err, "1970-01-01", "2030-05-16", "check the clock")
}

func TestFleetNamesAreSPIFFETrustDomains(t *testing.T) {
	for _, name := range []string{"acme", "prod.acme.example", "a_b-1", "7"} {
		if got := signtest.Payments(must(ca.NewAuthority(name, signtest.Today))).Fleet().Name(); got != name {
			t.Errorf("Name() = %q, want %q", got, name)
		}
	}
	for _, name := range []string{"", "Acme", "a b", "a/b", "a..b", "a.", "a:1"} {
		_, err := ca.NewAuthority(name, signtest.Today)
		signtest.WantError(t, err, "cannot name a fleet")
	}
}

func TestAnySigstoreSignerCanBeTheRoot(t *testing.T) {
	signer := must(signature.LoadSigner(must(sigkey.Generate()), crypto.SHA256))
	a := must(ca.NewAuthorityWithSigner("acme", signer, signtest.Today))
	if _, err := a.Fleet().Identify(signtest.Payments(a).Identity().Chain()); err != nil {
		t.Error(err)
	}
}

func TestReopenedFleetIssuesForTheSameRoot(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "fleet")
	made := must(ca.Init(dir, "acme", signtest.Today))
	c := signtest.Payments(must(ca.OpenAuthority(t.Context(), dir, nil)))
	if _, err := made.Fleet().Identify(c.Identity().Chain()); err != nil || c.Fleet().ID() != made.Fleet().ID() {
		t.Errorf("fleet %s, want %s; error %v", c.Fleet().ID(), made.Fleet().ID(), err)
	}
}

func TestKeyFilesArePrivateAndNeverOverwritten(t *testing.T) {
	dir := t.TempDir()
	a := must(ca.Init(dir, "acme", signtest.Today))
	credential := filepath.Join(dir, "payments.pem")
	if err := signtest.Payments(a).WriteFile(credential); err != nil {
		t.Fatal(err)
	}
	for path, overwrite := range map[string]func() error{
		credential:                          func() error { return signtest.Payments(a).WriteFile(credential) },
		filepath.Join(dir, keyfile.RootKey): func() error { _, err := ca.Init(dir, "acme", signtest.Today); return err },
	} {
		before := string(must(os.ReadFile(path)))
		if err := overwrite(); !errors.Is(err, fs.ErrExist) {
			t.Errorf("overwriting %s: %v", path, err)
		}
		if string(must(os.ReadFile(path))) != before {
			t.Errorf("%s changed", path)
		}
		if mode := must(os.Stat(path)).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestInitBesideALoneKeyLeavesNothingBehind(t *testing.T) {
	dir := signtest.WriteFolder(t, map[string]string{keyfile.RootKey: "precious"})
	_, err := ca.Init(dir, "acme", signtest.Today)
	signtest.WantError(t, err, "never overwritten")
	if entries := must(os.ReadDir(dir)); len(entries) != 1 {
		t.Errorf("folder has %v", entries)
	}
}

func TestBadFleetFoldersAreExplained(t *testing.T) {
	root := signtest.Acme().Root
	leaf := root.Leaf()
	for want, files := range map[string]map[string]string{
		"a2a-node init":                {},
		"root.key is not the key of":   {keyfile.RootCert: signtest.CertText(root), keyfile.RootKey: signtest.KeyText(leaf.Key)},
		"not a fleet's root":           {keyfile.RootCert: signtest.CertText(leaf), keyfile.RootKey: signtest.KeyText(leaf.Key)},
		"root.key: it is not PEM text": {keyfile.RootCert: signtest.CertText(root), keyfile.RootKey: ""},
	} {
		_, err := ca.OpenAuthority(t.Context(), signtest.WriteFolder(t, files), nil)
		signtest.WantError(t, err, want)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
