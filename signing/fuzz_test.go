package signing_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

// fixedRoot has the same key in every process, so that seeds made by the
// fuzzer's coordinator hold in its workers.
func fixedRoot() signtest.Authority {
	key := must(ecdsa.ParseRawPrivateKey(elliptic.P256(), bytes.Repeat([]byte{7}, 32)))
	return signtest.NewAuthority("acme", key)
}

func parseCredential(data []byte) (*signing.Credential, error) {
	b := new(keyfile.Bundle)
	if err := b.Add(data); err != nil {
		return nil, err
	}
	return signing.CredentialOf(b)
}

func FuzzCredential(f *testing.F) {
	a := signtest.Acme()
	chain := a.Root.Descend(2)
	f.Add(signtest.Payments(a).PEM())
	f.Add([]byte(signtest.CertText(a.Root) + signtest.KeyText(chain[0].Key) + signtest.CertText(chain...)))
	f.Add([]byte("\xff\xfe-\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parseCredential(data)
		if err != nil {
			return
		}
		again := must(parseCredential(c.PEM()))
		id := must(again.Fleet().Identify(c.Identity().Chain()))
		if err := id.VerifyRecord(data, must(c.SignRecord(data))); err != nil {
			t.Error(err)
		}
	})
}

func FuzzIdentify(f *testing.F) {
	a := fixedRoot()
	f.Add(signtest.Payments(a).Identity().Chain())
	f.Add(signtest.Payments(signtest.Acme()).Identity().Chain())
	f.Add(signtest.ChainOf(a.Root.Descend(2)...))
	f.Fuzz(func(t *testing.T, chain []byte) {
		id, err := a.Fleet().Identify(chain)
		if err == nil && (id.Namespace != "payments" || id.Voter || !bytes.Equal(id.Chain(), chain)) {
			t.Errorf("accepted %#v, which nobody issued", id)
		}
	})
}

func FuzzVerifyCard(f *testing.F) {
	root := fixedRoot().Root
	leaf := must(profile.Certify(root.Leaf().Cert, root.Key.Public(), root.Cert, root.Key))
	c := must(signing.NewCredential(root.Key, []*x509.Certificate{leaf}, must(signing.ParseFleet(root.Cert.Raw))))
	a, b := must(agentcard.PayloadA(servedCard())), must(agentcard.FormB.Payload(servedCard()))
	f.Add(must(c.SignCard(servedCard())))
	f.Fuzz(func(t *testing.T, card []byte) {
		if c.Identity().VerifyCard(card) != nil {
			return
		}
		if got := must(agentcard.PayloadA(card)); !bytes.Equal(got, a) && !bytes.Equal(got, b) {
			t.Errorf("accepted %s, which nobody signed", got)
		}
	})
}
