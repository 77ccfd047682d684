package browser_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
)

func TestPageWorksUnderAnIngressPathWithAToken(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	publish(t, n, scorer("2.0.0", "fraud"))
	for name, forward := range map[string]func(*http.Request){
		"that names the caller": func(r *http.Request) { r.Header.Set("X-Forwarded-For", "192.0.2.1") },
		"that keeps its host":   func(r *http.Request) { r.Host = "agents.acme.example" },
	} {
		t.Run(name, func(t *testing.T) {
			ingress := httptest.NewServer(http.StripPrefix("/fleet", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(&url.URL{Scheme: "http", Host: n.API})
				forward(r.Out)
			}}))
			t.Cleanup(ingress.Close)
			b := open(t, ingress.Listener.Addr().String()+"/fleet", "#payments/fraud-scorer")
			b.await("document.activeElement.matches('#token')")
			b.await("!document.querySelector('#wrong-token').checkVisibility() && !document.querySelector('main').checkVisibility()")
			b.shoot("token")

			b.submit("not/the/token")
			b.await("document.querySelector('#wrong-token').checkVisibility()")
			b.await("document.activeElement.matches('#token')")
			b.submit(" " + n.Tokens.Read + " ")
			b.awaitText("#agent", "Score a payment")
			b.awaitText("#count", "1 agent")
			b.await("!document.querySelector('#sign-in').checkVisibility() && !location.href.includes(%q)", n.Tokens.Read)
		})
	}
}

// submit types a token, and returns once the page has loaded again.
func (b tab) submit(token string) {
	b.t.Helper()
	b.press(token)
	_, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent(kb.Enter))
	must(b.t, err)
}
