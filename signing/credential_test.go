package signing

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func writeFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func loadText(t *testing.T, text string) (*Credential, error) {
	t.Helper()
	return LoadCredential(filepath.Join(writeFolder(t, map[string]string{"my.pem": text}), "my.pem"))
}

func pemText(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestCredentialLoadsHoweverItWasSaved(t *testing.T) {
	root := rootOf(acme())
	chain := root.descend(2)
	key, certs := keyText(chain[0].key), certText(chain...)+certText(root)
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
		"reordered":      certText(root, chain[1], chain[0]) + key + certText(chain[2]),
		"repeated":       clean + certs,
		"repeated whole": clean + clean,
		"with text":      "Caf\xe9 team\nBag Attributes\n  id: 1\n" + key + "subject=x\n" + certs + "Regards",
		"other roots":    certText(rootOf(acme())) + clean,
		"OpenSSL's key":  pemText("EC PARAMETERS", []byte{6}) + pemText("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(chain[0].key))) + certs,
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
	a := acme()
	chain := rootOf(a).descend(1)
	c := must(LoadCredential(writeFolder(t, map[string]string{
		"tls.key": keyText(chain[0].key), "tls.crt": certText(chain...), "ca.crt": certText(rootOf(a)),
	})))
	if c.Identity().String() != "payments/api" || c.Fleet().ID() != a.Fleet().ID() {
		t.Errorf("loaded %s of fleet %s", c.Identity(), c.Fleet().ID())
	}
}

func TestBadCredentialFilesAreExplained(t *testing.T) {
	root := rootOf(acme())
	leaf := root.leaf()
	key, certs := keyText(leaf.key), certText(leaf, root)
	renewed := holder{cert: must(certify(leaf.cert, leaf.key.Public(), root.cert, root.key))}
	deep := root.descend(maxIntermediates + 1)
	stranger := holder{&x509.Certificate{Subject: root.cert.Subject, IsCA: true, BasicConstraintsValid: true}, root.key}
	stranger.cert = must(certify(stranger.cert, root.key.Public(), stranger.cert, root.key))

	for name, c := range map[string]struct{ text, want string }{
		"empty":             {"", "not PEM text"},
		"a card":            {`{"name":"x"}`, "not PEM text"},
		"huge":              {strings.Repeat(" ", maxFileSize) + key + certs, "too many"},
		"too many blocks":   {strings.Repeat(certs, maxBlocks), "more than 256"},
		"no key":            {certs, "no private key"},
		"two keys":          {keyText(root.key) + key + certs, "2 private keys"},
		"another's key":     {keyText(root.leaf().key) + certs, "belongs to none"},
		"root key":          {keyText(root.key), "root key"},
		"root key and cert": {keyText(root.key) + certText(root), "holds a fleet's root key"},
		"short RSA":         {keyText(must(rsa.GenerateKey(rand.Reader, 1024))) + certs, "privateKey.algorithm"},
		"encrypted":         {pemText("ENCRYPTED PRIVATE KEY", []byte{1}) + certs, "password"},
		"bad key":           {pemText("PRIVATE KEY", []byte{1}) + certs, "block 1 is not a readable private key"},
		"bad certificate":   {key + pemText("CERTIFICATE", []byte{1}), "block 2 is not a readable certificate"},
		"cut short":         {key + certs[:len(certs)-40], "block 3 is damaged or cut short"},
		"no root":           {key + certText(leaf), "lacks the certificate of the issuer"},
		"another's root":    {key + certText(leaf, rootOf(acme())), "lacks the certificate of the issuer"},
		"nameless root":     {key + certText(leaf, stranger), "names no fleet"},
		"two certificates":  {key + certs + certText(renewed), "2 certificates"},
		"too deep":          {keyText(deep[0].key) + certText(deep...) + certText(root), "more than 4 intermediates"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := loadText(t, c.text)
			wantError(t, err, "my.pem", c.want)
		})
	}
}

func TestBadCredentialFoldersAreExplained(t *testing.T) {
	root := rootOf(acme())
	leaf := root.leaf()
	for want, files := range map[string]map[string]string{
		"a2a-node issue":         {},
		"it is a fleet's folder": {rootKeyFile: keyText(root.key), rootCertFile: certText(root)},
		"ca.crt: it is not PEM":  {"tls.key": keyText(leaf.key), "tls.crt": certText(leaf), "ca.crt": ""},
	} {
		_, err := LoadCredential(writeFolder(t, files))
		wantError(t, err, want)
	}
}
