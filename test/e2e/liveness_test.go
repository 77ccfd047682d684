package e2e

import (
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/signing/ca"
)

// findsAtOnce is awaitFound with no second try.
func findsAtOnce(t *testing.T, n *Node, query string, want ...string) {
	t.Helper()
	agents, err := n.Find(t.Context(), query)
	check(t, are(agents, err, want...))
}

func awaitPeersInContact(t *testing.T, n *Node, want int32) {
	t.Helper()
	eventually(t, func() error {
		status, err := n.Status(t.Context())
		if err == nil && status.GetCounts().GetPeersInContact() != want {
			err = errors.New(status.GetCounts().String())
		}
		return err
	})
}

func TestKilledReplicaStaysPassedOverUntilItsNodeReturns(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Node) error{
		"stopped": (*Node).Stop,
		"withdrawn": func(n *Node) error {
			_, err := n.Run(t.Context(), "withdraw", "payments/scorer")
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, "acme")
			reader := start(t, f, Spec{Name: "reader", Namespace: "support"})
			bad := start(t, f, Spec{Name: "bad", Namespace: "payments", Join: []*Node{reader}})
			good := start(t, f, Spec{Name: "good", Namespace: "payments", Join: []*Node{reader}})
			publish(t, bad, card("Scorer", "2.0.0"))
			publish(t, good, card("Scorer", "1.0.0"))
			awaitFound(t, good, "version=2", "payments/scorer 2.0.0 up")
			awaitFound(t, reader, "version=2", "payments/scorer 2.0.0 up")
			bad.Kill()
			for _, n := range []*Node{good, reader} {
				awaitFound(t, n, "version=2")
				awaitFound(t, n, "", "payments/scorer 1.0.0 up")
			}

			check(t, end(good))
			awaitFound(t, reader, "version=1")
			findsAtOnce(t, reader, anyStatus)
			awaitFound(t, start(t, f, Spec{Name: "late", Namespace: "support", Join: []*Node{reader}}), anyStatus)
			check(t, reader.Stop())
			check(t, reader.Start(t.Context()))
			findsAtOnce(t, reader, "version=2")
			if why, _ := reader.Run(t.Context(), "why", "payments/scorer"); !strings.Contains(string(why), "passed over until its node returns") {
				t.Errorf("why says: %s", why)
			}

			check(t, bad.Start(t.Context(), "--join", reader.Peer))
			awaitFound(t, reader, "", "payments/scorer 2.0.0 up")
			bad.Kill()
			awaitFound(t, reader, "", "payments/scorer 2.0.0 stale")
		})
	}
}

func publishFor(t *testing.T, n *Node, ttl string, text []byte) {
	t.Helper()
	_, err := n.Run(t.Context(), "publish", cardFile(t, text), "--ttl", ttl)
	check(t, err)
}

func TestAgentWhoseTTLRanOutStaysDownUntilItIsPostedAgain(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	reader := start(t, f, Spec{Name: "reader", Namespace: "support"})
	owner := start(t, f, Spec{Name: "owner", Namespace: "payments", Join: []*Node{reader}})
	publishFor(t, owner, "1h", card("Alive", "1.0.0"))
	publishFor(t, owner, "2s", card("Dead", "1.0.0"))
	awaitFound(t, reader, anyStatus, "payments/alive 1.0.0 up", "payments/dead 1.0.0 down")

	check(t, owner.Stop())
	check(t, owner.Start(t.Context()))
	findsAtOnce(t, owner, anyStatus, "payments/alive 1.0.0 up", "payments/dead 1.0.0 down")
	awaitFound(t, reader, anyStatus, "payments/alive 1.0.0 up", "payments/dead 1.0.0 down")

	owner.Kill()
	awaitFound(t, reader, anyStatus, "payments/alive 1.0.0 stale", "payments/dead 1.0.0 down")
}

func TestTTLOutlivesADamagedCache(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	reader := start(t, f, Spec{Name: "reader", Namespace: "support"})
	owner := start(t, f, Spec{Name: "owner", Namespace: "payments", Join: []*Node{reader}})
	publishFor(t, owner, "1h", card("Scorer", "1.0.0"))
	awaitFound(t, reader, anyStatus, "payments/scorer 1.0.0 up")
	owner.Kill()
	check(t, os.WriteFile(filepath.Join(owner.DataDir, "cache.db"), []byte("rubbish"), 0o600))
	check(t, owner.Start(t.Context()))
	awaitFound(t, reader, anyStatus, "payments/scorer 1.0.0 down")
	publishFor(t, owner, "1h", card("Scorer", "1.0.0"))
	awaitFound(t, reader, anyStatus, "payments/scorer 1.0.0 up")
}

func TestNodeWithAnExpiredCredentialRunsAndTellsTheTruth(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	health := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer health.Close()
	reader := start(t, f, Spec{Name: "reader", Namespace: "support"})
	short := issueAnother(t, f, "payments", "--expires", "8s")
	owner := start(t, f, Spec{Name: "owner", Namespace: "payments", Join: []*Node{reader}, Flags: []string{
		"--credential", short, "--card", cardFile(t, card("Scorer", "1.0.0")), "--health", health.URL,
	}})
	awaitFound(t, reader, "", "payments/scorer 1.0.0 stale")
	awaitComplaint(t, owner, "expired at")
	findsAtOnce(t, owner, anyStatus, "payments/scorer 1.0.0 up")
	if why, _ := reader.Run(t.Context(), "why", "payments/scorer"); !strings.Contains(string(why), "expired at") {
		t.Errorf("on a peer, why says: %s", why)
	}
	health.Close()
	awaitFound(t, owner, anyStatus, "payments/scorer 1.0.0 down")

	fresh := start(t, f, Spec{Name: "fresh", Namespace: "payments", Join: []*Node{reader}, Flags: []string{"--credential", short}})
	awaitComplaint(t, fresh, "expired at")
	_, err := fresh.Find(t.Context(), "")
	failsSaying(t, err, "expired at")
	check(t, os.Rename(issueAnother(t, f, "payments"), short))
	awaitFound(t, fresh, anyStatus, "payments/scorer 1.0.0 down")
}

func TestEachCertificatesEndIsWarnedOfAndExported(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	n := start(t, f, Spec{Name: "n", Namespace: "payments", Flags: []string{"--credential", underAgingIntermediate(t)}})
	awaitComplaint(t, n, "the intermediate above the credential")
	metrics, err := n.Get(t.Context(), "/metrics")
	check(t, err)
	for _, role := range []string{"credential", "intermediate-1", "root"} {
		if want := `a2a_node_certificate_expiry_timestamp_seconds{certificate="` + role + `"}`; !strings.Contains(string(metrics), want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
}

func TestWaitEverywhereFailsOnANodeThatHasLostMostOfItsPeers(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	asker := start(t, f, Spec{Name: "asker", Namespace: "payments"})
	publish(t, asker, card("Scorer", "1.0.0"))
	var peers []*Node
	for _, name := range []string{"a", "b", "c"} {
		peers = append(peers, start(t, f, Spec{Name: name, Namespace: "support", Join: []*Node{asker}}))
	}
	awaitPeersInContact(t, asker, 4)
	wait := func(timeout string, flags ...string) error {
		_, err := asker.Run(t.Context(), append([]string{"wait", "payments/scorer", "--everywhere", "--timeout", timeout}, flags...)...)
		return err
	}
	peers[0].Kill()
	awaitPeersInContact(t, asker, 3)
	check(t, wait("1m"))
	for i, peer := range peers[1:] {
		peer.Kill()
		awaitPeersInContact(t, asker, int32(2-i))
		failsSaying(t, wait("200ms"), "most of the nodes recently in contact are not")
	}
	check(t, wait("1m", "--skip-region", "default"))
}

func TestWaitCountsAKilledReplicaThatLookupsStillReturn(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	asker := start(t, f, Spec{Name: "asker", Namespace: "payments"})
	inUS := []string{"--region", "us"}
	start(t, f, Spec{Name: "caller", Namespace: "support", Join: []*Node{asker}, Flags: inUS})
	killed := start(t, f, Spec{Name: "killed", Namespace: "payments", Join: []*Node{asker}, Flags: inUS})
	publish(t, asker, card("Scorer", "1.0.0"))
	publish(t, killed, card("Scorer", "2.0.0"))
	awaitFound(t, asker, "version=2", "payments/scorer 2.0.0 up")
	killed.Kill()
	awaitFound(t, asker, "version=2", "payments/scorer 2.0.0 stale")
	awaitPeersInContact(t, asker, 2)
	wait := func(timeout string, flags ...string) error {
		_, err := asker.Run(t.Context(), append([]string{"wait", "payments/scorer", "--version", "1.0.0", "--everywhere", "--timeout", timeout}, flags...)...)
		return err
	}
	failsSaying(t, wait("200ms"), "2.0.0 (stale")
	check(t, wait("1m", "--skip-region", "us"))
	_, err := asker.Run(t.Context(), "withdraw", "payments/scorer", "--node", "killed")
	check(t, err)
	check(t, wait("1m"))
}

// underAgingIntermediate returns a one-hour credential whose intermediate has had a
// year, and has ten days left.
func underAgingIntermediate(t *testing.T) string {
	t.Helper()
	const day = 24 * time.Hour
	authority, err := ca.Init(filepath.Join(t.TempDir(), "fleet"), "acme", time.Now().Add(-400*day))
	check(t, err)
	dir, secret := t.TempDir(), t.TempDir()
	_, err = authority.IssueIntermediate(dir, ca.IntermediateRequest{Label: "cluster", Life: 375 * day}, time.Now().Add(-365*day))
	check(t, err)
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	check(t, err)
	aging, key := issuer{dir: dir, cert: pair.Leaf, key: pair.PrivateKey}, keyOfKind(t, "p256")
	aging.mount(t, secret, key, aging.certify(t, "payments", key))
	return secret
}
