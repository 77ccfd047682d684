package ledger_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/ledger/history"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

func (f *fleet) forceRecovery(n *fullsim.Node) error {
	draft, err := n.DraftCharter(f.T.Context(), &a2anodev1.DraftCharterRequest{Action: recovery, Force: true})
	if err != nil {
		return err
	}
	return n.EnactCharter(f.T.Context(), f.sign(draft.GetDraft()).Signed)
}

func (f *fleet) restart(n *fullsim.Node) {
	n.Config.Join = []string{f.member.Address()}
	n.Start()
	time.Sleep(10 * time.Second)
}

func TestLedgerIsFoundedOnTheVoterThatIsAsked(t *testing.T) {
	unfounded(t, 1, func(f *fleet) {
		for _, n := range f.Nodes {
			n.Start()
		}
		time.Sleep(10 * time.Second)
		for _, n := range f.voters {
			draft, err := n.DraftCharter(f.T.Context(), &a2anodev1.DraftCharterRequest{Action: initialize})
			f.must(err)
			if got := draft.GetDraft().GetCharter().GetFounder(); got != n.ID() {
				f.T.Errorf("the founder is %s, want %s", got, n.ID())
			}
		}
	})
}

func TestRecoveryLosesSignedHistoryOnlyByForceAndItCanBeBroughtBack(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		eu, us, lagging := f.voters[0], f.voters[1], f.voters[2]
		f.awaitCheckpoints(f.voters...)
		lagging.Crash()
		f.must(f.apply(f.member, "a/a"))
		f.must(f.apply(f.member, "b/b"))
		f.awaitCheckpoints(eu, us)
		eu.Crash()
		us.Crash()
		f.restart(lagging)
		f.refused(f.enact(f.member, recovery, ""), fault.ErrConflict, "signed for 3 entries", "ap (ap), has only 1", "--force")
		f.must(f.forceRecovery(f.member))

		log, err := os.Create(filepath.Join(f.T.TempDir(), "log"))
		f.must(err)
		defer log.Close()
		eu.Config.Log = slog.New(slog.NewTextHandler(log, nil))
		f.restart(eu)
		f.awaitVoters(2)
		logged, err := os.ReadFile(log.Name())
		f.must(err)
		if !strings.Contains(string(logged), "lacks entries that this voter had") {
			f.T.Errorf("no warning in %s", logged)
		}

		eu.Crash()
		lagging.Crash()
		dir := filepath.Join(eu.Config.DataDir, "ledger")
		aside, _ := filepath.Glob(filepath.Join(dir, "history.db.epoch-1-*"))
		if len(aside) != 1 {
			f.T.Fatalf("set aside: %q", aside)
		}
		fresh := f.addVoter("fresh", "eu")
		f.must(os.MkdirAll(filepath.Join(fresh.Config.DataDir, "ledger"), 0o700))
		f.must(os.Rename(aside[0], filepath.Join(fresh.Config.DataDir, "ledger", "history.db")))
		f.restart(fresh)
		f.must(f.forceRecovery(fresh))
		f.awaitHistory(time.Minute, f.member, "", "charter policy policy charter charter")
	})
}

func TestVotersThatARecoveryDroppedAreNotMissed(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		f.awaitCheckpoints(f.voters...)
		f.voters[1].Crash()
		f.voters[2].Crash()
		time.Sleep(10 * time.Second)
		f.must(f.forceRecovery(f.member))
		f.voters[0].Crash()
		time.Sleep(10 * time.Second)
		f.refused(f.apply(f.member, "a/a"), fault.ErrUnavailable, "out of contact: eu (eu)\n")
	})
}

func TestRestartedHistoryDoesNotCallARecoveryAFounding(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		for _, n := range f.voters {
			n.Crash()
		}
		for range 2 {
			f.voters[0].LoseDisk()
			f.restart(f.voters[0])
			f.must(f.forceRecovery(f.voters[0]))
			time.Sleep(time.Second)
			narrator := history.NewNarrator(f.member.Store().Fleet())
			for entry, err := range f.member.History(f.T.Context(), "") {
				f.must(err)
				event, err := narrator.Narrate(history.Check(f.member.Store().Fleet(), entry))
				f.must(err)
				if (event.Action == history.Recovered) != (event.Charter.Epoch > 1) {
					f.T.Errorf("epoch %d was %s", event.Charter.Epoch, event.Action)
				}
			}
			f.voters[0].Crash()
		}
	})
}

func TestVoterStartedWithoutItsFlagIsToldAndNamed(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		n := f.voters[2]
		n.Crash()
		n.Config.Voter = false
		f.restart(n)
		f.awaitProblem(n, "runs without --voter")
		f.awaitProblem(f.voters[0], "out of contact: ap (ap)")
		if member := f.awaitVoters(3).GetVoters()[0]; member.GetName() != "ap" || !member.GetNotVoting() || member.GetInContact() {
			f.T.Errorf("it is listed as %v", member)
		}
		f.must(f.enact(f.member, remove, "ap"))
		f.Within(time.Minute, "the problem's end", func() error {
			if problems := n.Status().GetProblems(); len(problems) > 0 {
				return fmt.Errorf("the problems are %q", problems)
			}
			return nil
		})
	})
}
