package auth

import "testing"

func FuzzForwardedHeaderCannotHideAnOutsider(f *testing.F) {
	for _, seed := range []string{"", "127.0.0.1", `for="[::1]:4";proto=http`, `for="`, "a=b=c,;"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, fromClient string) {
		for _, fromProxy := range []string{", 192.0.2.7", ", for=192.0.2.7;proto=http"} {
			if !forwardedForOutsider([]string{fromClient + fromProxy}) {
				t.Errorf("%q passes for local", fromClient+fromProxy)
			}
		}
	})
}
