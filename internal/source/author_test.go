package source

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/signing"
)

// newAuthor returns a new key's JWKS, and a function that signs with that key.
func newAuthor(t *testing.T) (jwks string, sign func(card string) string) {
	authority, err := signing.NewAuthority("partner", time.Now())
	check(t, err)
	credential, err := authority.Issue(signing.Request{Namespace: "cards"}, time.Now())
	check(t, err)
	keys, err := signing.JWKS([]*signing.Identity{credential.Identity()})
	check(t, err)
	return string(keys), func(card string) string {
		signed, err := credential.SignCard([]byte(card))
		check(t, err)
		return string(signed)
	}
}

func TestTheAuthorsSignatureMustHoldAtEveryReload(t *testing.T) {
	for _, kind := range []string{"file", "URL"} {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir, agent := t.TempDir(), new(site)
				keys, sign := newAuthor(t)
				nextKeys, signNext := newAuthor(t)
				spec := Spec{Location: filepath.Join(dir, "card.json"), Name: "b", JWKS: write(t, filepath.Join(dir, "jwks"), keys)}
				save := func(card string) {
					write(t, filepath.Join(dir, "card.json"), card)
					agent.set("/card.json", card)
					advance(5 * time.Second)
				}
				if kind == "URL" {
					spec.Location = "http://agent.example/card.json"
				}
				save(sign(card("a")))
				r := newRig(t, spec).on(agent).start()
				r.want("up b@1")

				for bad, cause := range map[string]string{
					cardAt("a", "2"): "not signed",
					strings.Replace(sign(card("a")), `"1"`, `"3"`, 1):       "does not hold",
					strings.Replace(sign(card("a")), "agent.", "other.", 1): "not as the key",
					"[" + sign(card("a")) + "," + card("c") + "]":           "c does not verify",
				} {
					save(bad)
					r.want()
					wantError(t, r.err(), cause)
				}

				save(signNext(cardAt("a", "4")))
				wantError(t, r.err(), "unknown key")
				write(t, spec.JWKS, nextKeys)
				advance(5 * time.Second)
				r.want("up b@4")

				check(t, os.Remove(spec.JWKS))
				save(signNext(cardAt("a", "5")))
				r.want()
				wantError(t, r.err(), "cannot read keys")
				write(t, spec.JWKS, nextKeys)
				advance(5 * time.Second)
				r.want("up b@5")
				check(t, r.err())
			})
		})
	}
}

func TestFetchLooksWhereASourceWouldAndKeepsSecrets(t *testing.T) {
	url := serve(t, new(site).set("/a/.well-known/agent-card.json", "<html>home</html>").set("/a/.well-known/agent.json", card("a")))
	got, origin, err := Fetch(t.Context(), url+"/a?token=secret")
	if check(t, err); string(got) != card("a") || origin != url+"/a/.well-known/agent.json" {
		t.Errorf("got %s from %s", got, origin)
	}
	_, _, err = Fetch(t.Context(), url+"/b")
	wantError(t, err, "404", "base URL")
	_, _, err = Fetch(t.Context(), serve(t, http.RedirectHandler(url+"/a/.well-known/agent.json", http.StatusFound)))
	wantError(t, err, "another origin")
}
