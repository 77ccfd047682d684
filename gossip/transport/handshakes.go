package transport

import (
	"net"
	"slices"
	"sync"
)

// pendingHandshakes holds the connections whose TLS handshake has not finished. When it is
// full the oldest goes, so outsiders that connect and stay silent cannot lock members out.
type pendingHandshakes struct {
	limit int
	mu    sync.Mutex
	conns []net.Conn
}

func (l *pendingHandshakes) add(c net.Conn) {
	var oldest net.Conn
	l.mu.Lock()
	l.conns = append(l.conns, c)
	if len(l.conns) > l.limit {
		oldest, l.conns = l.conns[0], l.conns[1:]
	}
	l.mu.Unlock()
	if oldest != nil {
		_ = oldest.Close()
	}
}

func (l *pendingHandshakes) remove(c net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = slices.DeleteFunc(l.conns, func(other net.Conn) bool { return other == c })
}
