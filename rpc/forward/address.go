package forward

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
)

// Any member of the fleet can write any URL in its card. These are the places where a call, with its
// data and credentials, must not go.

var (
	errLinkLocal = errors.New("its address is link-local or a cloud's metadata service, which a node never dials")
	errOwnPort   = errors.New("its address is one of this node's own ports")
	errLoopback  = errors.New("its address is loopback, and its card is another machine's: its card needs another address, or its --card a --public-url")
	errNoHost    = errors.New("its address is not that of one host")
)

// metadataServices are those of AWS and Google over IPv6, of Alibaba Cloud and of Azure's platform,
// which are not link-local.
var metadataServices = []netip.Addr{
	netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("fd20:ce::254"),
	netip.MustParseAddr("100.100.100.200"), netip.MustParseAddr("168.63.129.16"),
}

// nat64 holds an IPv4 address in its last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// internalRanges are, beside the private ones, those that no public host has: shared address space, the ranges of
// protocol assignments and of benchmarks, the reserved one, IPv6's site-local and IPv4-compatible ones, and those
// that are translated to any IPv4 address.
var internalRanges = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("fec0::/10"),
	netip.MustParsePrefix("::/96"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("2002::/16"),
}

func isInternal(addr netip.Addr) bool { return addr.IsPrivate() || within(internalRanges, addr) }

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// An addressRule says where calls may go.
type addressRule struct {
	ownPorts []uint16
	// isOwn reports whether an address is one of this machine's interfaces'.
	isOwn func(netip.Addr) bool
	// allowsLoopback is set for the cards of this machine.
	allowsLoopback bool
	// partner is set for that fleet's cards, which may lead into this one's network only at the allowed ranges.
	partner string
	allowed []netip.Prefix
}

// check takes the address that a name has resolved to.
func (r addressRule) check(to netip.AddrPort) error {
	addr := to.Addr().WithZone("").Unmap()
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	// Dialling the unspecified address reaches this machine.
	isLoopback := addr.IsLoopback() || addr.IsUnspecified()
	switch {
	case addr.IsLinkLocalUnicast() || slices.Contains(metadataServices, addr):
		return errLinkLocal
	case slices.Contains(r.ownPorts, to.Port()) && (isLoopback || r.isOwn(addr)):
		return errOwnPort
	case r.partner != "" && (isLoopback || isInternal(addr) || r.isOwn(addr)):
		return r.checkAllowed(addr)
	case isLoopback && !r.allowsLoopback:
		return errLoopback
	case !isLoopback && !addr.IsGlobalUnicast():
		return errNoHost
	}
	return nil
}

// checkAllowed takes an address within this fleet's network.
func (r addressRule) checkAllowed(addr netip.Addr) error {
	switch {
	case !addr.IsLoopback() && !addr.IsGlobalUnicast():
		return errNoHost
	case !within(r.allowed, addr):
		return fmt.Errorf("its address is private or this machine's, and its card is a partner's: `a2a-node partner add %s --allow CIDR` allows a range", r.partner)
	}
	return nil
}
