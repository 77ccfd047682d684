package signing_test

import (
	"bytes"
	"crypto/elliptic"
	"encoding/asn1"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

func TestReplicasSignRecordsAlike(t *testing.T) {
	c := signtest.Payments(signtest.Acme())
	replica := must(loadText(t, string(c.PEM())))
	for i := range 300 { // Enough to meet a high S, and a half with a leading zero.
		payload := fmt.Append(nil, i)
		sig := must(c.SignRecord(payload))
		if err := c.Identity().VerifyRecord(payload, sig); err != nil || !bytes.Equal(sig, must(replica.SignRecord(payload))) {
			t.Fatalf("payload %d: signature %x, error %v", i, sig, err)
		}
	}
}

func TestRecordHasExactlyOneSignature(t *testing.T) {
	a := signtest.Acme()
	c := signtest.Payments(a)
	payload := []byte("record")
	sig := must(c.SignRecord(payload))
	r, s := new(big.Int).SetBytes(sig[:32]), new(big.Int).SetBytes(sig[32:])

	for name, other := range map[string][]byte{
		"none":           nil,
		"zero":           make([]byte, 64),
		"negated S":      slices.Concat(sig[:32], new(big.Int).Sub(elliptic.P256().Params().N, s).Bytes()),
		"padded":         slices.Concat([]byte{0}, sig[:32], []byte{0}, sig[32:]),
		"DER":            must(asn1.Marshal(struct{ R, S *big.Int }{r, s})),
		"other payload":  must(c.SignRecord([]byte("recorD"))),
		"other key":      must(signtest.Payments(a).SignRecord(payload)),
		"without prefix": must(sigkey.Sign(c.CardSigner().Key, bytes.NewReader(payload))),
	} {
		if c.Identity().VerifyRecord(payload, other) == nil {
			t.Errorf("%s: the signature holds", name)
		}
	}
}

func TestRecordPrefixIsFrozen(t *testing.T) {
	c := signtest.Payments(signtest.Acme())
	if err := c.Identity().VerifyRecord([]byte("x"), must(sigkey.Sign(c.CardSigner().Key, strings.NewReader("a2a-node record v1\x00x")))); err != nil {
		t.Error(err)
	}
}
