package signing

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

var today = time.Date(2030, 5, 17, 12, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func acme() *Authority { return must(NewAuthority("acme", today)) }

func payments(a *Authority) *Credential {
	return must(a.Issue(Request{Namespace: "payments"}, today))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q:\n%v", part, err)
		}
	}
}

// A holder is a certificate and its key, made as an outside issuer such as
// cert-manager would.
type holder struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func rootOf(a *Authority) holder {
	return holder{a.fleet.root, a.signer.(deterministicSigner).key.(*ecdsa.PrivateKey)}
}

func (h holder) issue(template *x509.Certificate, edits ...func(*x509.Certificate)) holder {
	template.NotBefore, template.NotAfter = today, today.Add(defaultLife)
	for _, edit := range edits {
		edit(template)
	}
	key := must(newKey())
	return holder{must(certify(template, key.Public(), h.cert, h.key)), key}
}

func (h holder) leaf(edits ...func(*x509.Certificate)) holder {
	return h.issue(leafTemplate(spiffeID{"acme", "payments", "api"}, false), edits...)
}

func (h holder) intermediate(edits ...func(*x509.Certificate)) holder {
	return h.issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "below " + h.cert.Subject.CommonName},
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}, edits...)
}

// descend returns a leaf and the n intermediates between it and h.
func (h holder) descend(n int) []holder {
	var chain []holder
	for range n {
		h = h.intermediate()
		chain = append(chain, h)
	}
	chain = append(chain, h.leaf())
	slices.Reverse(chain)
	return chain
}

func chainOf(holders ...holder) (der []byte) {
	for _, h := range holders {
		der = append(der, h.cert.Raw...)
	}
	return der
}

func certText(holders ...holder) (text string) {
	for _, h := range holders {
		text += string(certificatePEM(h.cert.Raw))
	}
	return text
}

func keyText(key crypto.PrivateKey) string {
	return string(must(cryptoutils.MarshalPrivateKeyToPEM(key)))
}
