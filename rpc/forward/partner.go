package forward

import (
	"net/http"
	"net/netip"
	"slices"
	"sync"
)

// partnerTransports are for the calls to imports. No two partners share a connection, and a change of what
// is allowed ends those that were made before it.
type partnerTransports struct {
	rule addressRule

	mu        sync.Mutex
	byPartner map[string]partnerTransport
}

type partnerTransport struct {
	*http.Transport
	allowed []netip.Prefix
}

func (all *partnerTransports) of(partner string, allowed []netip.Prefix) *http.Transport {
	all.mu.Lock()
	defer all.mu.Unlock()
	t, made := all.byPartner[partner]
	if made && slices.Equal(t.allowed, allowed) {
		return t.Transport
	} else if made {
		t.CloseIdleConnections()
	}
	rule := all.rule
	rule.partner, rule.allowed = partner, allowed
	all.byPartner[partner] = partnerTransport{newTransport(rule), allowed}
	return all.byPartner[partner].Transport
}

func (all *partnerTransports) closeIdleConnections() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, t := range all.byPartner {
		t.CloseIdleConnections()
	}
}

// transportFor returns the transport with the rule for an instance's addresses.
func (c *Call) transportFor(t target) *http.Transport {
	switch imported := t.Signer.Imported; {
	case imported != nil:
		return c.partners.of(imported.Partner, c.service.AllowedTo(imported.Partner))
	case t.Local || t.Node == c.service.NodeID():
		return c.local
	}
	return c.remote
}
