package limit

import (
	"net"
	"time"
)

// A limitListener caps open connections. Up to maxSpareConnections more are accepted
// for spareLife, so that health probes succeed and other requests get 429 instead of hanging.
type limitListener struct {
	net.Listener
	connections *Quota
	spares      chan struct{}
}

// Listener caps the connections of the API's port. Each that it accepts is a [*Conn].
func (q *Quotas) Listener(listener net.Listener) net.Listener {
	return q.limit(listener, q.Connections)
}

// ProbeListener is Listener for the port for probes, whose connections are counted apart.
func (q *Quotas) ProbeListener(listener net.Listener) net.Listener {
	return q.limit(listener, newConnectionQuota(maxProbeConnections, q.files))
}

func (q *Quotas) limit(listener net.Listener, connections *Quota) net.Listener {
	return &limitListener{Listener: listener, connections: connections, spares: make(chan struct{}, q.files.scale(maxSpareConnections))}
}

func (l *limitListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = limitSendQueue(tcp) // It fails on a broken connection, and then so does a read.
	}
	if l.connections.Take(1) == nil {
		return newConn(conn, nil, func() { l.connections.Release(1) }), nil
	}
	l.spares <- struct{}{} // One is free within spareLife.
	spare := newConn(conn, l.connections.full, func() { <-l.spares })
	time.AfterFunc(spareLife, func() { spare.Close() })
	return spare, nil
}
