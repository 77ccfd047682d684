package client

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// DefaultAddress is where a node serves its API unless told otherwise.
const DefaultAddress = defaultHost + ":" + defaultPort

const (
	defaultHost = "127.0.0.1"
	defaultPort = "7421"
)

// An Address is where a node serves its API.
type Address struct{ host, port string }

// ParseAddress reads HOST[:PORT], with or without "http://". An empty or
// wildcard host means this machine, so the address that a node listens on
// also reaches it.
func ParseAddress(text string) (Address, error) {
	authority := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "http://"), "/")
	u, err := url.Parse("//" + authority)
	_, notNumber := strconv.Atoi(authority) // A bare port would pass for a host.
	if err != nil || u.Host != authority || notNumber == nil {
		return Address{}, fmt.Errorf("%q is not a node's address: write HOST:PORT, such as %s", text, DefaultAddress)
	}
	a := Address{cmp.Or(u.Hostname(), defaultHost), cmp.Or(u.Port(), defaultPort)}
	if port, err := strconv.ParseUint(a.port, 10, 16); err != nil || port == 0 {
		return Address{}, fmt.Errorf("%q is not a node's address: a port is from 1 to 65535", text)
	}
	if strings.Contains(a.host, ":") && !strings.HasPrefix(authority, "[") {
		return Address{}, fmt.Errorf("%q is not a node's address: put an IPv6 host in brackets, as in [::1]:%s", text, defaultPort)
	}
	if ip, err := netip.ParseAddr(a.host); err == nil && ip.IsUnspecified() {
		a.host = defaultHost
	}
	return a, nil
}

// String returns HOST:PORT.
func (a Address) String() string { return net.JoinHostPort(a.host, a.port) }

// IsLoopback reports whether the address is on this machine whatever DNS says.
func (a Address) IsLoopback() bool {
	ip, err := netip.ParseAddr(a.host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(a.host, "localhost")
}
