package fetch

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// ParseURL reads an HTTP URL. Its error completes a sentence about the URL and
// never quotes text: in a malformed URL there is no telling which part is a password.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("is not a well-formed HTTP URL: write it like http://127.0.0.1:8000, and percent-encode any password")
	}
	return u, nil
}

// Redact returns u without its user and query, which may be secret.
func Redact(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// Origin returns u's scheme, host and port, in one spelling.
func Origin(u *url.URL) string {
	defaultPort := ":80"
	if u.Scheme == "https" {
		defaultPort = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// StayOnOrigin is an [http.Client]'s CheckRedirect. It keeps a server from
// steering a request, with its secrets, to a host that the user did not name.
func StayOnOrigin(req *http.Request, via []*http.Request) error {
	switch first := via[0].URL; {
	case Origin(req.URL) != Origin(first):
		return &RedirectError{Origin: Origin(req.URL), Downgrade: first.Scheme == "https" && req.URL.Scheme != "https"}
	case len(via) > maxRedirects:
		return errRedirectLoop
	}
	return nil
}
