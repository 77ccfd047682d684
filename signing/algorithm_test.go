package signing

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
	"encoding/asn1"
	"math/big"
	"slices"
	"testing"
)

func TestCredentialsOfEveryKeyTypeAndEncodingSign(t *testing.T) {
	p256, p384 := must(newKey()), must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))
	rsaKey := must(rsa.GenerateKey(rand.Reader, 2048))
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	root := rootOf(acme())
	issuer := root.intermediate()
	for name, c := range map[string]struct {
		key       crypto.Signer
		text, alg string
	}{
		"P-256 in SEC 1":  {p256, pemText("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(p256))), "ES256"},
		"P-384 in SEC 1":  {p384, pemText("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(p384))), "ES384"},
		"P-384 in PKCS 8": {p384, keyText(p384), "ES384"},
		"RSA in PKCS 1":   {rsaKey, pemText("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)), "RS256"},
		"RSA in PKCS 8":   {rsaKey, keyText(rsaKey), "RS256"},
		"Ed25519, twice":  {edKey, keyText(edKey) + keyText(edKey), "EdDSA"},
	} {
		t.Run(name, func(t *testing.T) {
			template := leafTemplate(spiffeID{"acme", "payments", "api"}, false)
			template.Subject, template.NotBefore, template.NotAfter = pkix.Name{}, today, today.Add(defaultLife)
			leaf := holder{cert: must(certify(template, c.key.Public(), issuer.cert, issuer.key))}
			credential := must(LoadCredential(writeFolder(t, map[string]string{
				tlsKeyFile: c.text, tlsCertFile: certText(leaf, issuer), tlsRootFile: certText(root),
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

func TestNonsenseFromAKMSIsAnError(t *testing.T) {
	curve, one := elliptic.P256(), big.NewInt(1)
	for _, der := range [][]byte{
		nil,
		make([]byte, 64),
		must(asn1.Marshal(scalars{new(big.Int).Lsh(one, 300), one})),
		must(asn1.Marshal(scalars{one, big.NewInt(-1)})),
	} {
		_, err := joinScalars(curve, der)
		wantError(t, err, "not an ECDSA P-256 signature")
	}
}
