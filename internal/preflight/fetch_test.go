package preflight_test

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/fetch"
	"github.com/a2a-node/a2a-node/internal/preflight"
)

func answer(status int, contentType string, body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}
}

func fetchAt(t *testing.T, u *url.URL, options fetch.Options, dev bool) *preflight.Report {
	t.Helper()
	client, err := fetch.NewClient(u, options)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	return preflight.Fetch(t.Context(), client, fetch.DefaultTimeout, dev)
}

func TestFetchJudgesHowACardIsServed(t *testing.T) {
	mux := http.NewServeMux()
	secure, _ := serveTLS(t, mux, tls.NoClientCert)
	other, _ := serveTLS(t, mux, tls.NoClientCert)
	plain := httptest.NewServer(mux)
	defer plain.Close()
	trusting := fetch.Options{CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	if err := os.WriteFile(trusting.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	good := answer(http.StatusOK, "Application/JSON; charset=utf-8", card(""))
	for path, handler := range map[string]http.Handler{
		"/.well-known/agent-card.json":     good,
		"/old/.well-known/agent-card.json": answer(http.StatusOK, "text/html", []byte("<html>")),
		"/old/.well-known/agent.json":      good,
		"/card.json":                       good,
		"/text.json":                       answer(http.StatusOK, "text/html", card("")),
		"/a2a.json":                        answer(http.StatusOK, "application/A2A+json; charset=utf-8", card("")),
		"/203.json":                        answer(http.StatusNonAuthoritativeInfo, "application/json", card("")),
		"/huge.json":                       answer(http.StatusOK, "application/json", card(strings.Repeat(" ", 2<<20))),
		"/moved.json":                      http.RedirectHandler("/card.json", http.StatusFound),
		"/loop.json":                       http.RedirectHandler("/loop.json", http.StatusFound),
		"/away.json":                       http.RedirectHandler(other.URL+"/card.json", http.StatusFound),
		"/down.json":                       http.RedirectHandler(plain.URL+"/up.json", http.StatusFound),
		"/up.json":                         http.RedirectHandler(secure.URL+"/card.json", http.StatusFound),
	} {
		mux.Handle(path, handler)
	}
	for _, tc := range []struct {
		location string
		dev      bool
		want     string
	}{
		{secure.URL, false, ""},
		{secure.URL + "/old", false, ""},
		{secure.URL + "/moved.json?k=hidden", false, ""},
		{secure.URL + "/a2a.json", false, ""},
		{plain.URL, true, ""},
		{plain.URL, false, "error url-not-https"},
		{secure.URL + "/down.json", true, "error url-not-https"},
		{secure.URL + "/away.json", false, "error url-redirect"},
		{secure.URL + "/loop.json?k=hidden", false, "error url-unreachable"},
		{secure.URL + "/absent", false, "error url-status"},
		{secure.URL + "/203.json", false, "error url-status"},
		{secure.URL + "/text.json", false, "error url-content-type"},
		{secure.URL + "/huge.json", false, "error unreadable"},
	} {
		u, _ := url.Parse(tc.location)
		t.Run(u.Path, func(t *testing.T) {
			r := fetchAt(t, u, trusting, tc.dev)
			wantFindings(t, r, tc.want)
			if want := fmt.Sprintf("%x", sha256.Sum256(card(""))); r.OK && r.SHA256 != want {
				t.Errorf("got the hash %s, want %s", r.SHA256, want)
			}
			if said := fmt.Sprint(r.Source, r.Findings); strings.Contains(said, "hidden") {
				t.Errorf("the query shows in %s", said)
			}
		})
	}
	u, _ := url.Parse(secure.URL)
	wantFindings(t, fetchAt(t, u, fetch.Options{}, true), "error url-unreachable")
}
