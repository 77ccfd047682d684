package source

import "net/url"

// CardURLs returns where a node that is given u looks for the card, in order.
func CardURLs(u *url.URL) []*url.URL {
	var urls []*url.URL
	for _, p := range placesOf(u) {
		urls = append(urls, p.url)
	}
	return urls
}

// SameOrigin reports whether a node follows a redirect from a to b.
func SameOrigin(a, b *url.URL) bool { return origin(a) == origin(b) }

// PublicPart returns u without its user and query, which may be secret.
func PublicPart(u *url.URL) string { return redact(u) }
