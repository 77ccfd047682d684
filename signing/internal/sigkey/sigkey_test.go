package sigkey

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"math/big"
	"strings"
	"testing"
)

func TestNonsenseFromAKMSIsAnError(t *testing.T) {
	curve, one := elliptic.P256(), big.NewInt(1)
	for _, der := range [][]byte{
		nil,
		make([]byte, 64),
		must(asn1.Marshal(scalars{new(big.Int).Lsh(one, 300), one})),
		must(asn1.Marshal(scalars{one, big.NewInt(-1)})),
	} {
		_, err := joinScalars(curve, der)
		if err == nil || !strings.Contains(err.Error(), "not an ECDSA P-256 signature") {
			t.Errorf("%x gives %v", der, err)
		}
	}
}

// The key and signature are those of RFC 6979, appendix A.2.5.
func TestSignerFollowsRFC6979(t *testing.T) {
	key := must(ecdsa.ParseRawPrivateKey(elliptic.P256(), must(hex.DecodeString("C9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721"))))
	const want = "F1ABB023518351CD71D881567B1EA663ED3EFCF6C5132B354F28D3B0B7D38367" + "019F4113742A2B14BD25926B49C649155F267E60D3814B4C0CC84250E46F0083"
	if got := fmt.Sprintf("%X", must(Sign(deterministicSigner{key}, strings.NewReader("test")))); got != want {
		t.Errorf("signature = %s", got)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
