package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

type ledgerView struct {
	Voters []struct {
		Name   string
		Leader bool
	}
}

func viewLedger(t *testing.T, n *Node) (view ledgerView, err error) {
	body, err := n.Get(t.Context(), "/v1/ledger")
	if err == nil {
		err = json.Unmarshal(body, &view)
	}
	return view, err
}

func leaderAmong(t *testing.T, voters []*Node) (leader *Node) {
	t.Helper()
	eventually(t, func() error {
		view, err := viewLedger(t, voters[0])
		for _, voter := range view.Voters {
			if i := slices.IndexFunc(voters, func(n *Node) bool { return n.Name == voter.Name }); voter.Leader && i >= 0 {
				leader = voters[i]
				return nil
			}
		}
		return errors.Join(fmt.Errorf("no leader in %+v", view), err)
	})
	return leader
}

func awaitInHistory(t *testing.T, n *Node, agent string) {
	t.Helper()
	eventually(t, func() error {
		lines, err := n.Get(t.Context(), "/v1/history?agent="+agent)
		if err == nil && len(lines) == 0 {
			err = fmt.Errorf("the history has nothing on %s", agent)
		}
		return err
	})
}

func TestAPolicyHidesAgentsEverywhereAndTellsTheirPublishersWhy(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voters := foundLedger(t, f)
	owner := startPublisher(t, f, "payments", "owner", voters[0])
	squatter := startPublisher(t, f, "support", "squatter", voters[1])
	const ownerUp, squatterUp = "payments/owner 1.0.0 up", "support/squatter 1.0.0 up"
	awaitFound(t, owner, "", ownerUp, squatterUp)

	govern(t, f, owner, "policy", "apply", policyFile(t, "reserve: [{tag: Fraud, namespaces: [payments]}]"))
	for _, n := range []*Node{owner, squatter, voters[2]} {
		awaitFound(t, n, "", ownerUp)
	}
	awaitComplaint(t, squatter, `reserve tag "fraud" for payments`)

	govern(t, f, squatter, "policy", "apply", policyFile(t, "block: [agent: payments/owner]"))
	awaitFound(t, voters[2], "", squatterUp)
	awaitComplaint(t, owner, "block payments/owner")

	outsider, err := ca.NewAuthority("acme", time.Now())
	check(t, err)
	forged, err := record.SignAsRoot(outsider, &peerv1.Record{Sequence: 3, Kind: &peerv1.Record_Rules{Rules: &peerv1.Rules{}}})
	check(t, err)
	c, err := voters[0].Client()
	check(t, err)
	defer c.Close()
	_, err = c.ApplyPolicy(t.Context(), forged.Signed)
	failsSaying(t, err, "not signed by the root")
	awaitFound(t, voters[0], "", squatterUp)
}

func TestPolicyAndHistoryOutliveTheLeaderButNotTheQuorum(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voters := foundLedger(t, f)
	member := startPublisher(t, f, "payments", "member", voters...)
	awaitInHistory(t, member, "payments/member")
	apply := func(text string) error {
		_, err := member.Run(t.Context(), "policy", "apply", policyFile(t, text), "--fleet", f.Folder())
		return err
	}

	first := leaderAmong(t, voters)
	first.Kill()
	killed := time.Now()
	publish(t, member, card("after-leader", "1.0.0"))
	eventually(t, func() error { return apply("block: [agent: payments/member]") })
	t.Logf("a policy was committed %s after the leader was killed", time.Since(killed))
	awaitInHistory(t, member, "payments/after-leader")
	t.Logf("the history went on after %s", time.Since(killed))
	awaitFound(t, member, "", "payments/after-leader 1.0.0 up")

	left := slices.DeleteFunc(slices.Clone(voters), func(n *Node) bool { return n == first })
	leaderAmong(t, left).Kill()
	failsSaying(t, apply("block: []"), "quorum")
	publish(t, member, card("no-quorum", "1.0.0"))
	late := start(t, f, Spec{Name: "late", Namespace: "support", Join: []*Node{member}})
	awaitFound(t, late, "", "payments/after-leader 1.0.0 up", "payments/no-quorum 1.0.0 up")

	check(t, first.Start(t.Context(), "--join", member.Peer))
	awaitInHistory(t, late, "payments/no-quorum")
	if shown, err := late.Run(t.Context(), "policy", "show"); !strings.Contains(string(shown), "payments/member") {
		t.Errorf("the policy is %q (%v), want the last that was committed", shown, err)
	}
}

func TestOfAppliesThatRaceOneWinsAndTheRestAreToldWhy(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voters := foundLedger(t, f)
	errs := make([]error, len(voters))
	var racers sync.WaitGroup
	for i, voter := range voters {
		file := policyFile(t, "block: [agent: payments/"+voter.Name+"]")
		racers.Go(func() {
			_, errs[i] = voter.Run(t.Context(), "policy", "apply", file, "--if-version", "0", "--fleet", f.Folder())
		})
	}
	racers.Wait()

	lost := slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(lost) != len(voters)-1 {
		t.Fatalf("%d of %d applies lost: %v", len(lost), len(voters), lost)
	}
	for _, err := range lost {
		failsSaying(t, err, "version 1")
	}
}

func TestRecoveryGoesOnFromTheLastVoter(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voters := foundLedger(t, f)
	last := voters[2]
	govern(t, f, last, "policy", "apply", policyFile(t, "block: [agent: payments/one]"))
	voters[0].Kill()
	voters[1].Kill()

	eventually(t, func() error {
		_, err := last.Run(t.Context(), "ledger", "recover", "--force", "--fleet", f.Folder())
		return err
	})
	govern(t, f, last, "policy", "apply", policyFile(t, "block: []"), "--if-version", "1")
}
