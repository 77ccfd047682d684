package httpapi

import (
	"context"
	"net"
	"net/http"

	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// A connection is what all the requests on one have in common.
type connection struct {
	*limit.Conn
	loopback bool
	address  string // the node's end
}

type connectionKey struct{}

func withConnection(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, &connection{
		Conn:     conn.(*limit.Conn),
		loopback: auth.OverLoopback(conn.LocalAddr(), conn.RemoteAddr()),
		address:  conn.LocalAddr().String(),
	})
}

func connectionOf(r *http.Request) *connection {
	return r.Context().Value(connectionKey{}).(*connection)
}
