package agentcard

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

const (
	currentVersion = "1.0"
	// oldVersion is assumed of a card that has the 0.x fields and no version.
	oldVersion = "0.3"
)

// An offer is an interface on its way from the author's card to the served one.
type offer struct {
	endpoint
	binding, version string
	entry            object // the author's, for its tenant and unknown fields
	main             bool   // the card's "url" names it
}

// readOffers gathers the interfaces of every dialect, in the author's order of
// preference. It also returns the first address that is no endpoint.
func readOffers(card object) (offers []offer, refused string) { return readOffersAt(card, nil) }

// readOffersAt is readOffers for a card whose relative addresses have a base.
func readOffersAt(card object, base *url.URL) (offers []offer, refused string) {
	version := cardVersion(card)
	add := func(v any, binding, version string, main bool) {
		entry, ok := v.(object)
		if !ok {
			entry = object{"url": v}
		}
		address := entry.text("url")
		binding = cmp.Or(Binding(entry.text("protocolBinding", "transport")), binding, impliedBinding(address))
		if e, ok := parseEndpoint(resolve(base, address, binding), binding); ok {
			offers = append(offers, offer{e, binding, cmp.Or(statedVersion(entry), version), entry, main})
		} else {
			refused = cmp.Or(refused, address)
		}
	}
	for _, v := range asList(card["supportedInterfaces"]) {
		add(v, "", cmp.Or(version, currentVersion), false)
	}

	// A "url" that repeats a listed interface takes from it what it leaves open.
	address, binding, mainVersion := card.text("url"), Binding(card.text("preferredTransport")), version
	if i := slices.IndexFunc(offers, func(o offer) bool {
		return o.entry.text("url") == address && (binding == "" || binding == o.binding)
	}); i >= 0 {
		binding, mainVersion = offers[i].binding, cmp.Or(version, offers[i].version)
	}
	add(address, binding, cmp.Or(mainVersion, oldVersion), true)

	for _, v := range asList(card["additionalInterfaces"]) {
		add(v, "", cmp.Or(mainVersion, oldVersion), false)
	}
	return offers, refused
}

// suppliedOffer puts a card without an endpoint at e, keeping what it does say.
func suppliedOffer(card object, e endpoint) offer {
	entry, version := object{}, cmp.Or(cardVersion(card), oldVersion)
	if listed := asList(card["supportedInterfaces"]); len(listed) > 0 {
		if first, ok := listed[0].(object); ok {
			entry, version = first, cmp.Or(statedVersion(first), cardVersion(card), currentVersion)
		}
	}
	binding := cmp.Or(entry.text("protocolBinding", "transport"), card.text("preferredTransport"), impliedBinding(e.String()))
	return offer{e, Binding(binding), version, entry, true}
}

func impliedBinding(address string) string {
	if scheme, _, ok := strings.Cut(strings.ToLower(address), "://"); ok && strings.HasPrefix(scheme, "grpc") {
		return BindingGRPC
	}
	return BindingJSONRPC
}

// cardVersion also reads "protocolVersions", from the drafts of 1.0.
func cardVersion(card object) string {
	version := statedVersion(card)
	if list := asList(card["protocolVersions"]); version == "" && len(list) > 0 {
		text, _ := asText(list[0])
		version, _ = majorMinor(text)
	}
	return version
}

func statedVersion(o object) string {
	version, _ := majorMinor(o.text("protocolVersion"))
	return version
}

// writeOffers replaces all that the card says of its endpoints, and reports
// whether the agent speaks 0.x.
func writeOffers(card object, offers []offer) (speaksOld bool) {
	type identity struct{ address, binding, version, tenant string }
	var (
		listed []any
		old    []offer
		seen   = map[identity]bool{}
		main   = slices.IndexFunc(offers, func(o offer) bool { return o.main && o.isOld() })
	)
	for _, o := range offers {
		id := identity{o.String(), o.binding, o.version, o.entry.text("tenant")}
		if seen[id] {
			continue
		}
		// The 0.x fields have no tenant, so they repeat an interface with any.
		seen[id], seen[identity{id.address, id.binding, id.version, ""}] = true, true

		o.entry["url"], o.entry["protocolBinding"], o.entry["protocolVersion"] = id.address, o.binding, o.version
		delete(o.entry, "transport")
		listed = append(listed, o.entry)
		if o.isOld() {
			old = append(old, o)
		}
	}
	card["supportedInterfaces"] = listed

	written := card.text("protocolVersion")
	for _, key := range []string{"url", "preferredTransport", "protocolVersion", "additionalInterfaces"} {
		delete(card, key)
	}
	if len(old) == 0 {
		return false
	}
	preferred := old[0]
	if main >= 0 {
		preferred = offers[main]
	}
	writeOldOffers(card, preferred, old, written)
	return true
}

func writeOldOffers(card object, preferred offer, old []offer, writtenVersion string) {
	card["url"], card["preferredTransport"] = preferred.String(), preferred.binding
	card["protocolVersion"] = preferred.version + ".0"
	if strings.HasPrefix(writtenVersion, preferred.version+".") {
		card["protocolVersion"] = writtenVersion
	}
	var additional []any
	for _, o := range old {
		if o.version == preferred.version {
			additional = append(additional, object{"url": o.String(), "transport": o.binding})
		}
	}
	if len(additional) > 1 {
		card["additionalInterfaces"] = additional
	}
}

func (o offer) isOld() bool { return strings.HasPrefix(o.version, "0.") }
