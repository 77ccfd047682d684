package signing_test

import (
	"bytes"
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"
	"github.com/go-jose/go-jose/v4"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
	"github.com/a2a-node/a2a-node/signing/jws"
)

// servedCard has a top-level "url", which payload B leaves out.
func servedCard() []byte {
	card := must(agentcard.Read([]byte(`{"name":"Café <Scorer>","url":"https://fraud.example/a2a","version":"2.1.0"}`)))
	return must(card.Serve(agentcard.Placement{}))
}

func keySet(ids ...*signing.Identity) (set jose.JSONWebKeySet) {
	if err := json.Unmarshal(must(signing.JWKS(ids)), &set); err != nil {
		panic(err)
	}
	return set
}

// sdkAccepts reports whether a2a-go verifies any of card's signatures.
func sdkAccepts(card []byte, set jose.JSONWebKeySet) bool {
	verifier := a2acrypto.NewVerifier(a2acrypto.VerifierConfig{
		KeyResolver: a2acrypto.KeyResolverFunc(func(_ context.Context, kid string) (crypto.PublicKey, error) {
			if keys := set.Key(kid); len(keys) == 1 {
				return keys[0].Key, nil
			}
			return nil, errors.New("unknown key")
		}),
	})
	return slices.ContainsFunc(must(agentcard.Signatures(card)), func(sig agentcard.Signature) bool {
		return verifier.Verify(context.Background(), card, &a2a.AgentCardSignature{Protected: sig.Protected, Signature: sig.Signature}) == nil
	})
}

func checkSigned(t *testing.T, c *signing.Credential, served []byte) {
	t.Helper()
	id, signed := c.Identity(), must(c.SignCard(served))
	if err := id.VerifyCard(signed); err != nil || !sdkAccepts(signed, keySet(id)) {
		t.Errorf("the signed card fails in a2a-go, or here: %v", err)
	}
	tampered := append([]byte(`{"x-added":1,`), signed[1:]...)
	if id.VerifyCard(tampered) == nil || sdkAccepts(tampered, keySet(id)) {
		t.Error("a tampered card verifies")
	}
	if !bytes.Equal(signed, must(c.SignCard(served))) {
		t.Error("signing again gives other bytes")
	}
}

func TestSignedCardVerifiesInTheSDKUntilTampered(t *testing.T) {
	checkSigned(t, signtest.Payments(signtest.Acme()), servedCard())
}

func TestRealCardsVerifyInTheSDKUntilTampered(t *testing.T) {
	c := signtest.Payments(signtest.Acme())
	checked := 0
	for _, path := range must(filepath.Glob(filepath.Join(corpus.Path(t, "cards", "wild"), "*.json"))) {
		card, err := agentcard.Read(must(os.ReadFile(path)))
		if err != nil {
			continue
		}
		if served, err := card.Serve(agentcard.Placement{AdvertisedHost: "node.example"}); err == nil {
			t.Run(filepath.Base(path), func(t *testing.T) { checkSigned(t, c, served) })
			checked++
		}
	}
	if checked == 0 {
		t.Error("no card was served")
	}
}

func TestBothSignaturesAreDetachedJWSAndPayloadBComesFirst(t *testing.T) {
	c, served := signtest.Payments(signtest.Acme()), servedCard()
	sigs := must(agentcard.Signatures(must(c.SignCard(served))))
	if len(sigs) != 2 {
		t.Fatalf("%d signatures, want 2", len(sigs))
	}
	for i, payload := range [][]byte{must(agentcard.FormB.Payload(served)), must(agentcard.PayloadA(served))} {
		parsed := must(jose.ParseDetached(sigs[i].Protected+".."+sigs[i].Signature, payload, []jose.SignatureAlgorithm{jose.ES256}))
		if _, err := parsed.Verify(keySet(c.Identity())); err != nil {
			t.Errorf("signature %d: %v", i, err)
		}
	}
}

func TestEqualPayloadsAreSignedOnce(t *testing.T) {
	card := must(agentcard.FormB.Payload(servedCard()))
	if sigs := must(agentcard.Signatures(must(signtest.Payments(signtest.Acme()).SignCard(card)))); len(sigs) != 1 {
		t.Errorf("%d signatures, want 1", len(sigs))
	}
}

func TestOnlyThisKeysSignatureOverPayloadACounts(t *testing.T) {
	a := signtest.Acme()
	c, served := signtest.Payments(a), servedCard()
	onlyB := must(agentcard.ReplaceSignatures(served, must(c.CardSigner().Sign(must(agentcard.FormB.Payload(served))))))
	signtest.WantError(t, c.Identity().VerifyCard(onlyB), "not as payments/default signed it")
	signtest.WantError(t, c.Identity().VerifyCard(served), "no signature by")
	signtest.WantError(t, c.Identity().VerifyCard(must(signtest.Payments(a).SignCard(served))), "no signature by")
	signtest.WantError(t, c.Identity().VerifyCard(append([]byte(`{"name":"x",`), must(c.SignCard(served))[1:]...)), "cannot verify")
}

func TestFewSignaturesAreTriedAndTheNodesAreAmongThem(t *testing.T) {
	c := signtest.Payments(signtest.Acme())
	junk := slices.Repeat([]agentcard.Signature{must(c.CardSigner().Sign([]byte("{}")))}, signing.MaxSignaturesTried)
	signed := must(c.SignCard(must(agentcard.ReplaceSignatures(servedCard(), junk...))))
	if err := c.Identity().VerifyCard(signed); err != nil {
		t.Error(err)
	}
	signtest.WantError(t, c.Identity().VerifyCard(must(agentcard.ReplaceSignatures(signed, append(must(agentcard.Signatures(signed)), junk...)...))), "does not hold")
}

func TestANodesSignaturesGoBeforeTheAuthors(t *testing.T) {
	c := signtest.Payments(signtest.Acme())
	author := must(jws.NewAuthor(sigkey.NewSigner(must(sigkey.Generate())), "k"))
	authored := must(author.SignCard(servedCard()))
	want := slices.Concat(must(agentcard.Signatures(must(c.SignCard(servedCard())))), must(agentcard.Signatures(authored)))
	if got := must(agentcard.Signatures(must(c.SignCard(authored)))); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACardSignedInTheOrderOfOlderNodesVerifies(t *testing.T) {
	c := signtest.Payments(signtest.Acme())
	signed := must(c.SignCard(servedCard()))
	sigs := must(agentcard.Signatures(signed))
	slices.Reverse(sigs)
	old := must(agentcard.ReplaceSignatures(signed, sigs...))
	if err := c.Identity().VerifyCard(old); err != nil {
		t.Error(err)
	}
	if !c.Identity().SignedInOrder(signed) || c.Identity().SignedInOrder(old) {
		t.Error("the two orders are not told apart")
	}
}

func TestJWKSListsEachPublicKeyOnceInOrder(t *testing.T) {
	a := signtest.Acme()
	x, y := signtest.Payments(a).Identity(), signtest.Payments(a).Identity()
	text := string(must(signing.JWKS([]*signing.Identity{x, y, x})))
	if text != string(must(signing.JWKS([]*signing.Identity{y, x}))) || len(keySet(x, y, x).Keys) != 2 || strings.Contains(text, `"d"`) {
		t.Errorf("JWKS = %s", text)
	}
	if got := string(must(signing.JWKS(nil))); got != `{"keys":[]}` {
		t.Errorf("empty JWKS = %s", got)
	}
}
