package signing_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

func loadText(t *testing.T, text string) (*signing.Credential, error) {
	t.Helper()
	return signing.LoadCredential(filepath.Join(signtest.WriteFolder(t, map[string]string{"my.pem": text}), "my.pem"))
}

func pemText(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestCredentialLoadsHoweverItWasSaved(t *testing.T) {
	root := signtest.Acme().Root
	chain := root.Descend(2)
	key, certs := signtest.KeyText(chain[0].Key), signtest.CertText(chain...)+signtest.CertText(root)
	clean := key + certs
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")

	for name, text := range map[string]string{
		"clean":          clean,
		"CRLF":           crlf,
		"BOM":            "\ufeff" + clean,
		"UTF-16LE":       must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE":       must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"indented":       "  " + strings.ReplaceAll(clean, "\n", " \n  "),
		"double-spaced":  strings.ReplaceAll(clean, "\n", "\n\n"),
		"run together":   strings.TrimSpace(key) + strings.TrimSpace(certs),
		"reordered":      signtest.CertText(root, chain[1], chain[0]) + key + signtest.CertText(chain[2]),
		"repeated":       clean + certs,
		"repeated whole": clean + clean,
		"with text":      "Caf\xe9 team\nBag Attributes\n  id: 1\n" + key + "subject=x\n" + certs + "Regards",
		"other roots":    signtest.CertText(signtest.Acme().Root) + clean,
		"OpenSSL's key":  pemText("EC PARAMETERS", []byte{6}) + pemText("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(chain[0].Key))) + certs,
	} {
		t.Run(name, func(t *testing.T) {
			c, err := loadText(t, text)
			if err != nil {
				t.Fatal(err)
			}
			if string(c.PEM()) != clean {
				t.Error("it is not the credential that was saved")
			}
		})
	}
}

func TestCredentialLoadsFromATLSSecret(t *testing.T) {
	a := signtest.Acme()
	chain := a.Root.Descend(1)
	c := must(signing.LoadCredential(signtest.WriteFolder(t, map[string]string{
		"tls.key": signtest.KeyText(chain[0].Key), "tls.crt": signtest.CertText(chain...), "ca.crt": signtest.CertText(a.Root),
	})))
	if c.Identity().String() != "payments/api" || c.Fleet().ID() != a.Fleet().ID() {
		t.Errorf("loaded %s of fleet %s", c.Identity(), c.Fleet().ID())
	}
}

func TestBadCredentialFilesAreExplained(t *testing.T) {
	root := signtest.Acme().Root
	leaf := root.Leaf()
	key, certs := signtest.KeyText(leaf.Key), signtest.CertText(leaf, root)
	renewed := signtest.Holder{Cert: must(profile.Certify(leaf.Cert, leaf.Key.Public(), root.Cert, root.Key))}
	deep := root.Descend(profile.MaxIntermediates + 1)
	stranger := signtest.Holder{Cert: &x509.Certificate{Subject: root.Cert.Subject, IsCA: true, BasicConstraintsValid: true}, Key: root.Key}
	stranger.Cert = must(profile.Certify(stranger.Cert, root.Key.Public(), stranger.Cert, root.Key))

	for name, c := range map[string]struct{ text, want string }{
		"empty":             {"", "not PEM text"},
		"a card":            {`{"name":"x"}`, "not PEM text"},
		"huge":              {strings.Repeat(" ", keyfile.MaxSize) + key + certs, "too many"},
		"too many blocks":   {strings.Repeat(certs, keyfile.MaxBlocks), "more than 256"},
		"no key":            {certs, "no private key"},
		"two keys":          {signtest.KeyText(root.Key) + key + certs, "2 private keys"},
		"another's key":     {signtest.KeyText(root.Leaf().Key) + certs, "belongs to none"},
		"root key":          {signtest.KeyText(root.Key), "root key"},
		"root key and cert": {signtest.KeyText(root.Key) + signtest.CertText(root), "holds a fleet's root key"},
		"short RSA":         {signtest.KeyText(must(rsa.GenerateKey(rand.Reader, 1024))) + certs, "privateKey.algorithm"},
		"encrypted":         {pemText("ENCRYPTED PRIVATE KEY", []byte{1}) + certs, "password"},
		"bad key":           {pemText("PRIVATE KEY", []byte{1}) + certs, "block 1 is not a readable private key"},
		"bad certificate":   {key + pemText("CERTIFICATE", []byte{1}), "block 2 is not a readable certificate"},
		"cut short":         {key + certs[:len(certs)-40], "block 3 is damaged or cut short"},
		"no root":           {key + signtest.CertText(leaf), "lacks the certificate of the issuer"},
		"another's root":    {key + signtest.CertText(leaf, signtest.Acme().Root), "lacks the certificate of the issuer"},
		"nameless root":     {key + signtest.CertText(leaf, stranger), "names no fleet"},
		"two certificates":  {key + certs + signtest.CertText(renewed), "2 certificates"},
		"too deep":          {signtest.KeyText(deep[0].Key) + signtest.CertText(deep...) + signtest.CertText(root), "more than 4 intermediates"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := loadText(t, c.text)
			signtest.WantError(t, err, "my.pem", c.want)
		})
	}
}

func TestBadCredentialFoldersAreExplained(t *testing.T) {
	root := signtest.Acme().Root
	leaf := root.Leaf()
	for want, files := range map[string]map[string]string{
		"a2a-node issue":         {},
		"it is a fleet's folder": {keyfile.RootKey: signtest.KeyText(root.Key), keyfile.RootCert: signtest.CertText(root)},
		"ca.crt: it is not PEM":  {"tls.key": signtest.KeyText(leaf.Key), "tls.crt": signtest.CertText(leaf), "ca.crt": ""},
	} {
		_, err := signing.LoadCredential(signtest.WriteFolder(t, files))
		signtest.WantError(t, err, want)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestACredentialNeedsTheKeyOfItsCertificate(t *testing.T) {
	a := signtest.Acme()
	_, err := signing.NewCredential(a.Root.Leaf().Key, []*x509.Certificate{a.Root.Leaf().Cert}, a.Fleet())
	signtest.WantError(t, err, "the key is not that of")
}
