package httpapi

import (
	"net/url"
	"slices"
	"strconv"
	"testing"
)

// A parameter that is dropped in silence would let a wait end too soon.
func FuzzParseRollout(f *testing.F) {
	for _, seed := range []string{"version=%3E%3D2&everywhere=true&skipRegion=a&skipRegion=b", "everywhere=yes", "everyWhere=true", "digest=", "version=1&version=2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rawQuery string) {
		request, err := parseRollout(rawQuery)
		if err != nil {
			return
		}
		values, _ := url.ParseQuery(rawQuery) // What it can read is enough to compare.
		for name, given := range values {
			kept := map[string][]string{
				"digest": {request.GetDigest()}, "version": {request.GetVersion()},
				"everywhere": {strconv.FormatBool(request.GetEverywhere())}, "skipRegion": request.GetSkipRegions(),
			}[name]
			if !slices.Equal(kept, given) || slices.Contains(kept, "") {
				t.Errorf("%s=%q was read as %q", name, given, kept)
			}
		}
	})
}
