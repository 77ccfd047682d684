package signing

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
)

func TestIssuedCredentialSaysWhatWasAsked(t *testing.T) {
	a := acme()
	now := today.Add(1234 * time.Microsecond)
	c := must(a.Issue(Request{Namespace: "payments", Label: "eu.1", Life: time.Hour, Voter: true}, now))
	id := must(a.Fleet().Identify(c.Identity().Chain()))

	if id.Namespace != "payments" || id.Label != "eu.1" || !id.Voter || id.KeyID != c.Identity().KeyID {
		t.Errorf("identity = %#v", id)
	}
	if !id.IssuedAt.Equal(now) || !id.NotBefore.Equal(today.Add(-24*time.Hour)) || !id.NotAfter.Equal(today.Add(time.Hour)) {
		t.Errorf("issued %v, valid from %v to %v", id.IssuedAt, id.NotBefore, id.NotAfter)
	}
	if got := must(x509.ParseCertificate(id.Chain())).URIs[0].String(); got != "spiffe://acme/ns/payments/sa/eu.1" {
		t.Errorf("SAN = %s", got)
	}
}

func TestCredentialLastsAYearAndDoesNotVoteByDefault(t *testing.T) {
	id := payments(acme()).Identity()
	if id.Voter || id.Label != "default" || !id.NotAfter.Equal(today.AddDate(0, 0, 365)) {
		t.Errorf("identity = %#v", id)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	a := acme()
	for want, req := range map[string]Request{
		`"" cannot be a namespace`:         {},
		`"Payments" cannot be a namespace`: {Namespace: "Payments"},
		`"a/sa/b" cannot be a namespace`:   {Namespace: "a/sa/b"},
		`"a\n" cannot be a namespace`:      {Namespace: "a\n"},
		"1 to 63":                          {Namespace: strings.Repeat("a", 64)},
		`".." cannot be a label`:           {Namespace: "a", Label: ".."},
		"cannot last -1h":                  {Namespace: "a", Life: -time.Hour},
		"shorter life":                     {Namespace: "a", Life: 2 * rootLife},
	} {
		_, err := a.Issue(req, today)
		wantError(t, err, want)
	}
	_, err := a.Issue(Request{Namespace: "a"}, time.Unix(0, 0))
	wantError(t, err, "1970-01-01", "2030-05-16", "check the clock")
}

func TestFleetNamesAreSPIFFETrustDomains(t *testing.T) {
	for _, name := range []string{"acme", "prod.acme.example", "a_b-1", "7"} {
		if got := payments(must(NewAuthority(name, today))).Fleet().Name(); got != name {
			t.Errorf("Name() = %q, want %q", got, name)
		}
	}
	for _, name := range []string{"", "Acme", "a b", "a/b", "a..b", "a.", "a:1"} {
		_, err := NewAuthority(name, today)
		wantError(t, err, "cannot name a fleet")
	}
}

func TestAnySigstoreSignerCanBeTheRoot(t *testing.T) {
	signer := must(signature.LoadSigner(must(newKey()), crypto.SHA256))
	a := must(found("acme", signer, today))
	if _, err := a.Fleet().Identify(payments(a).Identity().Chain()); err != nil {
		t.Error(err)
	}
}

func TestReopenedFleetIssuesForTheSameRoot(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "fleet")
	made := must(Init(dir, "acme", today))
	c := payments(must(OpenAuthority(t.Context(), dir, nil)))
	if _, err := made.Fleet().Identify(c.Identity().Chain()); err != nil || c.Fleet().ID() != made.Fleet().ID() {
		t.Errorf("fleet %s, want %s; error %v", c.Fleet().ID(), made.Fleet().ID(), err)
	}
}

func TestKeyFilesArePrivateAndNeverOverwritten(t *testing.T) {
	dir := t.TempDir()
	a := must(Init(dir, "acme", today))
	credential := filepath.Join(dir, "payments.pem")
	if err := payments(a).WriteFile(credential); err != nil {
		t.Fatal(err)
	}
	for path, overwrite := range map[string]func() error{
		credential:                      func() error { return payments(a).WriteFile(credential) },
		filepath.Join(dir, rootKeyFile): func() error { _, err := Init(dir, "acme", today); return err },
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
	dir := writeFolder(t, map[string]string{rootKeyFile: "precious"})
	_, err := Init(dir, "acme", today)
	wantError(t, err, "never overwritten")
	if entries := must(os.ReadDir(dir)); len(entries) != 1 {
		t.Errorf("folder has %v", entries)
	}
}

func TestBadFleetFoldersAreExplained(t *testing.T) {
	root := rootOf(acme())
	leaf := root.leaf()
	for want, files := range map[string]map[string]string{
		"a2a-node init":                {},
		"root.key is not the key of":   {rootCertFile: certText(root), rootKeyFile: keyText(leaf.key)},
		"not a fleet's root":           {rootCertFile: certText(leaf), rootKeyFile: keyText(leaf.key)},
		"root.key: it is not PEM text": {rootCertFile: certText(root), rootKeyFile: ""},
	} {
		_, err := OpenAuthority(t.Context(), writeFolder(t, files), nil)
		wantError(t, err, want)
	}
}
