package signing_test

import (
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
	"github.com/a2a-node/a2a-node/signing/internal/signtest"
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
	a := signtest.Acme()
	chain := a.Root.Descend(1)
	client := must(loadText(t, signtest.KeyText(chain[0].Key)+signtest.CertText(chain...)+signtest.CertText(a.Root))).TLSConfig(at(signtest.Today))
	client.SessionTicketsDisabled, client.ClientSessionCache, client.ServerName = false, tls.NewLRUClientSessionCache(1), "any"
	server := must(a.Issue(ca.Request{Namespace: "support"}, signtest.Today)).TLSConfig(at(signtest.Today))
	for range 2 {
		atClient, atServer := handshake(t, client, server)
		if err := errors.Join(atClient.err, atServer.err); err != nil || atClient.state.DidResume {
			t.Fatalf("resumed: %v, error: %v", atClient.state.DidResume, err)
		}
		dialled, caller := must(a.Fleet().Peer(atClient.state, signtest.Today)), must(a.Fleet().Peer(atServer.state, signtest.Today))
		if dialled.Namespace != "support" || caller.Namespace != "payments" {
			t.Errorf("the client met %s, and the server %s", dialled, caller)
		}
	}
}

func TestEachEndTurnsAwayWhoeverIsNoMember(t *testing.T) {
	a := signtest.Acme()
	member := signtest.Payments(a).TLSConfig(at(signtest.Today.Add(time.Hour)))
	borrowed := signtest.Payments(a).TLSConfig(nil)
	borrowed.Certificates[0].PrivateKey = must(sigkey.Generate())
	old := signtest.Payments(a).TLSConfig(nil)
	old.MinVersion, old.MaxVersion = tls.VersionTLS12, tls.VersionTLS12

	for want, other := range map[string]*tls.Config{
		`fleet "staging"`:   signtest.Payments(must(ca.NewAuthority("staging", signtest.Today))).TLSConfig(nil),
		"also named":        signtest.Payments(signtest.Acme()).TLSConfig(nil),
		"expired":           must(a.Issue(ca.Request{Namespace: "a", Life: time.Minute}, signtest.Today)).TLSConfig(nil),
		"not yet valid":     must(a.Issue(ca.Request{Namespace: "a"}, signtest.Today.AddDate(0, 0, 2))).TLSConfig(nil),
		"invalid signature": borrowed,
		"version":           old,
	} {
		t.Run(want, func(t *testing.T) {
			other.VerifyConnection = nil
			atClient, _ := handshake(t, member, other)
			signtest.WantError(t, atClient.err, want)
			_, atServer := handshake(t, other, member)
			signtest.WantError(t, atServer.err, want)
		})
	}
	_, atServer := handshake(t, &tls.Config{InsecureSkipVerify: true}, member)
	signtest.WantError(t, atServer.err, "didn't provide a certificate")
}

func TestHandshakeErrorIsAForeignError(t *testing.T) {
	atClient, _ := handshake(t, signtest.Payments(signtest.Acme()).TLSConfig(at(signtest.Today)), signtest.Payments(signtest.Acme()).TLSConfig(at(signtest.Today)))
	if _, ok := errors.AsType[*signing.ForeignError](atClient.err); !ok {
		t.Errorf("error = %#v", atClient.err)
	}
}
