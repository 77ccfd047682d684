package agentcard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Placement says where other machines reach an agent.
type Placement struct {
	// PublicURL, if set, replaces the origin of each HTTP endpoint and the host
	// of each other one, and is the endpoint of a card that has none. Its path
	// goes in front of an HTTP endpoint's.
	PublicURL string
	// AdvertisedHost replaces a wildcard host. The default is loopback.
	AdvertisedHost string
}

// place returns the interfaces that the served card offers: at least one.
func (p Placement) place(card object) ([]offer, error) {
	offers, refused := readOffers(card)
	if public := strings.TrimSpace(p.PublicURL); public != "" {
		e, ok := parseEndpoint(public, bindingJSONRPC)
		if !ok || e.wildcard() || len(public) > maxPublicURLSize {
			return nil, fmt.Errorf("--public-url %.80q is not an address that callers can dial; write one such as https://agent.example.com", public)
		}
		if len(offers) == 0 {
			return []offer{suppliedOffer(card, e)}, nil
		}
		for i := range offers {
			offers[i].moveTo(e)
		}
		return offers, nil
	}
	if len(offers) == 0 {
		return nil, noEndpoint(refused)
	}
	for i := range offers {
		if e := &offers[i].endpoint; e.wildcard() {
			if e.host = cmp.Or(strings.Trim(p.AdvertisedHost, "[]"), "127.0.0.1"); !e.dialable() {
				return nil, fmt.Errorf("cannot put the advertised host %.80q in the card's endpoint; correct --advertise, or pass --public-url", p.AdvertisedHost)
			}
		}
	}
	// Such a card reaches other machines, where its loopback interfaces would
	// lead a caller to itself.
	if slices.ContainsFunc(offers, func(o offer) bool { return !o.loopback() }) {
		offers = slices.DeleteFunc(offers, offer.loopback)
	}
	return offers, nil
}

func noEndpoint(refused string) error {
	cause := "it names no endpoint"
	if refused != "" {
		cause = fmt.Sprintf("it names no usable endpoint: %.80q is not an absolute network URL (or host:port, for gRPC)", refused)
	}
	return fmt.Errorf("%s\n  add %s, or pass --public-url", cause,
		`"supportedInterfaces": [{"url": "https://…", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]`)
}

func (o *offer) moveTo(public endpoint) {
	o.host = public.host
	if o.binding == bindingGRPC || !isHTTP(o.scheme) || !isHTTP(public.scheme) {
		return
	}
	o.scheme, o.user, o.port = public.scheme, public.user, public.port
	prefix, _ := cutPath(public.rest)
	path, query := cutPath(o.rest)
	o.rest = mount(prefix, path) + query
}

func isHTTP(scheme string) bool { return scheme == "http" || scheme == "https" }

func cutPath(rest string) (path, query string) {
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		return rest[:i], rest[i:]
	}
	return rest, ""
}

// mount puts path under a proxy's prefix, unless one has the other already.
func mount(prefix, path string) string {
	base := strings.TrimSuffix(prefix, "/")
	switch {
	case base == "" || strings.HasPrefix(path+"/", base+"/"):
		return path
	case strings.HasSuffix(base, strings.TrimSuffix(path, "/")):
		return prefix
	}
	return base + path
}
