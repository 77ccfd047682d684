package auth

import (
	"net/netip"
	"strings"
)

// forwardedForOutsider reports whether a proxy's headers name a client that is
// not on this machine. A client may have written the first of several, so all count.
func forwardedForOutsider(headers ...[]string) bool {
	for _, lines := range headers {
		for _, line := range lines {
			for item := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == ';' }) {
				if namesOutsider(strings.TrimSpace(item)) {
					return true
				}
			}
		}
	}
	return false
}

// namesOutsider takes an address, or a pair of RFC 7239 such as for="[::1]:80".
func namesOutsider(item string) bool {
	client := item
	if key, value, isPair := strings.Cut(item, "="); isPair {
		if !strings.EqualFold(key, "for") {
			return false
		}
		client = strings.Trim(value, `"`)
	}
	if addr, err := netip.ParseAddr(client); err == nil {
		return !addr.IsLoopback()
	}
	return client != "" && !isLocalHost(client)
}
