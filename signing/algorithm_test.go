package signing_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"slices"
	"testing"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

func TestCredentialsOfEveryKeyTypeAndEncodingSign(t *testing.T) {
	p256, p384 := must(sigkey.Generate()), must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))
	rsaKey := must(rsa.GenerateKey(rand.Reader, 2048))
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	root := signtest.Acme().Root
	issuer := root.Intermediate()
	for name, c := range map[string]struct {
		key       crypto.Signer
		text, alg string
	}{
		"P-256 in SEC 1":  {p256, pemText("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(p256))), "ES256"},
		"P-384 in SEC 1":  {p384, pemText("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(p384))), "ES384"},
		"P-384 in PKCS 8": {p384, signtest.KeyText(p384), "ES384"},
		"RSA in PKCS 1":   {rsaKey, pemText("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)), "RS256"},
		"RSA in PKCS 8":   {rsaKey, signtest.KeyText(rsaKey), "RS256"},
		"Ed25519, twice":  {edKey, signtest.KeyText(edKey) + signtest.KeyText(edKey), "EdDSA"},
	} {
		t.Run(name, func(t *testing.T) {
			template := profile.LeafTemplate(profile.Name{Fleet: "acme", Namespace: "payments", Label: "api"}, false)
			template.Subject, template.NotBefore, template.NotAfter = pkix.Name{}, signtest.Today, signtest.Today.Add(signtest.Year)
			leaf := signtest.Holder{Cert: must(profile.Certify(template, c.key.Public(), issuer.Cert, issuer.Key))}
			credential := must(signing.LoadCredential(signtest.WriteFolder(t, map[string]string{
				keyfile.TLSKey: c.text, keyfile.TLSCert: signtest.CertText(leaf, issuer), keyfile.TLSRoot: signtest.CertText(root),
			})))
			checkSigned(t, credential, servedCard())

			id, sig := credential.Identity(), must(credential.SignRecord([]byte("record")))
			if err := id.VerifyRecord([]byte("record"), sig); err != nil || !bytes.Equal(sig, must(credential.SignRecord([]byte("record")))) {
				t.Errorf("the record's signature varies, or fails: %v", err)
			}
			if id.VerifyRecord([]byte("recorD"), sig) == nil || id.VerifyRecord([]byte("record"), slices.Concat([]byte{0}, sig)) == nil {
				t.Error("a changed record or signature verifies")
			}
			if got := keySet(id).Keys[0].Algorithm; got != c.alg {
				t.Errorf("the JWKS says %s, want %s", got, c.alg)
			}
		})
	}
}
