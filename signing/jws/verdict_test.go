package jws

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
)

const partnerCard = `{"name":"Planner","description":"","note":"not in 1.0","capabilities":{"extensions":[]},
	"supportedInterfaces":[{"url":"https://a.example","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`

func newPartner(key crypto.Signer) (*Author, *KeySet) {
	author := must(NewAuthor(sigkey.NewSigner(key), "k"))
	return author, must(ParseKeySet(must(author.JWKS())))
}

func signedAs(a *Author, form agentcard.Form) []byte {
	return must(agentcard.ReplaceSignatures([]byte(partnerCard), must(a.signer.Sign(must(form.Payload([]byte(partnerCard)))))))
}

// changeEach changes each value under v in turn, but for the signatures, and
// calls try with its JSON Pointer while it is changed.
func changeEach(v any, at string, set func(any), try func(at string)) {
	var changed any = "changed"
	switch v := v.(type) {
	case map[string]any:
		for key, member := range v {
			if at != "" || key != "signatures" {
				changeEach(member, at+"/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(key), func(w any) { v[key] = w }, try)
			}
		}
	case []any:
		for i, element := range v {
			changeEach(element, fmt.Sprint(at, "/", i), func(w any) { v[i] = w }, try)
		}
	case string:
		changed = v + "x"
	case bool:
		changed = !v
	case float64:
		changed = v/2 + 7
	}
	if set != nil {
		set(changed)
		try(at)
		set(v)
	}
}

func TestCardsThatTheSDKsSignedVerifyUntilASignedFieldChanges(t *testing.T) {
	keys := must(LoadKeySet(corpus.Path(t, "signatures", "jwks.json")))
	paths := must(filepath.Glob(corpus.Path(t, "signatures", "signed", "*.json")))
	accepted, changes := 0, 0
	for _, path := range paths {
		name, text := filepath.Base(path), must(os.ReadFile(path))
		verdict, err := keys.VerifyCard(text)
		if strings.Contains(name, "-v03") && !strings.Contains(name, ".go.") {
			signtest.WantError(t, err, "leaves the endpoint", "unsigned")
			continue
		}
		if err != nil || strings.Contains(name, ".go") && verdict.Form != agentcard.FormA {
			t.Errorf("%s: %+v, %v", name, verdict, err)
			continue
		}
		accepted++
		var card map[string]any
		if err := json.Unmarshal(text, &card); err != nil {
			t.Fatal(err)
		}
		must(keys.VerifyCard(must(json.Marshal(card)))) // So only the change can break it.
		changeEach(card, "", nil, func(at string) {
			covered := !slices.ContainsFunc(verdict.Unsigned, func(u string) bool { return strings.HasPrefix(at+"/", u+"/") })
			if !covered && at != "/url" {
				return
			}
			changes++
			if after, err := keys.VerifyCard(must(json.Marshal(card))); err == nil {
				t.Errorf("%s verifies after a change at %s: %+v", name, at, after)
			}
		})
	}
	if accepted == 0 {
		t.Fatal("there are no signed cards")
	}
	t.Logf("accepted %d of %d cards, and tried %d changes", accepted, len(paths), changes)
}

func TestAVerdictSaysWhichFormHeldAndWhatItLeavesOut(t *testing.T) {
	author, keys := newPartner(must(sigkey.Generate()))
	for form, want := range map[agentcard.Form][]string{
		agentcard.FormA:    nil,
		agentcard.FormSpec: {"/capabilities/extensions", "/note"},
		agentcard.FormB:    {"/capabilities", "/description", "/note"},
	} {
		card := signedAs(author, form)
		if got := must(keys.VerifyCard(card)); got.Form != form || !slices.Equal(got.Unsigned, want) || got.KeyID != "k" {
			t.Errorf("form %s gives %+v", form, got)
		}
		if err := keys.VerifyWholeCard(card); (err == nil) != (want == nil) {
			t.Errorf("form %s, as a whole: %v", form, err)
		}
	}
}

func TestNoEndpointCanBeSlippedPastASignature(t *testing.T) {
	author, keys := newPartner(must(sigkey.Generate()))
	for _, form := range []agentcard.Form{agentcard.FormSpec, agentcard.FormB} {
		card := signedAs(author, form)
		for _, slip := range [][2]string{
			{`"name"`, `"url":"https://b.example"`},
			{`"name"`, `"URL":"http://127.1"`},
			{`"name"`, `"additionalInterfaces":[{"url":"https://b.example"}]`},
			{`"name"`, `"additional_interfaces":"https://b.example"`},
			{`"name"`, `"SupportedInterfaces":[{"url":"https://b.example"}]`},
			{`"name"`, `"name":"Other"`},
			{`"url"`, `"Url":"https://b.example"`},
			{`"url"`, `"Tenant":"other"`},
		} {
			if _, err := keys.VerifyCard(bytes.Replace(card, []byte(slip[0]), []byte(slip[1]+","+slip[0]), 1)); err == nil {
				t.Errorf("form %s lets in %s", form, slip[1])
			}
		}
	}
}

func TestOnlyATrustedPublicKeyVerifiesACard(t *testing.T) {
	author, keys := newPartner(must(sigkey.Generate()))
	stranger, _ := newPartner(must(sigkey.Generate()))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		t.Error("jku was fetched")
		_, _ = w.Write(must(stranger.JWKS()))
	}))
	defer server.Close()

	by := func(a *Author) func([]byte) []byte {
		return func(message []byte) []byte { return must(sigkey.Sign(a.signer.Key, bytes.NewReader(message))) }
	}
	hmacWithPublicKey := func(message []byte) []byte {
		mac := hmac.New(sha256.New, must(x509.MarshalPKIXPublicKey(author.public)))
		mac.Write(message)
		return mac.Sum(nil)
	}
	encode, jku := base64.RawURLEncoding.EncodeToString, `"jku":"`+server.URL+`"}`
	for _, test := range []struct {
		header string
		sign   func([]byte) []byte
		want   string
	}{
		{`{"alg":"ES256","kid":"k",` + jku, by(author), ""},
		{`{"alg":"ES256","kid":"k",` + jku, by(stranger), "does not hold"},
		{`{"alg":"ES256","kid":"other",` + jku, by(stranger), "unknown key"},
		{`{"alg":"none","kid":"k"}`, func([]byte) []byte { return nil }, `algorithm is "none"`},
		{`{"alg":"HS256","kid":"k"}`, hmacWithPublicKey, `algorithm is "HS256"`},
		{`{"alg":"ES384","kid":"k"}`, by(author), "no ES384 key"},
		{`{"alg":"ES256","kid":"k","b64":false,"crit":["b64"]}`, by(author), "crit"},
		{`{"alg":"none","alg":"ES256","kid":"k"}`, by(author), "not a JWS header"},
	} {
		protected := encode([]byte(test.header))
		sig := test.sign([]byte(protected + "." + encode(must(agentcard.PayloadA([]byte(partnerCard))))))
		_, err := keys.VerifyCard(must(agentcard.ReplaceSignatures([]byte(partnerCard), agentcard.Signature{Protected: protected, Signature: encode(sig)})))
		if test.want != "" {
			signtest.WantError(t, err, test.want)
		} else if err != nil {
			t.Errorf("%s: %v", test.header, err)
		}
	}
	_, err := keys.VerifyCard([]byte(partnerCard))
	signtest.WantError(t, err, "not signed")
}

func TestWhatAnAuthorSignsVerifiesInTheGoSDK(t *testing.T) {
	for _, key := range []crypto.Signer{must(sigkey.Generate()), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), must(rsa.GenerateKey(rand.Reader, sigkey.MinRSABits))} {
		author, keys := newPartner(key)
		card := must(author.SignCard([]byte(partnerCard)))
		if again := must(author.SignCard(card)); !bytes.Equal(card, again) {
			t.Errorf("%T: signing twice gives %s", key, again)
		}
		sdk := a2acrypto.NewVerifier(a2acrypto.VerifierConfig{
			KeyResolver: a2acrypto.KeyResolverFunc(func(context.Context, string) (crypto.PublicKey, error) { return keys.keys[0].Key, nil }),
		})
		overA := must(agentcard.Signatures(card))[1]
		sig := &a2a.AgentCardSignature{Protected: overA.Protected, Signature: overA.Signature}
		if err := sdk.Verify(t.Context(), card, sig); err != nil {
			t.Errorf("%T: %v", key, err)
		}
		if sdk.Verify(t.Context(), bytes.Replace(card, []byte("Planner"), []byte("Plotter"), 1), sig) == nil {
			t.Errorf("%T: a changed card verifies", key)
		}
	}
}

func TestAKeySetThatVerifiesNothingSaysWhy(t *testing.T) {
	author, _ := newPartner(must(sigkey.Generate()))
	jwks := string(must(author.JWKS()))
	for text, want := range map[string]string{
		`{"kty":"EC"}`:     "no keys",
		`[]`:               `no list of "keys"`,
		"{\n\"keys\":[],}": "line 2",
		signtest.KeyText(must(sigkey.Generate())):           "PEM",
		`{"keys":[{"kty":"oct","kid":"k","k":"c2VjcmV0"}]}`: "secret",
		strings.Replace(jwks, `"kid"`, `"id"`, 1):           `no "kid"`,
		strings.Replace(jwks, `"sig"`, `"enc"`, 1):          `"use"`,
	} {
		_, err := ParseKeySet([]byte(text))
		signtest.WantError(t, err, want)
	}
	must(ParseKeySet([]byte("\ufeff" + strings.Replace(jwks, "[", `[{"kty":"future"},`, 1))))
}

func FuzzKeySet(f *testing.F) {
	author, _ := newPartner(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	f.Add(must(author.JWKS()), signedAs(author, agentcard.FormB))
	f.Add(must(author.JWKS()), signedAs(author, agentcard.FormSpec))
	f.Fuzz(func(t *testing.T, jwks, card []byte) {
		keys, err := ParseKeySet(jwks)
		if err != nil {
			return
		}
		if _, err := keys.VerifyCard(card); err == nil && !bytes.Contains(must(agentcard.FormB.Payload(card)), []byte(`"url":"https://a.example"`)) {
			t.Errorf("it verifies without its endpoint: %s", card)
		}
	})
}

func TestAnEmptyRequirementAddedToACardSignedWholeIsNoticed(t *testing.T) {
	author, keys := newPartner(must(sigkey.Generate()))
	for card, want := range map[string]string{
		`{"name":"Planner","note":"n","supportedInterfaces":[{"url":"https://a.example"}]}`: "not as the key",
		// This one has the same payload in the form of the Python SDK 0.3.
		`{"name":"Planner","url":"https://a.example"}`: `leaves out "/security, /securityRequirements"`,
	} {
		changed := bytes.Replace(must(author.SignCard([]byte(card))), []byte("{"), []byte(`{"security":[{}],`), 1)
		signtest.WantError(t, keys.VerifyWholeCard(changed), want)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
