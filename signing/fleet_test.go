package signing_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

func TestIdentityLivesOnlyWhileItsWholeChainDoes(t *testing.T) {
	a := signtest.Acme()
	start, end := signtest.Today.Add(time.Hour), signtest.Today.Add(2*time.Hour)
	upper := a.Root.Intermediate(func(c *x509.Certificate) { c.NotAfter = end })
	lower := upper.Intermediate(func(c *x509.Certificate) { c.NotBefore = start })
	id := must(a.Fleet().Identify(signtest.ChainOf(lower.Leaf(), lower, upper)))

	if err := errors.Join(id.ValidAt(start), id.ValidAt(end)); err != nil {
		t.Error(err)
	}
	signtest.WantError(t, id.ValidAt(start.Add(-time.Second)), "not yet valid", "2030-05-17T13:00:00Z", "2030-05-17T12:59:59Z")
	signtest.WantError(t, id.ValidAt(end.Add(time.Second)), "expired", "2030-05-17T14:00:00Z", "2030-05-17T14:00:01Z")
	if !id.IssuedAt.Equal(signtest.Today) {
		t.Errorf("IssuedAt = %v, want the leaf's start", id.IssuedAt)
	}
}

func TestIdentifyIgnoresTheClock(t *testing.T) {
	for _, year := range []int{1990, 2120} {
		then := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		a := must(ca.NewAuthority("acme", then))
		if _, err := a.Fleet().Identify(must(a.Issue(ca.Request{Namespace: "a"}, then)).Identity().Chain()); err != nil {
			t.Errorf("issued in %d: %v", year, err)
		}
	}
}

func TestIdentityKeepsNoReferenceToItsInput(t *testing.T) {
	a := signtest.Acme()
	want := signtest.ChainOf(a.Root.Descend(profile.MaxIntermediates)...)
	input := slices.Clone(want)
	id := must(a.Fleet().Identify(input))
	clear(input)
	if !bytes.Equal(id.Chain(), want) {
		t.Error("the chain changed")
	}
}

func TestKeyIDNamesTheKeyAndNotTheCertificate(t *testing.T) {
	a := signtest.Acme()
	root := a.Root
	first := root.Leaf()
	second := must(profile.Certify(first.Cert, first.Key.Public(), root.Cert, root.Key))
	idOf := func(der []byte) string { return must(a.Fleet().Identify(der)).KeyID }
	if first.Cert.Equal(second) || idOf(first.Cert.Raw) != idOf(second.Raw) {
		t.Error("two certificates of one key must share a KeyID")
	}
	if idOf(first.Cert.Raw) == idOf(root.Leaf().Cert.Raw) {
		t.Error("two keys share a KeyID")
	}
}

func TestMemberCannotIssueCredentials(t *testing.T) {
	a := signtest.Acme()
	for name, edit := range map[string]func(*x509.Certificate){
		"as issued":      func(*x509.Certificate) {},
		"no constraints": func(c *x509.Certificate) { c.BasicConstraintsValid, c.KeyUsage = false, 0 },
		"may sign certs": func(c *x509.Certificate) { c.KeyUsage |= x509.KeyUsageCertSign },
	} {
		t.Run(name, func(t *testing.T) {
			member := a.Root.Leaf(edit)
			_, err := a.Fleet().Identify(signtest.ChainOf(member.Leaf(), member))
			signtest.WantError(t, err, "not an authority")
		})
	}
}

func TestBadChainsAreRefused(t *testing.T) {
	a := signtest.Acme()
	root := a.Root
	named := func(uris ...string) []byte {
		return signtest.ChainOf(root.Leaf(func(c *x509.Certificate) {
			c.URIs = nil
			for _, uri := range uris {
				c.URIs = append(c.URIs, must(url.Parse(uri)))
			}
		}))
	}
	edited := func(edit func(*x509.Certificate)) []byte { return signtest.ChainOf(root.Leaf(edit)) }
	deep := root.Descend(3)
	last := root.Intermediate(func(c *x509.Certificate) { c.MaxPathLenZero = true })
	fenced := root.Intermediate(func(c *x509.Certificate) { c.PermittedURIDomains = []string{"other"} })
	ended := root.Intermediate(func(c *x509.Certificate) {
		c.NotBefore, c.NotAfter = signtest.Today.Add(-time.Hour), signtest.Today.Add(-time.Minute)
	})
	p521 := must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader))

	for name, c := range map[string]struct {
		chain []byte
		want  string
	}{
		"empty":            {nil, "empty"},
		"trailing bytes":   {append(signtest.ChainOf(root.Leaf()), 0), "malformed"},
		"oversized":        {make([]byte, signing.MaxChainSize+1), "limit"},
		"too deep":         {signtest.ChainOf(root.Descend(profile.MaxIntermediates + 1)...), "more than 4 intermediates"},
		"the root":         {signtest.ChainOf(root), "an authority's"},
		"with the root":    {signtest.ChainOf(root.Leaf(), root), "does not need"},
		"with a stranger":  {signtest.ChainOf(root.Leaf(), root.Intermediate()), "does not need"},
		"out of order":     {signtest.ChainOf(deep[0], deep[2], deep[1], deep[3]), "out of order"},
		"borrowed issuer":  {signtest.ChainOf(signtest.Acme().Root.Descend(1)[0], root.Intermediate()), "does not hold"},
		"past path length": {signtest.ChainOf(append(last.Descend(1), last)...), "does not hold"},
		"name constraint":  {signtest.ChainOf(fenced.Leaf(), fenced), "does not hold"},
		"never valid":      {signtest.ChainOf(ended.Leaf(), ended), "never valid"},
		"no name":          {named(), "0 URI names"},
		"two names":        {named("spiffe://acme/ns/a/sa/b", "spiffe://acme/ns/c/sa/d"), "2 URI names"},
		"other scheme":     {named("https://acme/ns/a/sa/b"), "not of the form"},
		"longer path":      {named("spiffe://acme/ns/a/sa/b/ns/c"), "not of the form"},
		"escaped name":     {named("spiffe://acme/ns/%61/sa/b"), "cannot be a namespace"},
		"query":            {named("spiffe://acme/ns/a/sa/b?x"), "cannot be a label"},
		"other domain":     {named("spiffe://other/ns/a/sa/b"), `names fleet "other"`},
		"leaf is a CA":     {edited(func(c *x509.Certificate) { c.IsCA = true }), "an authority's"},
		"may not sign":     {edited(func(c *x509.Certificate) { c.KeyUsage = x509.KeyUsageKeyAgreement }), "key usage"},
		"bad issue time": {edited(func(c *x509.Certificate) {
			c.ExtraExtensions = []pkix.Extension{{Id: profile.OIDIssuedAt, Value: []byte{5, 0}}}
		}), "issue time"},
		"other curve": {must(profile.Certify(root.Leaf().Cert, p521.Public(), root.Cert, root.Key)).Raw, "P-256"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := a.Fleet().Identify(c.chain)
			signtest.WantError(t, err, c.want)
		})
	}
}

func TestAnotherFleetIsNamed(t *testing.T) {
	for name, want := range map[string]string{
		"staging": `that node belongs to fleet "staging", and this credential to "acme"`,
		"acme":    `another fleet that is also named "acme"`,
	} {
		_, err := signtest.Acme().Fleet().Identify(signtest.Payments(must(ca.NewAuthority(name, signtest.Today))).Identity().Chain())
		signtest.WantError(t, err, want)
		if foreign, ok := errors.AsType[*signing.ForeignError](err); !ok || *foreign != (signing.ForeignError{Theirs: name, Ours: "acme"}) {
			t.Errorf("error = %#v", err)
		}
	}
}
