package ledger_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

func TestHistoryHoldsEachEventOnceAndNoRenewals(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		f.publish(f.member, "scorer", "fraud")
		f.publish(f.member, "scorer", "risk")
		f.awaitHistory(5*time.Second, f.member, "", "charter scorer@1 scorer@2")
		f.StepClocks(9 * time.Hour)
		time.Sleep(5 * time.Second)
		f.publish(f.member, "desk")
		time.Sleep(time.Second)
		f.must(f.member.Withdraw("payments/scorer", ""))
		time.Sleep(time.Second)
		f.must(f.apply(f.voters[2], "payments/desk"))
		f.must(f.member.Submit(f.T.Context(), f.sign(record.RevokeNamespace("gone", f.Now())).Signed))

		f.awaitHistory(5*time.Second, f.voters[1], "", "charter scorer@1 scorer@2 desk@1 -scorer policy revocation")
		f.awaitHistory(0, f.member, "payments/scorer", "scorer@1 scorer@2 -scorer")
		f.awaitCheckpoints(f.voters...)
		f.awaitProblem(f.member, "hides payments/desk from lookups, by the rule: block payments/desk")
	})
}

func TestOnlyOnePolicyFollowsEachAndOnlyIfTheRootSignedIt(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		first, second := f.rules(f.member, "a/a"), f.rules(f.member, "b/b")
		f.must(f.member.ApplyPolicy(f.T.Context(), first.Signed))
		f.refused(f.voters[1].ApplyPolicy(f.T.Context(), second.Signed), fault.ErrConflict, "version 1")
		f.must(f.voters[2].ApplyPolicy(f.T.Context(), first.Signed))
		f.refused(f.enact(f.voters[1], initialize, ""), fault.ErrConflict, "has a ledger already")

		var err error
		f.Authority, err = ca.NewAuthority("acme", f.Now())
		f.must(err)
		f.refused(f.apply(f.member, "c/c"), fault.ErrInvalid, "not signed by the root")
		f.awaitHistory(0, f.member, "", "charter policy")
	})
}

func TestLedgerIsNotFoundedWithoutVotersOrBeforeASync(t *testing.T) {
	unfounded(t, 1, func(f *fleet) {
		f.voters[1].Start()
		f.refused(f.enact(f.voters[1], initialize, ""), fault.ErrUnavailable, "cannot tell yet")

		alone := f.Add("alone", "eu", "payments")
		alone.Start()
		time.Sleep(time.Second)
		f.refused(f.enact(alone, initialize, ""), fault.ErrConflict, "--voter")
		f.refused(f.apply(alone, "a/a"), fault.ErrConflict, "ledger init")

		f.member.Config.Voter = true
		if err := f.member.TryStart(); err == nil || !strings.Contains(err.Error(), "issue payments --voter") {
			f.T.Fatalf("a plain credential with --voter got %v", err)
		}
	})
}

func TestPolicyAndHistoryGoOnWithinTenSecondsOfLosingTheLeader(t *testing.T) {
	for name, lose := range map[string]func(*fleet, *fullsim.Node){
		"killed": func(_ *fleet, n *fullsim.Node) { n.Crash() },
		"silent": func(f *fleet, n *fullsim.Node) { f.Cut([]*fullsim.Node{n}, f.Nodes) },
	} {
		t.Run(name, func(t *testing.T) {
			founded(t, 1, func(f *fleet) {
				survivor := f.voters[1]
				lose(f, f.leader())
				lost := time.Now()
				f.publish(survivor, "scorer")
				rules := f.rules(survivor, "a/a").Signed
				f.Within(10*time.Second, "applying", func() error { return survivor.ApplyPolicy(f.T.Context(), rules) })
				f.awaitHistory(5*time.Second, survivor, "platform/scorer", "scorer@1")
				if took := time.Since(lost); took > 10*time.Second {
					f.T.Errorf("it took %s of simulated time", took)
				}
			})
		})
	}
}

func TestWithoutAQuorumOnlyPolicyStopsAndHistoryCatchesUp(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		f.awaitCheckpoints(f.voters...)
		f.voters[1].Crash()
		f.voters[2].Crash()
		time.Sleep(5 * time.Second)
		f.refused(f.apply(f.member, "a/a"), fault.ErrUnavailable, "was not applied", "ap (ap), us (us)", "ledger recover")
		f.awaitProblem(f.voters[0], "no quorum")
		f.awaitProblem(f.member, "too few of the ledger's voters")

		f.publish(f.member, "scorer", "fraud")
		time.Sleep(time.Second)
		f.publish(f.member, "scorer", "risk")
		late := f.Add("late", "eu", "support", f.member)
		late.Start()
		f.Within(5*time.Second, "a lookup on a new node", func() error {
			_, err := late.Store().View(cardstore.Caller{}).Get("payments/scorer")
			return err
		})

		f.voters[1].Start()
		f.awaitHistory(time.Minute, late, "", "charter scorer@1 scorer@2")
	})
}

func TestVoterRestartedWithoutAQuorumKeepsItsHistory(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		f.must(f.apply(f.member, "a/a"))
		f.publish(f.member, "scorer")
		f.awaitHistory(5*time.Second, f.member, "", "charter policy scorer@1")
		for _, n := range f.voters {
			n.Crash()
		}
		f.voters[0].Start()
		f.awaitHistory(time.Second, f.voters[0], "", "charter policy scorer@1")

		f.voters[1].Move()
		f.voters[1].Start()
		f.Within(time.Minute, "applying with a voter that has moved", func() error { return f.apply(f.member, "b/b") })
		f.awaitHistory(0, f.member, "", "charter policy scorer@1 policy")
	})
}

func TestRemovedVoterStaysOutEvenIfItLed(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		leader := f.leader()
		f.refused(f.enact(f.member, remove, "nobody"), fault.ErrNotFound, "ledger status")
		f.must(f.enact(f.member, remove, leader.Config.Name))
		f.awaitProblem(leader, "has been removed")
		leader.Crash()
		leader.Start()
		time.Sleep(10 * time.Second)
		f.awaitVoters(2)
		f.must(f.apply(leader, "a/a"))
		f.awaitHistory(0, f.member, "", "charter charter policy")

		f.must(f.enact(f.member, remove, "us"))
		f.refused(f.enact(f.member, remove, "ap"), fault.ErrConflict, "without a quorum")
	})
}

func TestRevokedVoterLosesItsMembership(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		revoked := f.voters[2]
		f.must(f.member.Submit(f.T.Context(), f.sign(record.RevokeKey(revoked.Credential().Identity().KeyID, f.Now())).Signed))
		f.awaitVoters(2)
		f.awaitProblem(revoked, "this node is revoked")
		f.awaitProblem(revoked, "`a2a-node issue platform --voter --out new.pem`")
	})
}

func TestRevokedLeaderVotesAgainWithANewCredential(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		leader := f.leader()
		f.must(f.enact(f.member, remove, "ap"))
		f.awaitVoters(2)
		f.must(leader.Submit(f.T.Context(), f.sign(record.RevokeKey(leader.Credential().Identity().KeyID, f.Now())).Signed))
		time.Sleep(5 * time.Second)

		leader.Issue(ca.Request{Namespace: "platform", Voter: true})
		rules := f.rules(f.member, "a/a").Signed
		f.Within(time.Minute, "applying", func() error { return f.member.ApplyPolicy(f.T.Context(), rules) })
	})
}

func TestRecoveryKeepsTheHistoryAndLateVotersGetItBySnapshot(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		f.must(f.apply(f.member, "a/a"))
		f.publish(f.member, "scorer")
		f.awaitHistory(5*time.Second, f.member, "", "charter policy scorer@1")
		f.refused(f.enact(f.member, recovery, ""), fault.ErrConflict, "has a quorum")
		f.voters[1].Crash()
		f.voters[2].Crash()
		time.Sleep(5 * time.Second)
		f.refused(f.enact(f.member, remove, "us"), fault.ErrUnavailable, "ledger recover")

		f.must(f.forceRecovery(f.member))
		f.must(f.apply(f.member, "b/b"))
		late := f.addVoter("late", "us")
		late.Start()
		f.voters[1].Start()
		if epoch := f.awaitVoters(3).GetEpoch(); epoch != 2 {
			f.T.Fatalf("the epoch is %d", epoch)
		}
		f.awaitCheckpoints(f.voters[0], f.voters[1], late)

		f.voters[0].Crash()
		f.voters[1].Crash()
		f.awaitHistory(10*time.Second, late, "", "charter policy scorer@1 charter policy")
		f.awaitHistory(0, late, "payments/scorer", "scorer@1")
	})
}

func TestRecoveryFromAnEmptyVoterContinuesThePolicy(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		stale := f.rules(f.member, "b/b")
		f.must(f.apply(f.member, "a/a"))
		for _, n := range f.voters {
			n.Crash()
		}
		f.voters[0].LoseDisk()
		f.voters[0].Config.Join = []string{f.member.Address()}
		f.voters[0].Start()
		time.Sleep(5 * time.Second)
		f.must(f.forceRecovery(f.voters[0]))
		f.refused(f.member.ApplyPolicy(f.T.Context(), stale.Signed), fault.ErrConflict)
		f.must(f.apply(f.member, "c/c"))
	})
}

func TestVoterThatOnlyDialsOutVotesAndServesItsRegion(t *testing.T) {
	unfounded(t, 1, func(f *fleet) {
		hidden := f.voters[2]
		behind := f.Add("behind", "ap", "support", hidden)
		f.Net.SetFirewall(func(from, to string) bool {
			if from == behind.IP || to == behind.IP {
				return from == hidden.IP || to == hidden.IP
			}
			return to != hidden.IP
		})
		f.found()
		time.Sleep(3 * time.Minute) // Reverse connections are renewed.
		f.must(f.apply(behind, "a/a"))

		f.leader().Crash()
		rules := f.rules(behind, "b/b").Signed
		f.Within(10*time.Second, "applying", func() error { return behind.ApplyPolicy(f.T.Context(), rules) })
		f.awaitHistory(0, behind, "", "charter policy policy")
	})
}

func TestCommittedPolicySpreadsThoughItsLeaderDies(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		leader := f.leader()
		f.member.Crash()
		leader.Store().Listen(func(records []*record.Verified, _ record.Origin) {
			if records[0].Rules != nil {
				f.Cut([]*fullsim.Node{leader}, f.Nodes)
			}
		})
		f.must(f.apply(leader, "a/a"))
		time.Sleep(500 * time.Millisecond)
		if f.voters[1].Store().Policy() != nil {
			f.T.Fatal("the policy got out before the cut, so this proves nothing")
		}
		leader.Crash()
		f.Within(15*time.Second, "the policy", func() error {
			if f.voters[1].Store().Policy() == nil {
				return errors.New("there is none")
			}
			return nil
		})
	})
}
