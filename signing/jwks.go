package signing

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/go-jose/go-jose/v4"
)

// JWKS returns the JSON Web Key Set that verifies these identities' cards. It
// has one entry for each key, sorted by "kid", which is the KeyID.
func JWKS(identities []*Identity) ([]byte, error) {
	keys := make([]jose.JSONWebKey, len(identities))
	for i, id := range identities {
		keys[i] = jose.JSONWebKey{Key: id.key, KeyID: id.KeyID, Algorithm: string(id.alg.Name), Use: "sig"}
	}
	slices.SortFunc(keys, func(a, b jose.JSONWebKey) int { return cmp.Compare(a.KeyID, b.KeyID) })
	keys = slices.CompactFunc(keys, func(a, b jose.JSONWebKey) bool { return a.KeyID == b.KeyID })
	return json.Marshal(jose.JSONWebKeySet{Keys: keys})
}
