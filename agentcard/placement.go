package agentcard

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Placement says where other machines reach an agent.
type Placement struct {
	// Base is the URL that the card came from, if any. A relative endpoint is
	// resolved against it.
	Base string
	// PublicURL, if set, replaces the origin of each HTTP endpoint and the host
	// of each other one, and is the endpoint of a card that has none. Its path
	// and its query go in front of an HTTP endpoint's.
	PublicURL string
	// Endpoint, if set, replaces all of the card's first address of its kind, HTTP
	// or other, in each interface that has that address.
	Endpoint string
	// AdvertisedHost replaces a wildcard host. The default is loopback.
	AdvertisedHost string
}

// Check returns an error if PublicURL or Endpoint is not an address to dial.
func (p Placement) Check() error {
	_, _, err := p.addresses()
	return err
}

// addresses parses PublicURL and Endpoint. Each is nil if it is not set.
func (p Placement) addresses() (public, exact *endpoint, err error) {
	if public, err = parseGiven("--public-url", p.PublicURL); err != nil {
		return nil, nil, err
	}
	exact, err = parseGiven("the endpoint", p.Endpoint)
	return public, exact, err
}

func parseGiven(what, address string) (*endpoint, error) {
	if address = strings.TrimSpace(address); address == "" {
		return nil, nil
	}
	e, ok := parseEndpoint(address, BindingJSONRPC)
	if !ok || e.wildcard() || len(address) > maxPublicURLSize {
		shown, _ := cutPath(address) // A query may be secret.
		return nil, fmt.Errorf("%s %.80q is not an address that callers can dial; write one such as https://agent.example.com", what, shown)
	}
	return &e, nil
}

// place returns the interfaces that the served card offers: at least one.
func (p Placement) place(card object) ([]offer, error) {
	public, exact, err := p.addresses()
	if err != nil {
		return nil, err
	}
	offers, refused := readOffersAt(card, p.base(public, exact))
	if len(offers) == 0 {
		if given := cmp.Or(exact, public); given != nil {
			return []offer{suppliedOffer(card, *given)}, nil
		}
		return nil, noEndpoint(refused)
	}
	if public != nil && strings.Contains(public.rest, "?") && !slices.ContainsFunc(offers, func(o offer) bool { return o.takesPathOf(*public) }) {
		return nil, errors.New("--public-url has a query, which only an HTTP endpoint takes; leave it out, or give the whole address with endpoint=")
	}
	replaced := replacedBy(exact, offers)
	for i := range offers {
		switch o := &offers[i]; {
		case exact != nil && o.endpoint == replaced:
			o.endpoint = *exact
		case public != nil:
			o.moveTo(*public)
		case o.wildcard():
			if o.host = cmp.Or(strings.Trim(p.AdvertisedHost, "[]"), "127.0.0.1"); !o.dialable() {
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

// base returns what a relative endpoint is resolved against, or nil. A card
// that came from no URL takes the root of an address that was given for it.
func (p Placement) base(public, exact *endpoint) *url.URL {
	address := p.Base
	if given := cmp.Or(public, exact); address == "" && given != nil {
		address = given.scheme + "://" + given.hostPort()
	}
	u, err := url.Parse(address)
	if err != nil || !isHTTP(u.Scheme) {
		return nil
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
}

// replacedBy returns the address that exact replaces.
func replacedBy(exact *endpoint, offers []offer) endpoint {
	for _, o := range offers {
		if exact != nil && o.overHTTP() == isHTTP(exact.scheme) {
			return o.endpoint
		}
	}
	return offers[0].endpoint
}

func noEndpoint(refused string) error {
	cause := "it names no endpoint"
	if refused != "" {
		cause = fmt.Sprintf("it names no usable endpoint: %.80q is not an absolute network URL (or host:port, for gRPC)", refused)
	}
	return fmt.Errorf("%s\n  add %s, or pass --public-url", cause,
		`"supportedInterfaces": [{"url": "https://…", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]`)
}

func (o offer) overHTTP() bool { return o.binding != BindingGRPC && isHTTP(o.scheme) }

func (o offer) takesPathOf(public endpoint) bool { return o.overHTTP() && isHTTP(public.scheme) }

func (o *offer) moveTo(public endpoint) {
	o.host = public.host
	if !o.takesPathOf(public) {
		return
	}
	o.scheme, o.user, o.port = public.scheme, public.user, public.port
	prefix, publicQuery := cutPath(public.rest)
	path, query := cutPath(o.rest)
	o.rest = mount(prefix, path) + mergeQueries(publicQuery, query)
}

// mergeQueries returns public's parameters, and then those of the card that it
// does not set. Each query is as cutPath returns it, with any fragment.
func mergeQueries(public, card string) string {
	public, _, _ = strings.Cut(public, "#")
	if len(public) <= len("?") {
		return card
	}
	set, _ := url.ParseQuery(public[1:]) // It returns the parameters that it can read.
	query, _, _ := strings.Cut(card, "#")
	merged := []string{public}
	for parameter := range strings.SplitSeq(strings.TrimPrefix(query, "?"), "&") {
		if name, _, _ := strings.Cut(parameter, "="); parameter != "" && !set.Has(name) {
			merged = append(merged, parameter)
		}
	}
	return strings.Join(merged, "&") + card[len(query):]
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
