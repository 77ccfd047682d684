package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func listIssued(t *testing.T, f *Fleet, flags ...string) []byte {
	t.Helper()
	out, err := f.binary.Run(t.Context(), append([]string{"issue", "--list", "--fleet", f.Folder()}, flags...)...)
	check(t, err)
	return out
}

// startWithLostPeer starts a node, in "support", that has been with a fleet.
func startWithLostPeer(t *testing.T, f *Fleet) *Node {
	t.Helper()
	n := start(t, f, Spec{Name: "n", Namespace: "support"})
	peer := start(t, f, Spec{Name: "peer", Namespace: "support", Join: []*Node{n}})
	defer peer.Kill()
	eventually(t, func() error {
		peers, err := n.Run(t.Context(), "peers")
		return cmp.Or(err, mentions(string(peers), "\npeer "))
	})
	return n
}

func TestRevokeFailsThroughANodeThatNeverReachedTheFleet(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	gone := start(t, f, Spec{Name: "gone", Namespace: "support"})
	gone.Kill()
	stray := start(t, f, Spec{Name: "stray", Namespace: "support", Join: []*Node{gone}})
	failsSaying(t, tryToGovern(t, f, stray, "revoke", "--credential", paymentsCredential(t, f)), "has not reached the fleet")
	stray.Kill()

	honest := start(t, f, Spec{Name: "honest", Namespace: "support"})
	startPublisher(t, f, "payments", "leaked", honest)
	awaitFound(t, honest, "", leakedUp)
	govern(t, f, honest, "revoke", "--resubmit")
	awaitFound(t, honest, "")
}

func TestRevokeThroughALoneNodeFailsOnlyIfTheFolderShowsALargerFleet(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	lone := start(t, f, Spec{Name: "lone", Namespace: "support"})
	govern(t, f, lone, "revoke", "--credential", issueAnother(t, f, "payments"), "--alone")

	voter := startVoter(t, f, "voter")
	govern(t, f, voter, "ledger", "init")
	failsSaying(t, tryToGovern(t, f, lone, "revoke", "--credential", issueAnother(t, f, "payments")), "has not reached the fleet")
	govern(t, f, voter, "revoke", "--credential", issueAnother(t, f, "payments"))
}

func TestRevokeFailsThroughAFreshNodeThatWasToldOfNoOther(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	honest := start(t, f, Spec{Name: "honest", Namespace: "support"})
	startPublisher(t, f, "payments", "leaked", honest)
	awaitFound(t, honest, "", leakedUp)
	fresh := start(t, f, Spec{Name: "fresh", Namespace: "support"})
	file := filepath.Join(t.TempDir(), "revocation.json")
	govern(t, f, fresh, "revoke", "--namespace", "payments", "--out", file)
	for _, target := range [][]string{{"--credential", paymentsCredential(t, f)}, {"--namespace", "payments"}, {"--apply", file}} {
		failsSaying(t, tryToGovern(t, f, fresh, append([]string{"revoke"}, target...)...), "has not reached the fleet")
	}
	spare := issueAnother(t, f, "billing")
	failsSaying(t, tryToGovern(t, f, fresh, "revoke", "--resubmit"), "has not reached the fleet")

	govern(t, f, honest, "revoke", "--resubmit")
	awaitFound(t, honest, "")
	// Its only peer is gone now, yet it has been with the fleet.
	check(t, honest.Stop())
	check(t, honest.Start(t.Context()))
	govern(t, f, honest, "revoke", "--credential", spare)
}

func TestAFleetOfOneRevokesTheCredentialThatItHasReplaced(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	old := paymentsCredential(t, f)
	n := start(t, f, Spec{Name: "only", Namespace: "payments", Flags: []string{"--credential", issueAnother(t, f, "payments")}})
	failsSaying(t, tryToGovern(t, f, n, "revoke", "--resubmit"), "has not reached the fleet")
	publish(t, n, card("Scorer", "1.0.0"))
	govern(t, f, n, "revoke", "--credential", old)
	govern(t, f, n, "revoke", "--resubmit")
}

func TestARevocationOutlastsTheLossOfEveryDataFolder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ revoke, later []string }{
		"a key, by another revocation":      {[]string{"--credential"}, []string{"revoke", "--namespace", "other", "--force"}},
		"a namespace, by founding a ledger": {[]string{"--namespace", "payments"}, []string{"ledger", "init"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, "acme")
			first := startWithLostPeer(t, f)
			if credential := paymentsCredential(t, f); len(c.revoke) == 1 {
				c.revoke = append(c.revoke, credential)
			}
			govern(t, f, first, append([]string{"revoke"}, c.revoke...)...)
			first.Kill()

			fresh := startVoter(t, f, "fresh")
			startPublisher(t, f, "payments", "leaked", fresh)
			awaitFound(t, fresh, "", leakedUp)
			govern(t, f, fresh, "revoke", "--namespace", "support", "--dry-run")
			awaitFound(t, fresh, "", leakedUp)
			govern(t, f, fresh, c.later...)
			awaitFound(t, fresh, "")
		})
	}
}

func TestTheListShowsWhatIsRevokedWhereverItWasSigned(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	n := startWithLostPeer(t, f)
	issueAnother(t, f, "payments")
	offline, elsewhere := issueAnother(t, f, "offline"), issueAnother(t, f, "elsewhere")
	govern(t, copyOfFolder(t, f), n, "revoke", "--credential", elsewhere)
	govern(t, f, n, "revoke", "--namespace", "payments")
	govern(t, f, n, "revoke", "--credential", offline, "--out", filepath.Join(t.TempDir(), "revocation.json"))
	issueAnother(t, f, "payments")

	var list struct {
		Issued []struct{ Namespace, Revoked string }
	}
	check(t, json.Unmarshal(listIssued(t, f, "--json"), &list))
	var got []string
	for _, issued := range list.Issued {
		if issued.Revoked != "" {
			issued.Namespace += "(revoked)"
		}
		got = append(got, issued.Namespace)
	}
	if got, want := strings.Join(got, " "), "support payments(revoked) offline(revoked) elsewhere(revoked) payments"; got != want {
		t.Errorf("listed %q, want %q", got, want)
	}
	if table := string(listIssued(t, f)); strings.Count(table, " revoked ") != 3 || !strings.Contains(table, "namespace payments") {
		t.Errorf("the table is:\n%s", table)
	}
}

func TestADamagedFileInTheFolderDelaysNoRevocation(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	honest := start(t, f, Spec{Name: "honest", Namespace: "support"})
	startPublisher(t, f, "payments", "leaked", honest)
	awaitFound(t, honest, "", leakedUp)
	check(t, os.MkdirAll(filepath.Join(f.Folder(), "revoked"), 0o700))
	check(t, os.WriteFile(filepath.Join(f.Folder(), "revoked", "cut.json"), []byte(`{"revo`), 0o600))

	failsSaying(t, tryToGovern(t, f, honest, "revoke", "--namespace", "payments"), "cut.json")
	awaitFound(t, honest, "")
}

func TestClocksThatDisagreeOnANamespacesRevocationAreReported(t *testing.T) {
	t.Parallel()
	f, ahead := newFleet(t, "acme"), time.Now().Add(time.Hour)
	n := startWithLostPeer(t, f)
	authority, err := ca.OpenAuthority(t.Context(), f.Folder(), nil)
	check(t, err)
	issued, err := authority.IssueFile(filepath.Join(t.TempDir(), "early.pem"), ca.Request{Namespace: "payments"}, ahead)
	check(t, err)
	failsSaying(t, tryToGovern(t, f, n, "revoke", "--namespace", "payments"), issued.ID)

	claim, err := record.SignAsRoot(authority, record.RevokeNamespace("payments", ahead))
	check(t, err)
	c, err := n.Client()
	check(t, err)
	defer c.Close()
	_, err = c.Revoke(t.Context(), claim.Signed)
	check(t, err)
	govern(t, f, n, "revoke", "--resubmit")
	_, err = f.Credential(t.Context(), "payments")
	failsSaying(t, err, "check the clock")
}
