package agentcard

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// An endpoint is an address that a caller can dial, cut so that its host can be
// replaced and every other byte kept.
type endpoint struct {
	scheme string // empty for gRPC's host:port
	user   string // with its "@"
	host   string
	port   string
	rest   string // path, query and fragment
}

// isNetworkScheme lists what may be an endpoint, so that nothing that runs code
// or reads a file ever is.
func isNetworkScheme(scheme string) bool {
	return slices.Contains([]string{"https", "http", "grpc", "grpcs", "wss", "ws", "mqtt", "mqtts", "amqp", "amqps", "nats", "kafka"}, scheme)
}

// parseEndpoint accepts an absolute URL or, for gRPC, host:port.
func parseEndpoint(address, binding string) (endpoint, bool) {
	var e endpoint
	scheme, authority, absolute := strings.Cut(address, "://")
	if absolute {
		e.scheme = strings.ToLower(scheme)
	} else {
		authority = address
	}
	if i := strings.IndexAny(authority, "/?#"); i >= 0 {
		authority, e.rest = authority[:i], authority[i:]
	}
	u, err := url.Parse("//" + authority + e.rest)
	if err != nil || u.Host == "" || strings.ContainsFunc(address, unicode.IsControl) {
		return endpoint{}, false
	}
	e.user, e.host, e.port = authority[:strings.LastIndexByte(authority, '@')+1], u.Hostname(), u.Port()
	if absolute {
		return e, isNetworkScheme(e.scheme) && e.dialable()
	}
	return e, binding == BindingGRPC && e.port != "" && e.user+e.rest == "" && e.dialable() && !isResolverName(e.host)
}

// resolve makes a relative address absolute, if there is a base. Only one that
// starts with "/", "./" or "../" counts, as a bare word is a host or a placeholder.
func resolve(base *url.URL, address, binding string) string {
	first, _, hasSlash := strings.Cut(address, "/")
	if base == nil || binding == BindingGRPC || !hasSlash || !slices.Contains([]string{"", ".", ".."}, first) {
		return address
	}
	resolved, err := base.Parse(address)
	if err != nil {
		return address
	}
	return resolved.String()
}

// isResolverName reports whether host:port would be read as scheme:content.
func isResolverName(host string) bool {
	return slices.Contains([]string{"javascript", "unix", "unix-abstract"}, strings.ToLower(host))
}

func (e endpoint) dialable() bool {
	if port, err := strconv.ParseUint(e.port, 10, 16); e.port != "" && (err != nil || port == 0) {
		return false
	}
	if e.host == "" {
		return e.port != ""
	}
	if _, err := netip.ParseAddr(e.host); err == nil {
		return true
	}
	// Some clients read a name that ends in a number, such as 127.1, as an
	// address, and others look it up.
	name := e.name()
	last := name[strings.LastIndexByte(name, '.')+1:]
	if strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return false
	}
	return !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_.", r)
	})
}

// name is the host as a resolver is asked for it.
func (e endpoint) name() string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(e.host)), ".")
}

func (e endpoint) wildcard() bool {
	addr, _ := netip.ParseAddr(e.host)
	return e.host == "" || addr.WithZone("").Unmap().IsUnspecified()
}

// loopback reports whether dialling e leads to the caller's own machine.
func (e endpoint) loopback() bool {
	switch name := e.name(); name {
	case "localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback":
		return true
	default:
		addr, _ := netip.ParseAddr(e.host)
		return addr.Unmap().IsLoopback() || e.wildcard() || strings.HasSuffix(name, ".localhost")
	}
}

func (e endpoint) hostPort() string {
	host := strings.Replace(e.host, "%", "%25", 1) // an IPv6 zone
	return strings.TrimSuffix(net.JoinHostPort(host, e.port), ":")
}

func (e endpoint) String() string {
	if e.scheme == "" {
		return e.hostPort()
	}
	return e.scheme + "://" + e.user + e.hostPort() + e.rest
}
