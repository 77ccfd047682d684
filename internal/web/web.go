// Package web holds the fleet's web page: static files that read the node's
// HTTP API from the browser.
//
// Card text is untrusted, so the page builds its DOM from text nodes alone, and
// the policy that it is served under has the browser refuse any other way.
package web

import (
	"embed"
	"net/http"
	"path"
)

//go:embed page
var files embed.FS

// securityPolicy allows this origin's files and API, and nothing else. With
// Trusted Types required and none allowed, parsing a string as HTML throws.
const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the page at / and its files under /page/.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	name := path.Join(".", r.URL.Path)
	if name == "." {
		name = "page/index.html"
	}
	content, err := files.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Type", contentType(name))
	header.Set("Content-Security-Policy", securityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache")
	_, _ = w.Write(content) // it fails only when nobody is left to tell
}

// contentType does not ask package mime, which would load the host's tables and
// let them overrule the type that a browser demands of a module.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	default:
		return "text/html; charset=utf-8"
	}
}
