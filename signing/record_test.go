package signing

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
)

// The key and signature are those of RFC 6979, appendix A.2.5.
func TestSignerFollowsRFC6979(t *testing.T) {
	key := must(ecdsa.ParseRawPrivateKey(elliptic.P256(), must(hex.DecodeString("C9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721"))))
	const want = "F1ABB023518351CD71D881567B1EA663ED3EFCF6C5132B354F28D3B0B7D38367" + "019F4113742A2B14BD25926B49C649155F267E60D3814B4C0CC84250E46F0083"
	if got := fmt.Sprintf("%X", must(sign(deterministicSigner{key}, strings.NewReader("test")))); got != want {
		t.Errorf("signature = %s", got)
	}
}

func TestReplicasSignRecordsAlike(t *testing.T) {
	c := payments(acme())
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
	a := acme()
	c := payments(a)
	payload := []byte("record")
	sig := must(c.SignRecord(payload))
	r, s := new(big.Int).SetBytes(sig[:32]), new(big.Int).SetBytes(sig[32:])

	for name, other := range map[string][]byte{
		"none":           nil,
		"zero":           make([]byte, 64),
		"negated S":      slices.Concat(sig[:32], new(big.Int).Sub(elliptic.P256().Params().N, s).Bytes()),
		"padded":         slices.Concat([]byte{0}, sig[:32], []byte{0}, sig[32:]),
		"DER":            must(asn1.Marshal(scalars{r, s})),
		"other payload":  must(c.SignRecord([]byte("recorD"))),
		"other key":      must(payments(a).SignRecord(payload)),
		"without prefix": must(sign(c.signer, bytes.NewReader(payload))),
	} {
		if c.Identity().VerifyRecord(payload, other) == nil {
			t.Errorf("%s: the signature holds", name)
		}
	}
}

func TestRecordPrefixIsFrozen(t *testing.T) {
	c := payments(acme())
	if err := c.Identity().VerifyRecord([]byte("x"), must(sign(c.signer, strings.NewReader("a2a-node record v1\x00x")))); err != nil {
		t.Error(err)
	}
}
