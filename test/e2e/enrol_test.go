package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/testkit/clustertest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// startIssuer starts a node that has nothing but a new intermediate, for the namespaces seeds and team-*.
func startIssuer(t *testing.T, f *Fleet, name string, join []*Node, flags ...string) *Node {
	t.Helper()
	dir, err := f.Intermediate(t.Context(), name, "team-*", "seeds")
	check(t, err)
	return start(t, f, Spec{Name: name, Issuer: dir, Join: join, Flags: flags})
}

func invite(t *testing.T, f *Fleet, subject string, flags ...string) string {
	t.Helper()
	text, err := f.Invite(t.Context(), subject, flags...)
	check(t, err)
	return text
}

func statusNow(t *testing.T, n *Node) *a2anodev1.Status {
	t.Helper()
	status, err := n.Status(t.Context())
	check(t, err)
	return status
}

// enrolCommand runs a node that reads what it enrols with from stdin.
func enrolCommand(t *testing.T, f *Fleet, evidence, join string, flags ...string) *exec.Cmd {
	t.Helper()
	args := []string{"run", "--enroll", "-", "--join", join, "--data-dir", t.TempDir(), "--listen", freePort, "--api", freePort}
	cmd := f.binary.command(t.Context(), nil, append(args, flags...)...)
	cmd.Stdin = strings.NewReader(evidence)
	return cmd
}

func enrolmentFails(t *testing.T, f *Fleet, evidence string, through *Node, code int, words string) {
	t.Helper()
	cmd := enrolCommand(t, f, evidence, through.Peer)
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	_, err := output(cmd)
	failsSaying(t, err, words)
	if got := cmd.ProcessState.ExitCode(); got != code {
		t.Errorf("exit status %d, want %d: %v", got, code, err)
	}
	if len(evidence) > 40 && strings.Contains(err.Error(), evidence[len(evidence)-40:]) {
		t.Errorf("the error shows the secret: %v", err)
	}
}

// awaitRenewalPast waits until a node's credential lasts beyond a time.
func awaitRenewalPast(t *testing.T, n *Node, end time.Time) {
	t.Helper()
	eventually(t, func() error {
		status, err := n.Status(t.Context())
		if expires := status.GetCredentialExpires().AsTime(); err == nil && !expires.After(end) {
			err = fmt.Errorf("the credential of %s ends at %s", n.Name, expires)
		}
		return err
	})
}

func awaitMetricLine(t *testing.T, n *Node, line string) {
	t.Helper()
	eventually(t, func() error {
		text, err := n.Get(t.Context(), "/metrics")
		if err == nil && !strings.Contains(string(text), "\n"+line+"\n") {
			err = fmt.Errorf("%s does not export %s", n.Name, line)
		}
		return err
	})
}

func TestMachineJoinsWithOneInvitationAndNeedsItNoMore(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	seed := startIssuer(t, f, "seed", nil)
	file := filepath.Join(t.TempDir(), "invitation")
	check(t, os.WriteFile(file, []byte(invite(t, f, "team-a/laptop")+"\n"), 0o600))
	first := start(t, f, Spec{Name: "first", Enroll: file, Join: []*Node{seed}, Flags: []string{"--card", cardFile(t, card("Scorer", "1.0.0"))}})
	awaitFound(t, seed, "tag=fraud", "team-a/scorer 1.0.0 up")
	awaitMetricLine(t, seed, `a2a_node_enrolments_total{ground="invitation"} 1`)
	if got := statusNow(t, seed); got.GetNamespace() != "seeds" || len(got.GetProblems()) > 0 {
		t.Errorf("the issuer is in namespace %s, with the problems %q", got.GetNamespace(), got.GetProblems())
	}

	// Any node of the fleet will do for --join.
	second := start(t, f, Spec{Name: "second", Enroll: invite(t, f, "team-b"), Join: []*Node{first}})
	awaitFound(t, second, "tag=fraud", "team-a/scorer 1.0.0 up")

	key := statusNow(t, first).GetCredentialId()
	check(t, first.Stop())
	check(t, os.Remove(file))
	check(t, first.Start(t.Context()))
	if got := statusNow(t, first).GetCredentialId(); got != key {
		t.Errorf("after a restart the key is %s, want %s", got, key)
	}
	check(t, first.Stop())
	failsSaying(t, first.Start(t.Context(), "--enroll", invite(t, f, "team-b")), "--enroll is for another")
}

func TestBadInvitationGetsAClearRefusal(t *testing.T) {
	t.Parallel()
	f, other := newFleet(t, "acme"), newFleet(t, "acme")
	_, err := other.Intermediate(t.Context(), "seed", "team-a")
	check(t, err)
	seed := startIssuer(t, f, "seed", nil)
	brief := invite(t, f, "team-a", "--expires", "1ms")
	once, beforeRevocation := invite(t, f, "team-a"), invite(t, f, "team-gone")
	member := start(t, f, Spec{Name: "member", Enroll: once, Join: []*Node{seed}})
	govern(t, f, seed, "revoke", "--namespace", "team-gone", "--force")

	mistyped := []byte(once)
	mistyped[100] ^= 'A' ^ 'B'
	enrolmentFails(t, f, once, seed, 1, "has been used already")
	enrolmentFails(t, f, invite(t, other, "team-a"), seed, 1, "to another fleet")
	enrolmentFails(t, f, beforeRevocation, member, 1, "was revoked")
	enrolmentFails(t, f, string(mistyped), seed, 2, "mistyped or cut off")
	enrolmentFails(t, f, once[:len(once)-8], seed, 2, "mistyped or cut off")
	enrolmentFails(t, f, once[3:], seed, 2, "neither an invitation")
	enrolmentFails(t, f, "", seed, 2, "neither an invitation")

	// The count outlasts the issuer's data folder, since a member remembers.
	seed.Kill()
	check(t, os.RemoveAll(seed.DataDir))
	check(t, seed.Start(t.Context(), "--listen", seed.Peer))
	enrolmentFails(t, f, once, seed, 1, "has been used already")
	awaitMetricLine(t, seed, `a2a_node_enrolment_refusals_total{reason="used"} 1`)
	enrolmentFails(t, f, brief, seed, 1, "the invitation expired at")
}

func TestNodeThatWaitsToEnrolIsHealthyAndStopsOnSIGTERM(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	_, err := f.Intermediate(t.Context(), "absent", "team-a")
	check(t, err)
	member := start(t, f, Spec{Name: "member", Namespace: "payments"})
	waiting := &Node{binary: f.binary}
	cmd := enrolCommand(t, f, invite(t, f, "team-a"), member.Peer, "--log-format", "json")
	cmd.Stderr = &waiting.log
	check(t, cmd.Start())
	eventually(t, func() error {
		if !strings.Contains(waiting.Log(), "run a node with --issuer") {
			return errors.New("it has not said why it waits: " + waiting.Log())
		}
		return nil
	})
	var line logLine
	check(t, json.NewDecoder(strings.NewReader(waiting.Log())).Decode(&line))
	waiting.API = line.API

	_, err = waiting.Get(t.Context(), "/healthz")
	check(t, err)
	_, err = waiting.Get(t.Context(), "/readyz")
	failsSaying(t, err, "waiting to enrol")
	_, err = f.binary.Run(t.Context(), "status", "--api", waiting.API)
	failsSaying(t, err, "waiting to enrol")
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	check(t, cmd.Wait())
}

func TestEdgeSiteEnrolsAndRenewsThroughItsSeed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	// What the issuer advertises leads nowhere, so only a node that joins it can reach it.
	nowhere, err := net.Listen("tcp", freePort)
	check(t, err)
	defer nowhere.Close()
	go func() {
		for c, err := nowhere.Accept(); err == nil; c, err = nowhere.Accept() {
			c.Close()
		}
	}()
	issuer := startIssuer(t, f, "issuer", nil, "--issuer-life", "6s", "--advertise", nowhere.Addr().String())
	seed := start(t, f, Spec{Name: "seed", Namespace: "payments", Join: []*Node{issuer}})
	edge := start(t, f, Spec{Name: "edge", Enroll: invite(t, f, "team-a"), Join: []*Node{seed}})
	first := statusNow(t, edge)
	awaitRenewalPast(t, edge, first.GetCredentialExpires().AsTime())
	if got := statusNow(t, edge).GetCredentialId(); got != first.GetCredentialId() {
		t.Errorf("the renewal changed the key from %s to %s", first.GetCredentialId(), got)
	}
}

func TestExpiredNodeAnswersFromItsCacheAndRenewsAtAnotherIssuer(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	lost := startIssuer(t, f, "lost", nil, "--issuer-life", "4s")
	site := start(t, f, Spec{Name: "site", Enroll: invite(t, f, "team-a"), Join: []*Node{lost}})
	publish(t, lost, card("Scorer", "1.0.0"))
	awaitFound(t, site, "tag=fraud", "seeds/scorer 1.0.0 up")
	lost.Kill()
	awaitComplaint(t, site, "is overdue")
	awaitMetricLine(t, site, "a2a_node_renewal_overdue 1")
	awaitComplaint(t, site, "expired at")
	key := statusNow(t, site).GetCredentialId()
	site.Kill()
	check(t, site.Start(t.Context()))
	awaitFound(t, site, "tag=fraud", "seeds/scorer 1.0.0 stale")

	other := startIssuer(t, f, "other", nil, "--listen", lost.Peer)
	publish(t, other, card("Checker", "1.0.0"))
	awaitFound(t, site, "status=up", "seeds/checker 1.0.0 up")
	awaitMetricLine(t, site, "a2a_node_renewal_overdue 0")
	if got := statusNow(t, site).GetCredentialId(); got != key {
		t.Errorf("the renewal changed the key from %s to %s", key, got)
	}
}

func TestRevokedNodeComesBackOnlyWithANewInvitationAndKey(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	seed := startIssuer(t, f, "seed", nil)
	file := filepath.Join(t.TempDir(), "invitation")
	check(t, os.WriteFile(file, []byte(invite(t, f, "team-a", "--uses", "5")), 0o600))
	n := start(t, f, Spec{Name: "member", Enroll: file, Join: []*Node{seed}, Flags: []string{"--card", cardFile(t, card("Scorer", "1.0.0"))}})
	awaitFound(t, seed, "tag=fraud", "team-a/scorer 1.0.0 up")
	key := statusNow(t, n).GetCredentialId()
	govern(t, f, seed, "revoke", "--credential", key, "--force")
	awaitFound(t, seed, "tag=fraud")
	awaitComplaint(t, n, "give --enroll a new invitation")

	check(t, os.WriteFile(file, []byte(invite(t, f, "team-a")), 0o600))
	awaitFound(t, seed, "tag=fraud", "team-a/scorer 1.0.0 up")
	if statusNow(t, n).GetCredentialId() == key {
		t.Error("it is back with the revoked key")
	}
}

func TestIssuerTakesANewIntermediateWithNoRestart(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	old, err := f.Intermediate(t.Context(), "old", "seeds")
	check(t, err)
	seed := start(t, f, Spec{Name: "seed", Issuer: old})
	_, err = f.Invite(t.Context(), "team-a")
	failsSaying(t, err, "old admits only seeds")

	wider, err := f.Intermediate(t.Context(), "wider", "seeds", "team-a")
	check(t, err)
	check(t, errors.Join(os.RemoveAll(old), os.Rename(wider, old)))
	start(t, f, Spec{Name: "member", Enroll: invite(t, f, "team-a"), Join: []*Node{seed}})
	awaitLinkCount(t, seed, 1)
}

// keepsTrying checks that a node logs a refusal, and does not exit for it.
func keepsTrying(t *testing.T, f *Fleet, evidence string, through *Node, words string) {
	t.Helper()
	cmd := enrolCommand(t, f, evidence, through.Peer)
	log, err := cmd.StderrPipe()
	check(t, errors.Join(err, cmd.Start()))
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "will keep trying") && strings.Contains(lines.Text(), words) {
			return
		}
	}
	t.Errorf("it never logged that it keeps trying after %q", words)
}

func TestRevokingAnIntermediateCoversKeysThatHaveMovedToAnother(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	good := startIssuer(t, f, "good", nil, "--issuer-life", "6s")
	leakedDir, err := f.Intermediate(t.Context(), "leaked", "team-*", "seeds")
	check(t, err)
	leaked := start(t, f, Spec{Name: "leaked", Issuer: leakedDir, Join: []*Node{good}, Flags: []string{"--issuer-life", "6s"}})
	n := start(t, f, Spec{Name: "moved", Enroll: invite(t, f, "team-a", "--issuer", "leaked"), Join: []*Node{good}, Flags: []string{"--card", cardFile(t, card("Scorer", "1.0.0"))}})
	leaked.Kill()
	awaitRenewalPast(t, n, time.Now().Add(7*time.Second))
	awaitFound(t, good, "tag=fraud", "team-a/scorer 1.0.0 up")

	govern(t, f, good, "revoke", "--credential", filepath.Join(leakedDir, "tls.crt"))
	awaitFound(t, good, "tag=fraud")
}

func TestIssuerThatTheFleetShutsOutEnrolsNobody(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	dir, err := f.Intermediate(t.Context(), "eu", "team-a")
	check(t, err)
	member := start(t, f, Spec{Name: "member", Namespace: "payments"})
	seed := start(t, f, Spec{Name: "seed", Namespace: "seeds", Issuer: dir, Join: []*Node{member}})
	start(t, f, Spec{Name: "first", Enroll: invite(t, f, "team-a"), Join: []*Node{seed}})
	govern(t, f, member, "revoke", "--namespace", "seeds")
	awaitComplaint(t, seed, "revoked")
	keepsTrying(t, f, invite(t, f, "team-a"), seed, "the fleet refuses its own credential")
}

func TestPodEnrolsWithItsServiceAccountToken(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	var root struct{ ID string }
	shown, err := f.binary.Run(t.Context(), "root", "show", "--json", "--fleet", f.Folder())
	check(t, errors.Join(err, json.Unmarshal(shown, &root)))
	cluster := clustertest.New(t)
	token := func(account, audience string) string {
		claims := clustertest.Claims("shop", account, "", time.Now().Add(time.Second))
		claims.Audience = []string{audience}
		return cluster.Token(claims)
	}
	seed := startIssuer(t, f, "seed", nil, "--issuer-cluster", cluster.URL, "--issuer-allow", "shop/scorer=team-a")
	member := start(t, f, Spec{Name: "member", Namespace: "payments", Join: []*Node{seed}})

	good := token("scorer", "a2a-node:"+root.ID)
	pod := start(t, f, Spec{Name: "pod", Enroll: cardFile(t, []byte(good)), Join: []*Node{seed}})
	publish(t, pod, card("Scorer", "1.0.0"))
	awaitFound(t, member, "tag=fraud", "team-a/scorer 1.0.0 up")

	keepsTrying(t, f, good, seed, "the token has been used")
	keepsTrying(t, f, token("other", "a2a-node:"+root.ID), seed, "shop/other is not allowed")
	keepsTrying(t, f, token("scorer", "a2a-node:"+root.ID), member, "a token goes only to --join")
	enrolmentFails(t, f, token("scorer", "vault"), seed, 1, `the audience "vault"`)
	keepsTrying(t, f, token("scorer", "a2a-node:"+strings.Repeat("0", 64)), seed, "another fleet")
	if strings.Contains(f.Logs(), good[len(good)-40:]) {
		t.Error("a log has the token")
	}
}

func TestBlockedNodeCannotRenewAndReturnsUnaidedOnceTheBlockEnds(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voter := startLoneVoter(t, f)
	dir, err := f.Intermediate(t.Context(), "eu", "team-a")
	check(t, err)
	seed := start(t, f, Spec{Name: "seed", Namespace: "seeds", Issuer: dir, Join: []*Node{voter}, Flags: []string{"--issuer-life", "5s"}})
	n := start(t, f, Spec{Name: "member", Enroll: invite(t, f, "team-a"), Join: []*Node{seed}, Flags: []string{"--card", cardFile(t, card("Scorer", "1.0.0"))}})
	awaitFound(t, voter, "tag=fraud", "team-a/scorer 1.0.0 up")

	govern(t, f, voter, "policy", "apply", policyFile(t, "block: [{namespace: team-a}]"))
	awaitComplaint(t, n, "is refused")
	awaitComplaint(t, n, "expired at")
	govern(t, f, voter, "policy", "apply", policyFile(t, "block: []"))
	awaitFound(t, voter, "tag=fraud", "team-a/scorer 1.0.0 up")
}
