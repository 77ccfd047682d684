package enrol_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/enrol"
	"github.com/a2a-node/a2a-node/enrol/invitation"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/signing/intermediate"
)

const day = 24 * time.Hour

// A fleet is real nodes that share a clock, which a test can move.
type fleet struct {
	*nodetest.Fleet
	t      *testing.T
	offset atomic.Int64
}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	return &fleet{Fleet: nodetest.NewFleet(t), t: t}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fleet) now() time.Time { return time.Now().Add(time.Duration(f.offset.Load())) }

// An issuer is an intermediate, and the node that runs with it, if any.
type issuer struct {
	*nodetest.Node
	dir       string
	authority *intermediate.Authority
}

func (f *fleet) intermediate(request ca.IntermediateRequest) issuer {
	dir := f.t.TempDir()
	request.Label = "eu"
	must(f.IssueIntermediate(dir, request, f.now()))
	return issuer{dir: dir, authority: must(intermediate.Load(dir))}
}

func (f *fleet) start(namespace string, edits ...func(*node.Config)) *nodetest.Node {
	return f.Start(namespace, append(edits, func(cfg *node.Config) { cfg.Now = f.now })...)
}

// run starts a node with the intermediate, and waits until it acts.
func (f *fleet) run(i issuer, edits ...func(*node.Config)) issuer {
	i.Node = f.start("seeds", append(edits, func(cfg *node.Config) { cfg.Issuer = i.dir })...)
	nodetest.Eventually(f.t, "the issuer is ready", func() bool { return i.Synced() == nil })
	return i
}

// issuer starts one for the namespaces team-*.
func (f *fleet) issuer(edits ...func(*node.Config)) issuer {
	return f.run(f.intermediate(ca.IntermediateRequest{Namespaces: []string{"team-*"}}), edits...)
}

// invite returns an invitation to team-a.
func (f *fleet) invite(i issuer, edits ...func(*invitation.Terms)) string {
	terms := invitation.Terms{
		Fleet: f.Fleet.Fleet().ID(), Issuer: i.authority.KeyID, Namespace: "team-a", Label: "default", IssuedAt: f.now(), Expires: f.now().Add(time.Hour), Uses: 1,
	}
	for _, edit := range edits {
		edit(&terms)
	}
	return must(invitation.New(f.Authority, terms))
}

func enrolling(text string) func(*node.Config) {
	return func(cfg *node.Config) { cfg.Credential, cfg.EnrollText = "", text }
}

func (f *fleet) revoke(through *nodetest.Node, revocation *peerv1.Record) {
	f.t.Helper()
	if err := through.Submit(f.t.Context(), must(record.SignAsRoot(f.Authority, revocation)).Signed); err != nil {
		f.t.Fatal(err)
	}
}

// An applicant is a key with no node.
type applicant struct {
	certificate tls.Certificate
	keyID       string
}

func newApplicant() applicant {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	return applicant{must(enrol.SelfSigned(key)), must(intermediate.KeyID(key.Public()))}
}

func (f *fleet) anyIssuer() *peerv1.EnrolOpen { return &peerv1.EnrolOpen{Fleet: f.Fleet.Fleet().ID()} }

// ask tries until the answer is a credential or a refusal.
func (f *fleet) ask(at issuer, certificate tls.Certificate, request *peerv1.EnrolRequest) (credential *signing.Credential, err error) {
	ctx, cancel := context.WithTimeout(f.t.Context(), 30*time.Second)
	defer cancel()
	for tick := time.Tick(50 * time.Millisecond); ; <-tick {
		credential, err = enrol.Ask(ctx, certificate, f.anyIssuer(), request, f.now, at.Peer)
		if err == nil || enrol.Reason(err) != "unavailable" || ctx.Err() != nil {
			return credential, err
		}
	}
}

func invited(text, keyID string) *peerv1.EnrolRequest {
	return &peerv1.EnrolRequest{Ground: &peerv1.EnrolRequest_Invitation{Invitation: must(invitation.Parse(text)).Prove(keyID)}}
}

func (f *fleet) redeem(at issuer, a applicant, text string) (*signing.Credential, error) {
	return f.ask(at, a.certificate, invited(text, a.keyID))
}

var renewal = &peerv1.EnrolRequest{Ground: &peerv1.EnrolRequest_Renewal{Renewal: true}}

func (f *fleet) renew(at issuer, c *signing.Credential) (*signing.Credential, error) {
	return f.ask(at, c.TLSConfig(f.now).Certificates[0], renewal)
}

// wantRefusal returns a check of the result of a request.
func wantRefusal(t *testing.T, reason, words string) func(*signing.Credential, error) {
	return func(_ *signing.Credential, err error) {
		t.Helper()
		if err == nil || enrol.Reason(err) != reason || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v (%s), want a refusal as %s that says %q", err, enrol.Reason(err), reason, words)
		}
	}
}

func (f *fleet) awaitProblem(n *nodetest.Node, words string) {
	f.t.Helper()
	nodetest.Eventually(f.t, "a problem says: "+words, func() bool { return strings.Contains(strings.Join(n.Status().GetProblems(), "\n"), words) })
}
