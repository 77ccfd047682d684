package rpc

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

// A right is what a call needs, or what a token grants. Each includes those
// before it.
type right uint8

const (
	mayProbe right = iota
	mayRead
	mayWrite
)

// A caller is what the access rule knows of a request, on either face.
type caller struct {
	loopback      bool   // it came over loopback, and not from a proxy that names another machine
	host          string // the Host header, or gRPC's :authority
	origin        string
	authorization string
}

// A guard holds the access rule. It keeps the tokens' hashes, so that the time
// that a comparison takes does not show even their length.
type guard struct {
	api, read [sha256.Size]byte
}

func newGuard(tokens Tokens) *guard {
	return &guard{api: sha256.Sum256([]byte(tokens.API)), read: sha256.Sum256([]byte(tokens.Read))}
}

// admit returns nil if the caller may do what needs the right.
//
// A browser on this machine also calls over loopback, for any site that it has
// open. Origin shows such a call, and Host shows one from a site that has
// pointed its own name at loopback. That site has no token, so a token excuses
// the Host, as a local proxy needs.
func (g *guard) admit(c caller, need right) error {
	if need == mayProbe {
		return nil
	}
	granted := g.grant(c.authorization)
	if c.loopback {
		if c.origin != "" && !isLocalOrigin(c.origin) {
			return refuse(forbidden, "the Origin %.80q is not local: pages of other sites may not call this node", c.origin)
		}
		if granted == mayProbe && !isLocalHost(c.host) {
			return refuse(forbidden, "the Host %.80q is not local: call this node as localhost or 127.0.0.1, or send a token", c.host)
		}
		if need == mayRead {
			return nil
		}
	}
	if granted >= need {
		return nil
	}
	return explainDenial(c, need, granted)
}

func explainDenial(c caller, need, granted right) error {
	what, file := "a request from another address than loopback, or forwarded for one,", readTokenFile
	if need == mayWrite {
		what, file = "a write", apiTokenFile
	}
	fix := `send "Authorization: Bearer TOKEN", with the token in the file ` + file + " of the node's data folder"
	switch {
	case granted == mayRead:
		return refuse(forbidden, "this token only reads: %s", fix)
	case c.authorization == "":
		return refuse(unauthenticated, "%s needs a token: %s", what, fix)
	}
	return refuse(unauthenticated, "the request holds no token of this node: %s", fix)
}

// grant returns the right that an Authorization header proves.
func (g *guard) grant(authorization string) right {
	scheme, token, _ := strings.Cut(authorization, " ")
	token = strings.TrimSpace(token)
	if token == "" || !strings.EqualFold(scheme, "Bearer") {
		return mayProbe
	}
	sum := sha256.Sum256([]byte(token))
	switch {
	case subtle.ConstantTimeCompare(sum[:], g.api[:]) == 1:
		return mayWrite
	case subtle.ConstantTimeCompare(sum[:], g.read[:]) == 1:
		return mayRead
	}
	return mayProbe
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

// overLoopback reports whether a connection stays within this machine.
func overLoopback(local, remote net.Addr) bool {
	return isLoopback(local) && isLoopback(remote)
}

func isLoopback(addr net.Addr) bool {
	tcp, ok := addr.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}
