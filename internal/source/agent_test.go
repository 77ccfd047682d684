package source

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

const (
	cardPath    = "/.well-known/agent-card.json"
	oldCardPath = "/.well-known/agent.json"
	webPage     = "<!doctype html><p>Welcome"
)

func TestCardIsFoundFromItsAgentsURL(t *testing.T) {
	for name, c := range map[string]struct {
		path  string
		pages map[string]string
	}{
		"base":                {"", map[string]string{cardPath: card("a"), oldCardPath: card("old")}},
		"older path":          {"/", map[string]string{oldCardPath: card("a")}},
		"prefix":              {"/x/v1.0", map[string]string{"/x/v1.0" + cardPath: card("a"), cardPath: card("root")}},
		"prefix with a slash": {"/x/", map[string]string{"/x" + oldCardPath: card("a")}},
		"catch-all web page":  {"", map[string]string{cardPath: webPage, oldCardPath: card("a")}},
		"the card's own":      {"/my.json?v=1", map[string]string{"/my.json": card("a")}},
		"own, with no suffix": {"/v1/card", map[string]string{"/v1/card": card("a")}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Spec{Location: serve(t, &site{pages: c.pages}) + c.path})
			check(t, r.Load(t.Context()))
			r.want("up a@1")
		})
	}
}

func TestBadCardAtAURLDoesNotStopLoad(t *testing.T) {
	for want, body := range map[string]string{
		"trailing comma": `{"name":"a",}`,
		"HTML":           webPage,
		"over 1 MiB":     card("a") + strings.Repeat(" ", agentcard.MaxSize),
	} {
		url := serve(t, new(site).set(cardPath, body))
		r := newRig(t, Spec{Location: url})
		check(t, r.Load(t.Context()))
		r.want()
		wantError(t, r.err(), url+cardPath, want)
	}
}

func TestURLThatDoesNotAnswerYetDoesNotStopLoad(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for want, url := range map[string]string{
		"refused":   closed.URL,
		"503":       serve(t, new(site).set(cardPath, failing)),
		"404":       serve(t, new(site).set("/home", webPage)) + "/home",
		"redirects": serve(t, http.RedirectHandler("/again", http.StatusFound)),
	} {
		r := newRig(t, Spec{Location: url})
		check(t, r.Load(t.Context()))
		r.want()
		wantError(t, r.err(), url, want)
		if r.States()[0].Healthy {
			t.Errorf("%s: healthy", want)
		}
	}
}

func TestRedirectsStayOnTheirOrigin(t *testing.T) {
	var visited atomic.Bool
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visited.Store(true) }))
	mux := http.NewServeMux()
	mux.Handle("/near.json", http.RedirectHandler(cardPath, http.StatusFound))
	mux.Handle("/far.json", http.RedirectHandler(other, http.StatusFound))
	mux.Handle("/", new(site).set(cardPath, card("a")))
	url := serve(t, mux)

	r := newRig(t, Spec{Location: url + "/far.json"}, Spec{Location: url + "/near.json", Health: url + "/far.json"})
	check(t, r.Load(t.Context()))
	r.want("down a@1")
	wantError(t, r.err(), "another origin", other)
	if visited.Load() {
		t.Error("the other origin was contacted")
	}
}

func TestSecretsInURLsAreSentAndNeverShown(t *testing.T) {
	base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch _, password, _ := req.BasicAuth(); {
		case password != "SECRET" || req.URL.Query().Get("key") != "SECRET":
			w.WriteHeader(http.StatusUnauthorized)
		case req.URL.Path == cardPath:
			fmt.Fprint(w, card("a"))
		case req.URL.Path == "/echo.json":
			w.Header().Set("Location", "http://[?"+req.URL.RawQuery)
			w.WriteHeader(http.StatusFound)
		case req.URL.Path == "/bad.json":
			fmt.Fprint(w, "{")
		default:
			panic(http.ErrAbortHandler)
		}
	}))
	at := func(path string) string {
		return strings.Replace(base, "//", "//SECRET:SECRET@", 1) + path + "?key=SECRET#SECRET"
	}

	r := newRig(t, Spec{Location: at(""), Health: at("/health")}, Spec{Location: at("/echo.json")}, Spec{Location: at("/cut.json")}, Spec{Location: at("/bad.json")})
	check(t, r.Load(t.Context()))
	shown := fmt.Sprint(r.IDs(), r.States(), r.declarations()[0].Source, r.logged())
	r.want("down a@1")
	if strings.Contains(shown, "SECRET") || strings.Count(r.logged(), "has a problem") != 4 {
		t.Errorf("want four problems and no secret:\n%s", shown)
	}
}
