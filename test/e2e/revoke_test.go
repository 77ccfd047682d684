package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/signing"
)

const (
	leakedUp = "payments/leaked 1.0.0 up"
	honestUp = "support/honest 1.0.0 up"
)

func startPublisher(t *testing.T, f *Fleet, namespace, agent string, join ...*Node) *Node {
	t.Helper()
	return start(t, f, Spec{Name: agent, Namespace: namespace, Join: join, Flags: []string{"--card", cardFile(t, card(agent, "1.0.0"))}})
}

func TestARevocationNeedsNoVoterAndOutlastsRestartsAndReplays(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voters := foundLedger(t, f)
	honest := startPublisher(t, f, "support", "honest", voters[0])
	leaked := startPublisher(t, f, "payments", "leaked", honest)
	reader := start(t, f, Spec{Name: "reader", Namespace: "readers", Join: []*Node{honest, leaked}})
	awaitFound(t, reader, "", leakedUp, honestUp)
	for _, voter := range voters {
		voter.Kill()
	}
	awaitFound(t, honest, "", leakedUp, honestUp)

	// The thief's copy of the data folder never hears of the revocation.
	leaked.Kill()
	stolen := filepath.Join(t.TempDir(), "stolen")
	check(t, os.CopyFS(stolen, os.DirFS(leaked.DataDir)))
	check(t, leaked.Start(t.Context()))
	awaitFound(t, reader, "", leakedUp, honestUp)

	began := time.Now()
	govern(t, f, honest, "revoke", "--credential", paymentsCredential(t, f))
	for _, n := range []*Node{honest, reader} {
		awaitFound(t, n, "", honestUp)
		awaitLinkCount(t, n, 1)
	}
	t.Logf("cards and links were gone %s after the command began", time.Since(began))
	awaitLinkCount(t, leaked, 0)
	awaitComplaint(t, leaked, "was revoked")

	for _, n := range []*Node{leaked, honest, reader} {
		n.Kill()
	}
	check(t, reader.Start(t.Context()))
	check(t, leaked.Start(t.Context(), "--data-dir", stolen, "--join", reader.Peer))
	awaitComplaint(t, leaked, "was revoked")
	agents, err := reader.Find(t.Context(), "namespace=payments")
	check(t, are(agents, err))
	keys, err := reader.Get(t.Context(), "/agents/payments/jwks.json")
	check(t, err)
	if strings.Contains(string(keys), "kid") {
		t.Errorf("the revoked key is still served: %s", keys)
	}
}

func TestANodeThatWasOfflineDropsARevokedKeysCardsOnFirstContact(t *testing.T) {
	t.Parallel()
	for _, contact := range []string{"honest", "leaked"} {
		t.Run("with the "+contact+" node", func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, "acme")
			honest := start(t, f, Spec{Name: "honest", Namespace: "support"})
			leaked := startPublisher(t, f, "payments", "leaked", honest)
			offline := start(t, f, Spec{Name: "offline", Namespace: "readers", Join: []*Node{honest}})
			awaitFound(t, offline, "", leakedUp)
			check(t, offline.Stop())

			govern(t, f, honest, "revoke", "--credential", paymentsCredential(t, f))
			awaitComplaint(t, leaked, "was revoked")
			awaitLinkCount(t, honest, 0)
			honest.Kill()
			leaked.Kill()

			check(t, offline.Start(t.Context()))
			awaitFound(t, offline, "", "payments/leaked 1.0.0 stale")
			peer := map[string]*Node{"honest": honest, "leaked": leaked}[contact]
			check(t, peer.Start(t.Context()))
			check(t, offline.Stop())
			check(t, offline.Start(t.Context(), "--join", peer.Peer))
			awaitFound(t, offline, "")
		})
	}
}

func TestARevocationGetsOutThroughTheRevokedNodeItself(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	honest := startPublisher(t, f, "support", "honest")
	leaked := startPublisher(t, f, "payments", "leaked", honest)
	awaitFound(t, honest, "", leakedUp, honestUp)

	govern(t, f, leaked, "revoke", "--credential", paymentsCredential(t, f))
	agents, err := honest.Find(t.Context(), "")
	check(t, are(agents, err, honestUp))
}

func TestACredentialIssuedJustAfterItsNamespaceWasRevokedWorks(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	honest := startPublisher(t, f, "support", "honest")
	leaked := startPublisher(t, f, "payments", "leaked", honest)
	awaitFound(t, honest, "", leakedUp, honestUp)

	govern(t, f, honest, "revoke", "--namespace", "payments")
	fresh := issueAnother(t, f, "payments")
	awaitFound(t, honest, "", honestUp)
	awaitComplaint(t, leaked, "was revoked")

	check(t, os.Rename(fresh, paymentsCredential(t, f)))
	awaitFound(t, honest, "", leakedUp, honestUp)
}

func TestReplacingACredentialsFileDropsNoAgent(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	reader := start(t, f, Spec{Name: "reader", Namespace: "readers"})
	rotating := startPublisher(t, f, "payments", "from-file", reader)
	publish(t, rotating, card("posted", "1.0.0"))
	want := []string{"payments/from-file 1.0.0 up", "payments/posted 1.0.0 up"}
	awaitFound(t, reader, "", want...)

	path, fresh := paymentsCredential(t, f), issueAnother(t, f, "payments")
	oldID, err := signing.KeyIDOfFile(path)
	check(t, err)
	check(t, os.Rename(fresh, path))
	eventually(t, func() error {
		if agents, err := reader.Find(t.Context(), ""); len(agents) != len(want) {
			t.Fatalf("an agent was dropped: %v", are(agents, err, want...))
		}
		if left := govern(t, f, reader, "revoke", "--credential", oldID, "--dry-run"); left != "" {
			return fmt.Errorf("the old key still signs:\n%s", left)
		}
		return nil
	})

	govern(t, f, reader, "revoke", "--credential", oldID[:12])
	awaitFound(t, reader, "", want...)
}

func TestARevocationByAnotherRootIsRefused(t *testing.T) {
	t.Parallel()
	f, other := newFleet(t, "acme"), newFleet(t, "acme")
	honest := startPublisher(t, f, "support", "honest")
	file := filepath.Join(t.TempDir(), "revocation.json")
	govern(t, other, honest, "revoke", "--namespace", "support", "--force", "--out", file)

	_, err := honest.Run(t.Context(), "revoke", "--apply", file)
	failsSaying(t, err, "not signed by the root")
	awaitFound(t, honest, "", honestUp)
}

func TestARevokedNodeDoesNotBlameAHealthyLedger(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voter := startVoter(t, f, "voter")
	govern(t, f, voter, "ledger", "init")
	leaked := startPublisher(t, f, "payments", "leaked", voter)
	awaitFound(t, voter, "", leakedUp)
	awaitLinkCount(t, leaked, 1)

	govern(t, f, voter, "revoke", "--credential", paymentsCredential(t, f))
	awaitLinkCount(t, leaked, 0)
	awaitComplaint(t, leaked, "was revoked")
	eventually(t, func() error {
		status, err := leaked.Status(t.Context())
		if err == nil && status.GetCounts().GetPeersInContact() > 1 {
			return errors.New("it is still in contact with the voter")
		}
		if problems := strings.Join(status.GetProblems(), "\n"); strings.Contains(problems, "ledger") {
			t.Errorf("it reports:\n%s", problems)
		}
		return err
	})
}
