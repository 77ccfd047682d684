package signing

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
)

func TestIdentityLivesOnlyWhileItsWholeChainDoes(t *testing.T) {
	a := acme()
	start, end := today.Add(time.Hour), today.Add(2*time.Hour)
	upper := rootOf(a).intermediate(func(c *x509.Certificate) { c.NotAfter = end })
	lower := upper.intermediate(func(c *x509.Certificate) { c.NotBefore = start })
	id := must(a.Fleet().Identify(chainOf(lower.leaf(), lower, upper)))

	if err := errors.Join(id.ValidAt(start), id.ValidAt(end)); err != nil {
		t.Error(err)
	}
	wantError(t, id.ValidAt(start.Add(-time.Second)), "not yet valid", "2030-05-17T13:00:00Z", "2030-05-17T12:59:59Z")
	wantError(t, id.ValidAt(end.Add(time.Second)), "expired", "2030-05-17T14:00:00Z", "2030-05-17T14:00:01Z")
	if !id.IssuedAt.Equal(today) {
		t.Errorf("IssuedAt = %v, want the leaf's start", id.IssuedAt)
	}
}

func TestIdentifyIgnoresTheClock(t *testing.T) {
	for _, year := range []int{1990, 2120} {
		then := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		a := must(NewAuthority("acme", then))
		if _, err := a.Fleet().Identify(must(a.Issue(Request{Namespace: "a"}, then)).Identity().Chain()); err != nil {
			t.Errorf("issued in %d: %v", year, err)
		}
	}
}

func TestIdentityKeepsNoReferenceToItsInput(t *testing.T) {
	a := acme()
	want := chainOf(rootOf(a).descend(maxIntermediates)...)
	input := slices.Clone(want)
	id := must(a.Fleet().Identify(input))
	clear(input)
	if !bytes.Equal(id.Chain(), want) {
		t.Error("the chain changed")
	}
}

func TestKeyIDNamesTheKeyAndNotTheCertificate(t *testing.T) {
	a := acme()
	root := rootOf(a)
	first := root.leaf()
	second := must(certify(first.cert, first.key.Public(), root.cert, root.key))
	idOf := func(der []byte) string { return must(a.Fleet().Identify(der)).KeyID }
	if first.cert.Equal(second) || idOf(first.cert.Raw) != idOf(second.Raw) {
		t.Error("two certificates of one key must share a KeyID")
	}
	if idOf(first.cert.Raw) == idOf(root.leaf().cert.Raw) {
		t.Error("two keys share a KeyID")
	}
}

func TestMemberCannotIssueCredentials(t *testing.T) {
	a := acme()
	for name, edit := range map[string]func(*x509.Certificate){
		"as issued":      func(*x509.Certificate) {},
		"no constraints": func(c *x509.Certificate) { c.BasicConstraintsValid, c.KeyUsage = false, 0 },
		"may sign certs": func(c *x509.Certificate) { c.KeyUsage |= x509.KeyUsageCertSign },
	} {
		t.Run(name, func(t *testing.T) {
			member := rootOf(a).leaf(edit)
			_, err := a.Fleet().Identify(chainOf(member.leaf(), member))
			wantError(t, err, "not an authority")
		})
	}
}

func TestBadChainsAreRefused(t *testing.T) {
	a := acme()
	root := rootOf(a)
	named := func(uris ...string) []byte {
		return chainOf(root.leaf(func(c *x509.Certificate) {
			c.URIs = nil
			for _, uri := range uris {
				c.URIs = append(c.URIs, must(url.Parse(uri)))
			}
		}))
	}
	edited := func(edit func(*x509.Certificate)) []byte { return chainOf(root.leaf(edit)) }
	deep := root.descend(3)
	last := root.intermediate(func(c *x509.Certificate) { c.MaxPathLenZero = true })
	fenced := root.intermediate(func(c *x509.Certificate) { c.PermittedURIDomains = []string{"other"} })
	ended := root.intermediate(func(c *x509.Certificate) { c.NotBefore, c.NotAfter = today.Add(-time.Hour), today.Add(-time.Minute) })
	p521 := must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader))

	for name, c := range map[string]struct {
		chain []byte
		want  string
	}{
		"empty":            {nil, "empty"},
		"trailing bytes":   {append(chainOf(root.leaf()), 0), "malformed"},
		"oversized":        {make([]byte, MaxChainSize+1), "limit"},
		"too deep":         {chainOf(root.descend(maxIntermediates + 1)...), "more than 4 intermediates"},
		"the root":         {chainOf(root), "an authority's"},
		"with the root":    {chainOf(root.leaf(), root), "does not need"},
		"with a stranger":  {chainOf(root.leaf(), root.intermediate()), "does not need"},
		"out of order":     {chainOf(deep[0], deep[2], deep[1], deep[3]), "out of order"},
		"borrowed issuer":  {chainOf(rootOf(acme()).descend(1)[0], root.intermediate()), "does not hold"},
		"past path length": {chainOf(append(last.descend(1), last)...), "does not hold"},
		"name constraint":  {chainOf(fenced.leaf(), fenced), "does not hold"},
		"never valid":      {chainOf(ended.leaf(), ended), "never valid"},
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
			c.ExtraExtensions = []pkix.Extension{{Id: oidIssuedAt, Value: []byte{5, 0}}}
		}), "issue time"},
		"other curve": {must(certify(root.leaf().cert, p521.Public(), root.cert, root.key)).Raw, "P-256"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := a.Fleet().Identify(c.chain)
			wantError(t, err, c.want)
		})
	}
}

func TestAnotherFleetIsNamed(t *testing.T) {
	for name, want := range map[string]string{
		"staging": `that node belongs to fleet "staging", and this credential to "acme"`,
		"acme":    `another fleet that is also named "acme"`,
	} {
		_, err := acme().Fleet().Identify(payments(must(NewAuthority(name, today))).Identity().Chain())
		wantError(t, err, want)
		if foreign, ok := errors.AsType[*ForeignError](err); !ok || *foreign != (ForeignError{Theirs: name, Ours: "acme"}) {
			t.Errorf("error = %#v", err)
		}
	}
}
