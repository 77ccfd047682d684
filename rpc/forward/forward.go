// Package forward gives each agent one URL on its caller's node, which serves a card and passes calls
// on to an instance. It translates nothing, and reads a message only to learn its task and context.
//
// Its invariant: a call goes to a second instance only if no byte of it went to the first.
package forward

import (
	"log"
	"log/slog"
	"net/http"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/auth"
)

// Config is what a [Forwarder] needs.
type Config struct {
	Service *rpc.Service
	Guard   *auth.Guard
	// OwnPorts are those that the node listens on.
	OwnPorts []uint16
	Log      *slog.Logger
}

// A Forwarder passes on the calls of one node's callers. It is safe for concurrent use.
type Forwarder struct {
	service *rpc.Service
	guard   *auth.Guard
	log     *slog.Logger
	// local is for the cards of this machine. The two share no connection, since one may lead to loopback.
	local, remote *http.Transport
	partners      *partnerTransports
	proxyLog      *log.Logger

	work    *work
	health  *health
	metrics *metrics
}

// New returns a forwarder.
func New(cfg Config) *Forwarder {
	return &Forwarder{
		service: cfg.Service, guard: cfg.Guard, log: cfg.Log, proxyLog: slog.NewLogLogger(cfg.Log.Handler(), slog.LevelDebug),
		local:    newTransport(addressRule{ownPorts: cfg.OwnPorts, isOwn: isOwnAddress, allowsLoopback: true}),
		remote:   newTransport(addressRule{ownPorts: cfg.OwnPorts, isOwn: isOwnAddress}),
		partners: &partnerTransports{rule: addressRule{ownPorts: cfg.OwnPorts, isOwn: isOwnAddress}, byPartner: make(map[string]partnerTransport)},
		work:     newWork(), health: newHealth(), metrics: newMetrics(),
	}
}

// CloseIdleConnections follows the last call.
func (f *Forwarder) CloseIdleConnections() {
	f.local.CloseIdleConnections()
	f.remote.CloseIdleConnections()
	f.partners.closeIdleConnections()
}
