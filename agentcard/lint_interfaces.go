package agentcard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A claim is an address as a card states it, usable or not.
type claim struct {
	at               route
	address, binding string
}

// claims lists the addresses that readOffers reads.
func claims(card object) []claim {
	var all []claim
	list := func(key string) {
		for i, v := range asList(card[key]) {
			at := route{key, i, "url"}
			entry, ok := v.(object)
			if !ok {
				entry, at = object{"url": v}, route{key, i}
			}
			address := entry.text("url")
			all = append(all, claim{at, address, cmp.Or(Binding(entry.text("protocolBinding", "transport")), impliedBinding(address))})
		}
	}
	list("supportedInterfaces")
	if address := card.text("url"); address != "" {
		binding := Binding(card.text("preferredTransport"))
		for _, c := range all {
			if c.address == address {
				binding = cmp.Or(binding, c.binding)
			}
		}
		all = append(all, claim{route{"url"}, address, cmp.Or(binding, impliedBinding(address))})
	}
	list("additionalInterfaces")
	return all
}

func (l *linter) lintInterfaces(opts LintOptions) {
	l.run(ruleNoInterfaces)
	all := claims(l.card)
	if len(all) == 0 {
		l.fail(ruleNoInterfaces, route{"supportedInterfaces"}, "the card names no endpoint",
			`add "supportedInterfaces": [{"url": "https://…", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]`)
		return
	}
	l.run(ruleGRPCAddress, ruleEndpoint, rulePlaceholder)
	if !opts.Dev {
		l.run(ruleHTTPS, ruleLoopback)
	}
	for _, c := range all {
		l.lintClaim(c, opts)
	}
}

func (l *linter) lintClaim(c claim, opts LintOptions) {
	e, ok := parseEndpoint(c.address, c.binding)
	switch {
	case c.binding == BindingGRPC:
		if !ok || e.scheme != "" || e.host == "" {
			l.fail(ruleGRPCAddress, c.at, fmt.Sprintf("the gRPC address %.80q is not host:port", c.address), "write one such as agent.example.com:443, with no scheme or path")
		}
	case !ok:
		l.fail(ruleEndpoint, c.at, fmt.Sprintf("%.80q is not an absolute network URL", c.address), "write one such as https://agent.example.com/a2a")
	case e.scheme == "http" && !opts.Dev:
		l.fail(ruleHTTPS, c.at, fmt.Sprintf("%.80q is plain HTTP", c.address), "serve the agent over https, or pass --dev while you develop")
	case !isHTTP(e.scheme):
		l.fail(ruleHTTPS, c.at, fmt.Sprintf("%.80q is not an https URL", c.address), "give the agent's https endpoint")
	}
	if part := placeholderIn(e); ok && part != "" {
		l.warn(rulePlaceholder, c.at, fmt.Sprintf("%.80q in the endpoint looks like a placeholder", part), "give the address that callers dial")
	}
	if ok && e.loopback() && !opts.Dev {
		l.fail(ruleLoopback, c.at, fmt.Sprintf("%.80q leads each caller to its own machine", c.address), "give the host that callers dial, or pass --dev while you develop")
	}
}

// locateInterfaces finds where the author wrote each interface of the clean form.
func (l *linter) locateInterfaces() {
	type key struct{ address, binding string }
	written := map[key]route{}
	for _, c := range slices.Backward(claims(l.card)) {
		if e, ok := parseEndpoint(c.address, c.binding); ok {
			o := offer{endpoint: e, binding: c.binding}
			o.bareAddress()
			written[key{o.String(), c.binding}] = c.at
		}
	}
	for _, in := range l.Facts.Interfaces {
		l.Addresses = append(l.Addresses, l.Path+l.path(written[key{in.URL, in.Binding}]))
	}
}

// bareAddress turns a gRPC URL into host:port, where that loses only the scheme.
func (o *offer) bareAddress() {
	if o.binding != BindingGRPC || o.user != "" || strings.Trim(o.rest, "/") != "" {
		return
	}
	if o.scheme == "https" || o.scheme == "grpcs" {
		o.port = cmp.Or(o.port, "443")
	}
	if bare, ok := parseEndpoint(o.hostPort(), BindingGRPC); ok {
		o.endpoint = bare
	}
}
