package chanlisten

import (
	"errors"
	"io"
	"net"
	"testing"
)

func TestAConnectionIsAcceptedBeforeCloseAndClosedAfter(t *testing.T) {
	l := New(&net.TCPAddr{})
	conn, other := net.Pipe()
	go l.Deliver(conn)
	if got, err := l.Accept(); got != conn || err != nil {
		t.Fatalf("Accept returned %v, %v", got, err)
	}

	if err := errors.Join(l.Close(), l.Close()); err != nil {
		t.Fatal(err)
	}
	l.Deliver(conn)
	if _, err := other.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the other end read %v, want EOF", err)
	}
	if _, err := l.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept returned %v, want net.ErrClosed", err)
	}
}
