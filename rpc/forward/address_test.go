package forward

import (
	"errors"
	"net/netip"
	"testing"
)

func TestCallsGoOnlyToAnAgentsOwnHost(t *testing.T) {
	own := netip.MustParseAddr("192.0.2.7")
	for _, test := range []struct {
		address       string
		remote, local error
	}{
		{"192.0.2.1:443", nil, nil},
		{"10.1.2.3:7421", nil, nil},
		{"[2001:db8::1]:80", nil, nil},
		{"192.0.2.7:8000", nil, nil},
		{"192.0.2.7:7421", errOwnPort, errOwnPort},
		{"[::ffff:192.0.2.7]:7420", errOwnPort, errOwnPort},
		{"127.0.0.1:7421", errOwnPort, errOwnPort},
		{"0.0.0.0:7421", errOwnPort, errOwnPort},
		{"127.0.0.1:8000", errLoopback, nil},
		{"127.9.9.9:8000", errLoopback, nil},
		{"[::1]:8000", errLoopback, nil},
		{"[::ffff:127.0.0.1]:8000", errLoopback, nil},
		{"[::]:8000", errLoopback, nil},
		{"169.254.169.254:80", errLinkLocal, errLinkLocal},
		{"[::ffff:169.254.169.254]:80", errLinkLocal, errLinkLocal},
		{"[64:ff9b::a9fe:a9fe]:80", errLinkLocal, errLinkLocal},
		{"[fe80::1%eth0]:80", errLinkLocal, errLinkLocal},
		{"[fd00:ec2::254%eth0]:80", errLinkLocal, errLinkLocal},
		{"100.100.100.200:80", errLinkLocal, errLinkLocal},
		{"224.0.0.1:80", errNoHost, errNoHost},
		{"255.255.255.255:80", errNoHost, errNoHost},
	} {
		for isLocal, want := range map[bool]error{false: test.remote, true: test.local} {
			rule := addressRule{ownPorts: []uint16{7420, 7421}, isOwn: func(a netip.Addr) bool { return a == own }, allowsLoopback: isLocal}
			if got := rule.check(netip.MustParseAddrPort(test.address)); !errors.Is(got, want) {
				t.Errorf("%s, for a card of this machine: %t: got %v, want %v", test.address, isLocal, got, want)
			}
		}
	}
}

func TestPartnersCardLeadsIntoOurNetworkOnlyWhereAllowed(t *testing.T) {
	own := netip.MustParseAddr("192.0.2.7")
	everywhere := []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}
	passes := func(address string, allowed ...netip.Prefix) bool {
		rule := addressRule{ownPorts: []uint16{7421}, isOwn: func(a netip.Addr) bool { return a == own }, partner: "globex", allowed: allowed}
		return rule.check(netip.MustParseAddrPort(address)) == nil
	}
	for address, want := range map[string][2]bool{ // with nothing allowed, and with everything
		"192.0.2.1:443": {true, true}, "[2001:db8::1]:80": {true, true},
		"10.1.2.3:80": {false, true}, "172.16.0.1:80": {false, true}, "192.168.0.1:80": {false, true}, "100.64.0.1:80": {false, true},
		"[fd00::1]:80": {false, true}, "[::ffff:10.1.2.3]:80": {false, true}, "[64:ff9b::a01:203]:80": {false, true},
		"192.0.2.7:8000": {false, true}, "127.0.0.1:8000": {false, true}, "[::1]:8000": {false, true},
		"127.0.0.1:7421": {false, false}, "0.0.0.0:8000": {false, false}, "[fe80::1]:80": {false, false}, "224.0.0.1:80": {false, false},
	} {
		if got := [2]bool{passes(address), passes(address, everywhere...)}; got != want {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
	if some := netip.MustParsePrefix("10.8.0.0/16"); !passes("10.8.0.1:80", some) || passes("10.9.0.1:80", some) {
		t.Error("a range allows its own addresses alone")
	}
}
