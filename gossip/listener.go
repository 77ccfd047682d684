package gossip

import (
	"net"
	"slices"
	"sync"
)

// A lobby holds the connections that have not proved themselves. When it is full
// the oldest goes, so outsiders that connect and stay silent cannot lock members out.
type lobby struct {
	mu    sync.Mutex
	conns []net.Conn
}

func (l *lobby) enter(c net.Conn) {
	var oldest net.Conn
	l.mu.Lock()
	if l.conns = append(l.conns, c); len(l.conns) > maxHandshakes {
		oldest, l.conns = l.conns[0], l.conns[1:]
	}
	l.mu.Unlock()
	if oldest != nil {
		_ = oldest.Close()
	}
}

func (l *lobby) leave(c net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = slices.DeleteFunc(l.conns, func(other net.Conn) bool { return other == c })
}
