package signing

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

// fixedRoot has the same key in every process, so that seeds made by the
// fuzzer's coordinator hold in its workers.
func fixedRoot() *Authority {
	key := must(ecdsa.ParseRawPrivateKey(elliptic.P256(), bytes.Repeat([]byte{7}, scalarSize(elliptic.P256()))))
	return must(found("acme", deterministicSigner{key}, today))
}

func parseCredential(data []byte) (*Credential, error) {
	b := new(bundle)
	if err := b.add(data); err != nil {
		return nil, err
	}
	return b.credential()
}

func FuzzCredential(f *testing.F) {
	a := acme()
	chain := rootOf(a).descend(2)
	f.Add(payments(a).PEM())
	f.Add([]byte(certText(rootOf(a)) + keyText(chain[0].key) + certText(chain...)))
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
	f.Add(payments(a).Identity().Chain())
	f.Add(payments(acme()).Identity().Chain())
	f.Add(chainOf(rootOf(a).descend(2)...))
	f.Fuzz(func(t *testing.T, chain []byte) {
		id, err := a.Fleet().Identify(chain)
		if err == nil && (id.Namespace != "payments" || id.Voter || !bytes.Equal(id.Chain(), chain)) {
			t.Errorf("accepted %#v, which nobody issued", id)
		}
	})
}

func FuzzVerifyCard(f *testing.F) {
	root := rootOf(fixedRoot())
	leaf := must(certify(root.leaf().cert, root.key.Public(), root.cert, root.key))
	c := must(newCredential(root.key, []*x509.Certificate{leaf}, must(newFleet(root.cert))))
	a, b := must(agentcard.PayloadA(servedCard())), must(agentcard.PayloadB(servedCard()))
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
