package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// reissue gives a running node a credential from the folder's current root.
func reissue(t *testing.T, f *Fleet, n *Node, namespace string, flags ...string) {
	t.Helper()
	check(t, os.Rename(issueAnother(t, f, namespace, flags...), filepath.Join(f.dir, namespace+".pem")))
	eventually(t, func() error {
		out, err := n.Run(t.Context(), "status", "--json")
		listed, _ := f.offline(t, "issue", "--list")
		var status struct{ CredentialID string }
		if _ = json.Unmarshal(out, &status); status.CredentialID == "" || !strings.Contains(lastLineWith(listed, namespace), status.CredentialID) {
			return fmt.Errorf("%s has not taken its new credential: %w", n.Name, err)
		}
		return nil
	})
}

func lastLineWith(text, prefix string) (last string) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, prefix+" ") {
			last = line
		}
	}
	return last
}

// governSoon tries again while the nodes catch up with what the test has just done.
func governSoon(t *testing.T, f *Fleet, through *Node, args ...string) {
	t.Helper()
	eventually(t, func() error { return tryToGovern(t, f, through, args...) })
}

func rootStates(t *testing.T, f *Fleet) (id, states string) {
	t.Helper()
	out, err := f.offline(t, "root", "show", "--json")
	check(t, err)
	var shown struct {
		ID    string
		Roots []struct{ State string }
	}
	check(t, json.Unmarshal([]byte(out), &shown))
	return shown.ID, fmt.Sprint(shown.Roots)
}

// startLoneVoter founds a ledger on a node of the namespace "voters".
func startLoneVoter(t *testing.T, f *Fleet) *Node {
	t.Helper()
	check(t, os.Rename(issueAnother(t, f, "voters", "--voter"), filepath.Join(f.dir, "voters.pem")))
	voter := start(t, f, Spec{Name: "voter", Namespace: "voters", Flags: []string{"--voter"}})
	governSoon(t, f, voter, "ledger", "init")
	return voter
}

func startScorer(t *testing.T, f *Fleet, namespace string, join *Node, flags ...string) *Node {
	t.Helper()
	return start(t, f, Spec{Name: namespace, Namespace: namespace, Join: []*Node{join}, Flags: append(flags, "--card", cardFile(t, card("Scorer", "1.0.0")))})
}

func awaitScorers(t *testing.T, n *Node, namespaces ...string) {
	t.Helper()
	var want []string
	for _, namespace := range namespaces {
		want = append(want, namespace+"/scorer 1.0.0 up")
	}
	awaitFound(t, n, "tag=fraud", want...)
}

func TestFleetKeepsItsRulesHistoryAndIssuersThroughANewRoot(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voter := startLoneVoter(t, f)
	payments := startScorer(t, f, "payments", voter)
	cluster, key, secret := newIssuer(t, f, nil), keyOfKind(t, "p256"), t.TempDir()
	away := startScorer(t, f, "away", voter, cluster.mount(t, secret, key, cluster.certify(t, "away", key))...)
	awaitScorers(t, voter, "away", "payments")
	key = keyOfKind(t, "p256")
	revokedFlags := cluster.mount(t, t.TempDir(), key, cluster.certify(t, "leaked", key))
	govern(t, f, voter, "revoke", "--credential", revokedFlags[1])
	govern(t, f, voter, "policy", "apply", policyFile(t, "block: [{agent: squatter/scorer}]"))
	export := cardFile(t, []byte(printed(t, voter, "audit", "--json")))
	id, _ := rootStates(t, f)
	thief := copyOfFolder(t, f)
	away.Kill()

	failsSaying(t, tryToGovern(t, f, payments, "root", "retire"), "only its first root")
	govern(t, f, payments, "root", "rotate")
	failsSaying(t, tryToGovern(t, f, payments, "root", "retire"), "depend on an earlier root: payments (default), voter (default)")
	reissue(t, f, voter, "voters", "--voter")
	reissue(t, f, payments, "payments")
	governSoon(t, f, payments, "root", "retire")
	if same, states := rootStates(t, f); same != id || states != "[{retired} {current}]" {
		t.Errorf("the fleet %s is now %s, with roots %s", id, same, states)
	}

	check(t, away.Start(t.Context(), "--join", voter.Peer))
	newcomer := startScorer(t, f, "squatter", away)
	awaitScorers(t, newcomer, "away", "payments")
	awaitComplaint(t, startScorer(t, f, "leaked", newcomer, revokedFlags...), "was revoked")

	awaitComplaint(t, startScorer(t, thief, "thief", away), "under a root that has been retired")
	failsSaying(t, tryToGovern(t, thief, away, "revoke", "--namespace", "payments"), "root that has been retired")
	failsSaying(t, tryToGovern(t, thief, away, "policy", "apply", policyFile(t, "block: []")), "root that has been retired")
	failsSaying(t, tryToGovern(t, thief, away, "root", "rotate"), "does not hold")

	govern(t, f, newcomer, "policy", "apply", policyFile(t, "block: []"))
	govern(t, f, newcomer, "revoke", "--namespace", "payments")
	awaitScorers(t, away, "away", "squatter")
	governSoon(t, f, newcomer, "audit", "verify")
	govern(t, f, newcomer, "audit", "verify", export)
	govern(t, f, newcomer, "audit", "verify", cardFile(t, []byte(printed(t, newcomer, "audit", "--json"))))
	if audit := printed(t, newcomer, "audit"); !strings.Contains(audit, "to root 2") || !strings.Contains(audit, "but for 1 intermediate") {
		t.Errorf("the history lacks the change of root:\n%s", audit)
	}

	// A second round keeps what the first did.
	govern(t, f, voter, "root", "rotate")
	awaitComplaint(t, startScorer(t, thief, "thief-again", voter), "under a root that has been retired")
	reissue(t, f, voter, "voters", "--voter")
	governSoon(t, f, voter, "root", "retire", "--force")
	awaitComplaint(t, newcomer, "under a root that has been retired")
	awaitScorers(t, voter, "away")
}

func TestEnrolledNodesNeedNothingForANewRoot(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voter := startLoneVoter(t, f)
	seed := startIssuer(t, f, "seed", []*Node{voter})
	enrol := func(namespace string) *Node {
		return start(t, f, Spec{Name: namespace, Enroll: invite(t, f, namespace), Join: []*Node{seed}, Flags: []string{"--card", cardFile(t, card("Scorer", "1.0.0"))}})
	}
	before, unused := enrol("team-a"), invite(t, f, "team-c")
	governSoon(t, f, before, "root", "rotate")
	reissue(t, f, voter, "voters", "--voter")
	governSoon(t, f, before, "root", "retire")
	awaitScorers(t, enrol("team-b"), "team-a", "team-b")
	enrolmentFails(t, f, unused, seed, 1, "root that has been retired")

	govern(t, f, voter, "policy", "apply", policyFile(t, "block: [{namespace: team-a}]"))
	awaitScorers(t, seed, "team-b")
	enrolmentFails(t, f, invite(t, f, "team-a"), seed, 1, "policy blocks namespace team-a")
}

func TestAuditShowsAnEnrolmentSoThatItCanBeRevoked(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voter := startLoneVoter(t, f)
	seed := startIssuer(t, f, "seed", []*Node{voter})
	laptop := start(t, f, Spec{Name: "laptop", Enroll: invite(t, f, "team-a/laptop"), Join: []*Node{seed}})
	key := statusNow(t, laptop).GetCredentialId()
	check(t, laptop.Stop())
	// Its next key takes the place of all that the first signed.
	check(t, laptop.Start(t.Context(), "--credential", issueAnother(t, f, "team-a"), "--enroll", ""))
	eventually(t, func() error {
		audit := printed(t, voter, "audit")
		preview := govern(t, f, voter, "revoke", "--credential", key, "--dry-run", "--json", "--force")
		if !strings.Contains(audit, "enrolled  team-a/laptop") || !strings.Contains(audit, "key "+key) || strings.Contains(preview, "team-a/") {
			return fmt.Errorf("the key is in use by %s, and the history is:\n%s", preview, audit)
		}
		return nil
	})
	failsSaying(t, tryToGovern(t, f, voter, "revoke", "--credential", strings.Repeat("ab", 32)), "nothing was revoked")
	govern(t, f, voter, "revoke", "--credential", key)
	govern(t, f, voter, "audit", "verify", cardFile(t, []byte(printed(t, voter, "audit", "--json"))))
}

func TestSpareTakesTheFleetBackFromAThiefOfTheRoot(t *testing.T) {
	t.Parallel()
	binary, err := build()
	check(t, err)
	f, spare := OpenFleet(binary, t.TempDir()), filepath.Join(t.TempDir(), "spare.key")
	t.Cleanup(f.Close)
	_, err = f.offline(t, "init", "acme", "--spare", filepath.Join(f.Folder(), "spare.key"))
	failsSaying(t, err, "would be stolen with it")
	_, err = f.offline(t, "init", "acme", "--spare", spare)
	check(t, err)
	voter := startLoneVoter(t, f)
	cluster, key := newIssuer(t, f, nil), keyOfKind(t, "p256")
	payments := startScorer(t, f, "payments", voter, cluster.mount(t, t.TempDir(), key, cluster.certify(t, "payments", key))...)
	awaitScorers(t, voter, "payments")

	thief := copyOfFolder(t, f)
	failsSaying(t, tryToGovern(t, thief, voter, "root", "rotate"), "only the spare key")
	startScorer(t, thief, "thief", voter)
	govern(t, thief, voter, "policy", "apply", policyFile(t, "block: [{agent: payments/scorer}]"))
	govern(t, thief, voter, "revoke", "--credential", cluster.id)
	awaitComplaint(t, payments, "revoked")
	awaitScorers(t, voter, "thief")

	govern(t, f, voter, "root", "rotate", "--key", spare, "--spare", spare+".next")
	reissue(t, f, voter, "voters", "--voter")
	govern(t, f, voter, "revoke", "--resubmit")
	governSoon(t, f, voter, "root", "retire", "--stolen", "--force")
	// A node that takes itself for revoked dials nobody, so it is told directly. Its intermediate goes with the root.
	_ = tryToGovern(t, f, payments, "revoke", "--resubmit")
	awaitComplaint(t, payments, "root that has been retired")
	awaitScorers(t, voter)
	billing := startScorer(t, f, "billing", voter)
	awaitScorers(t, voter, "billing")
	govern(t, f, voter, "policy", "apply", policyFile(t, "block: [{agent: billing/scorer}]"))
	awaitScorers(t, billing)
	governSoon(t, f, voter, "audit", "verify")
}

func TestRotationThatFailedHalfwayIsFinishedByRunningItAgain(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	first := start(t, f, Spec{Name: "first", Namespace: "payments"})
	govern(t, f, first, "root", "rotate")
	// As after a crash just when the new root's folder was in place, and so with a node that has not heard.
	records, err := filepath.Glob(filepath.Join(f.Folder(), "roots", "*.json"))
	check(t, err)
	check(t, os.Remove(records[0]))
	check(t, os.Rename(filepath.Join(f.Folder(), "roots", "1", "root.key"), filepath.Join(f.Folder(), "root.key")))
	for _, name := range []string{"after-a-crash", "after-a-failed-submission"} {
		n := start(t, f, Spec{Name: name, Namespace: "payments"})
		govern(t, f, n, "root", "rotate")
		if _, states := rootStates(t, f); states != "[{replaced} {current}]" {
			t.Fatalf("%s the roots are %s", name, states)
		}
		govern(t, copyOfFolder(t, f), n, "root", "rotate")
		failsSaying(t, tryToGovern(t, f, n, "root", "retire", "--force"), "does not hold")
	}
	if _, err := os.Stat(filepath.Join(f.Folder(), "root.key")); err == nil {
		t.Error("the first root's key is still where an older release would use it")
	}
}

func TestRootRotatesFromAPasswordIntoAKMSAndOn(t *testing.T) {
	binary, err := build()
	check(t, err)
	plugins, keys := t.TempDir(), t.TempDir()
	_, err = output(exec.CommandContext(t.Context(), "go", "build", "-o", plugins, "./testdata/sigstore-kms-file"))
	check(t, err)
	t.Setenv("PATH", plugins+string(os.PathListSeparator)+os.Getenv("PATH"))
	inKMS := func(name string) string {
		check(t, os.WriteFile(filepath.Join(keys, name), privatePEM(t, keyOfKind(t, "p256")), 0o600))
		return "file://" + filepath.Join(keys, name)
	}
	f := OpenFleet(binary, t.TempDir())
	t.Cleanup(f.Close)
	withPassword := []string{"env", "A2A_NODE_KEY_PASSWORD=correct horse"}
	for _, args := range [][]string{{"init", "acme", "--encrypt"}, {"issue", "support", "--out", filepath.Join(f.dir, "support.pem")}} {
		_, err = output(binary.command(t.Context(), withPassword, append(args, "--fleet", f.Folder())...))
		check(t, err)
	}
	hub := start(t, f, Spec{Name: "hub", Namespace: "support", Prefix: withPassword})

	govern(t, f, hub, "root", "rotate")
	if key, err := os.ReadFile(filepath.Join(f.Folder(), "roots", "2", "root.key")); err != nil || !strings.Contains(string(key), "ENCRYPTED") {
		t.Fatalf("the second root's key has no password: %v", err)
	}
	third, fourth := inKMS("third"), inKMS("fourth")
	govern(t, f, hub, "root", "rotate", "--key", third, "--spare", fourth)
	failsSaying(t, tryToGovern(t, f, hub, "root", "rotate"), "the root is in a KMS")
	failsSaying(t, tryToGovern(t, f, hub, "root", "rotate", "--key", third), "is or was a root")
	govern(t, f, hub, "root", "rotate", "--key", fourth)
	reissue(t, f, hub, "support")
	governSoon(t, f, hub, "root", "retire")

	// An issuer such as cert-manager hands on the chain that it was given.
	cluster, key, secret := newIssuer(t, f, nil), keyOfKind(t, "p256"), t.TempDir()
	chain, err := os.ReadFile(filepath.Join(cluster.dir, "tls.crt"))
	check(t, err)
	credential := filepath.Join(secret, "payments.pem")
	check(t, os.WriteFile(credential, slices.Concat(privatePEM(t, key), pemOf("CERTIFICATE", cluster.certify(t, "payments", key)), chain), 0o600))
	startScorer(t, f, "payments", hub, "--credential", credential)
	awaitScorers(t, hub, "payments")
	govern(t, f, hub, "revoke", "--credential", filepath.Join(cluster.dir, "tls.crt"))
	awaitScorers(t, hub)
}
