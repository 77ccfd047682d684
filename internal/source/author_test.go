package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// newAuthor returns a new key's JWKS, and a function that signs with that key.
func newAuthor(t *testing.T) (jwks string, sign func(card string) string) {
	authority, err := ca.NewAuthority("partner", time.Now())
	check(t, err)
	credential, err := authority.Issue(ca.Request{Namespace: "cards"}, time.Now())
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
					advance(15 * time.Second)
				}
				if kind == "URL" {
					spec.Location = "http://localhost/card.json"
				}
				save(sign(card("a")))
				r := newRig(t, spec).on(agent).start()
				r.want("up b@1")

				for bad, cause := range map[string]string{
					cardAt("a", "2"): "not signed",
					strings.Replace(sign(card("a")), `"1"`, `"3"`, 1):       "does not hold",
					strings.Replace(sign(card("a")), "agent.", "other.", 1): "not as the key",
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
				r.want("down b@4")
				wantError(t, r.err(), "cannot read keys")
				write(t, spec.JWKS, nextKeys)
				advance(5 * time.Second)
				r.want("up b@5")
				check(t, r.err())
			})
		})
	}
}

func TestCardIsDownWhileItsKeyIsOutOfTheFile(t *testing.T) {
	keys, sign := newAuthor(t)
	otherKeys, _ := newAuthor(t)
	path := write(t, filepath.Join(t.TempDir(), "a.json"), sign(card("a")))
	for _, spec := range []Spec{
		{Location: path}, {Location: path, Health: healthURL, Name: "A"}, {Location: farURL}, {Location: agentURL, Health: healthURL},
	} {
		for _, without := range []string{otherKeys, `{"keys":[]}`} {
			synctest.Test(t, func(t *testing.T) {
				spec.JWKS = write(t, filepath.Join(t.TempDir(), "jwks"), keys)
				r := newRig(t, spec).on(serving(sign(card("a")))).start()
				write(t, spec.JWKS, without)
				advance(2 * keysInterval)
				r.want("up a@1", "down a@1")
				wantError(t, r.err(), "is down", spec.JWKS)

				write(t, spec.JWKS, keys)
				advance(2 * keysInterval)
				r.want("up a@1")
				check(t, r.err())
			})
		}
	}
}
