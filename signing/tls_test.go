package signing

import (
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"
)

func at(t time.Time) func() time.Time { return func() time.Time { return t } }

type outcome struct {
	state tls.ConnectionState
	err   error
}

// handshake connects two ends over loopback, and has the client read a byte so
// that it sees the server's verdict and any session ticket.
func handshake(t *testing.T, client, server *tls.Config) (atClient, atServer outcome) {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	served := make(chan outcome)
	go func() {
		conn := tls.Server(must(listener.Accept()), server)
		defer conn.Close()
		_, err := conn.Write([]byte{1})
		served <- outcome{conn.ConnectionState(), err}
	}()
	conn := tls.Client(must(net.Dial("tcp", listener.Addr().String())), client)
	defer conn.Close()
	_, err := conn.Read(make([]byte, 1))
	return outcome{conn.ConnectionState(), err}, <-served
}

func TestMembersProveThemselvesOnEveryConnection(t *testing.T) {
	a := acme()
	chain := rootOf(a).descend(1)
	client := must(loadText(t, keyText(chain[0].key)+certText(chain...)+certText(rootOf(a)))).TLSConfig(at(today))
	client.SessionTicketsDisabled, client.ClientSessionCache, client.ServerName = false, tls.NewLRUClientSessionCache(1), "any"
	server := must(a.Issue(Request{Namespace: "support"}, today)).TLSConfig(at(today))
	for range 2 {
		atClient, atServer := handshake(t, client, server)
		if err := errors.Join(atClient.err, atServer.err); err != nil || atClient.state.DidResume {
			t.Fatalf("resumed: %v, error: %v", atClient.state.DidResume, err)
		}
		dialled, caller := must(a.Fleet().Peer(atClient.state, today)), must(a.Fleet().Peer(atServer.state, today))
		if dialled.Namespace != "support" || caller.Namespace != "payments" {
			t.Errorf("the client met %s, and the server %s", dialled, caller)
		}
	}
}

func TestEachEndTurnsAwayWhoeverIsNoMember(t *testing.T) {
	a := acme()
	member := payments(a).TLSConfig(at(today.Add(time.Hour)))
	borrowed := payments(a).TLSConfig(nil)
	borrowed.Certificates[0].PrivateKey = must(newKey())
	old := payments(a).TLSConfig(nil)
	old.MinVersion, old.MaxVersion = tls.VersionTLS12, tls.VersionTLS12

	for want, other := range map[string]*tls.Config{
		`fleet "staging"`:   payments(must(NewAuthority("staging", today))).TLSConfig(nil),
		"also named":        payments(acme()).TLSConfig(nil),
		"expired":           must(a.Issue(Request{Namespace: "a", Life: time.Minute}, today)).TLSConfig(nil),
		"not yet valid":     must(a.Issue(Request{Namespace: "a"}, today.AddDate(0, 0, 2))).TLSConfig(nil),
		"invalid signature": borrowed,
		"version":           old,
	} {
		t.Run(want, func(t *testing.T) {
			other.VerifyConnection = nil
			atClient, _ := handshake(t, member, other)
			wantError(t, atClient.err, want)
			_, atServer := handshake(t, other, member)
			wantError(t, atServer.err, want)
		})
	}
	_, atServer := handshake(t, &tls.Config{InsecureSkipVerify: true}, member)
	wantError(t, atServer.err, "didn't provide a certificate")
}

func TestHandshakeErrorIsAForeignError(t *testing.T) {
	atClient, _ := handshake(t, payments(acme()).TLSConfig(at(today)), payments(acme()).TLSConfig(at(today)))
	if _, ok := errors.AsType[*ForeignError](atClient.err); !ok {
		t.Errorf("error = %#v", atClient.err)
	}
}
