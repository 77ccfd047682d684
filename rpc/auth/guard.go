// Package auth decides what a request may do, from its address, its headers and
// the node's tokens.
//
// Its invariant: a write needs the API token, and a read needs a token unless it
// comes from a program on this machine.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// A Right is what a call needs, or what a token grants. Each includes those
// before it.
type Right uint8

// The rights, from least to most.
const (
	Probe Right = iota
	Read
	Write
)

// A Guard holds the access rule. It keeps the tokens' hashes, so that the time
// that a comparison takes does not show even their length.
type Guard struct {
	api, read [sha256.Size]byte
	// shortest is the length of the shorter token.
	shortest int
}

// NewGuard returns a guard that accepts these tokens.
func NewGuard(tokens Tokens) *Guard {
	return &Guard{api: sha256.Sum256([]byte(tokens.API)), read: sha256.Sum256([]byte(tokens.Read)), shortest: min(len(tokens.API), len(tokens.Read))}
}

// A request is what the access rule knows of a call, on either transport.
type request struct {
	loopback      bool   // it came over loopback, and not from a proxy that names another machine
	host          string // the Host header, or gRPC's :authority
	origin        string
	authorization string
}

// AdmitHTTP returns the right that an HTTP request has, or an error if that is less than it needs.
func (g *Guard) AdmitHTTP(header http.Header, host string, loopback bool, need Right) (Right, error) {
	return g.admit(request{
		loopback:      IsFromThisMachine(header, loopback),
		host:          host,
		origin:        first(header["Origin"]),
		authorization: first(header["Authorization"]),
	}, need)
}

// IsFromThisMachine reports whether an HTTP request came over loopback, and not from a proxy that names another machine.
func IsFromThisMachine(header http.Header, loopback bool) bool {
	return loopback && !forwardedForOutsider(header["X-Forwarded-For"], header["X-Real-Ip"], header["Forwarded"])
}

// HoldsToken reports whether a header's value is one of the node's tokens, alone or after a scheme.
func (g *Guard) HoldsToken(value string) bool {
	last := value[strings.LastIndexAny(value, " \t")+1:]
	return len(last) >= g.shortest && g.rightOf(last) > Probe
}

// AdmitGRPC is AdmitHTTP for the metadata of a gRPC call, whose names are in lower case.
func (g *Guard) AdmitGRPC(header map[string][]string, host string, loopback bool, need Right) (Right, error) {
	return g.admit(request{
		loopback:      loopback && !forwardedForOutsider(header["x-forwarded-for"], header["x-real-ip"], header["forwarded"]),
		host:          host,
		origin:        first(header["origin"]),
		authorization: first(header["authorization"]),
	}, need)
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// admit is the access rule.
//
// A browser on this machine also calls over loopback, for any site that it has
// open. Origin shows such a call, and Host shows one from a site that has
// pointed its own name at loopback. That site has no token, so a token excuses
// the Host, as a local proxy needs.
func (g *Guard) admit(c request, need Right) (Right, error) {
	if need == Probe {
		return Probe, nil
	}
	granted := g.grant(c.authorization)
	if c.loopback {
		if c.origin != "" && !isLocalOrigin(c.origin) {
			return Probe, apierror.New(apierror.Forbidden, "the Origin %.80q is not local: pages of other sites may not call this node", c.origin)
		}
		if granted == Probe && !isLocalHost(c.host) {
			return Probe, apierror.New(apierror.Forbidden, "the Host %.80q is not local: call this node as localhost or 127.0.0.1, or send a token", c.host)
		}
		if need == Read {
			return max(granted, Read), nil
		}
	}
	if granted >= need {
		return granted, nil
	}
	return Probe, explainDenial(c, need, granted)
}

func explainDenial(c request, need, granted Right) error {
	what, file := "a request from another address than loopback, or forwarded for one,", readTokenFile
	if need == Write {
		what, file = "a write", apiTokenFile
	}
	fix := `send "Authorization: Bearer TOKEN", with the token in the file ` + file + " of the node's data folder"
	switch {
	case granted == Read:
		return apierror.New(apierror.Forbidden, "this token only reads: %s", fix)
	case c.authorization == "":
		return apierror.New(apierror.Unauthenticated, "%s needs a token: %s", what, fix)
	}
	return apierror.New(apierror.Unauthenticated, "the request holds no token of this node: %s", fix)
}

// grant returns the right that an Authorization header proves.
func (g *Guard) grant(authorization string) Right {
	scheme, token, _ := strings.Cut(authorization, " ")
	token = strings.TrimSpace(token)
	if token == "" || !strings.EqualFold(scheme, "Bearer") {
		return Probe
	}
	return g.rightOf(token)
}

func (g *Guard) rightOf(token string) Right {
	sum := sha256.Sum256([]byte(token))
	switch {
	case subtle.ConstantTimeCompare(sum[:], g.api[:]) == 1:
		return Write
	case subtle.ConstantTimeCompare(sum[:], g.read[:]) == 1:
		return Read
	}
	return Probe
}

func isLocalOrigin(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && isLocalHost(u.Host)
}

// isLocalHost reports whether HOST[:PORT] can only mean this machine.
func isLocalHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if name := strings.ToLower(strings.TrimSuffix(host, ".")); name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return true
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && (addr.IsLoopback() || addr.IsUnspecified())
}

// OverLoopback reports whether a connection stays within this machine.
func OverLoopback(local, remote net.Addr) bool {
	return isLoopback(local) && isLoopback(remote)
}

func isLoopback(addr net.Addr) bool {
	tcp, ok := addr.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}
