package ledger_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/record"
)

func TestChangesSeenWithoutAQuorumOutlastTheVotersRestart(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		f.awaitCheckpoints(f.voters...)
		f.voters[1].Crash()
		f.voters[2].Crash()
		time.Sleep(5 * time.Second)
		for _, tag := range []string{"fraud", "risk", "refund"} {
			f.publish(f.member, "scorer", tag)
			time.Sleep(time.Second)
		}
		f.voters[0].Crash()
		f.voters[0].Start()
		f.voters[1].Start()
		f.awaitHistory(time.Minute, f.member, "", "charter scorer@1 scorer@2 scorer@3")
	})
}

func TestFortyMegabytesOfChangesWaitForAQuorum(t *testing.T) {
	const revisions = 130
	founded(t, 1, func(f *fleet) {
		f.awaitCheckpoints(f.voters...)
		f.member.Crash()
		f.voters[1].Crash()
		f.voters[2].Crash()
		time.Sleep(5 * time.Second)
		noise, random := make([]byte, 200<<10), rand.NewChaCha8([32]byte{})
		var want []string
		for revision := range revisions {
			_, _ = random.Read(noise)
			text := fmt.Sprintf(`{"padding":"%x",%s`, noise[:len(noise)*3/4], nodetest.Card("scorer")[1:])
			card, err := agentcard.Read([]byte(text))
			f.must(err)
			f.publishCard(f.voters[0], card)
			time.Sleep(100 * time.Millisecond)
			want = append(want, fmt.Sprint("scorer@", revision+1))
		}
		f.voters[1].Start()
		f.Within(time.Minute, "recording", func() error {
			if status, _ := f.voters[0].Ledger(f.T.Context()); status.GetEntries() <= revisions {
				return fmt.Errorf("the history has %d entries", status.GetEntries())
			}
			return nil
		})
		f.awaitHistory(0, f.voters[0], "platform/scorer", strings.Join(want, " "))
	})
}

func TestCardThatIsReplacedAtOnceReachesTheHistory(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		voter := f.voters[0]
		f.Cut(f.voters, f.Nodes[3:])
		var records []*record.Unverified
		blobs := make(record.Blobs)
		for _, tag := range []string{"fraud", "risk"} {
			f.publish(f.member, "scorer", tag)
			rec := f.member.Store().Record(record.InstanceKey(f.member.ID(), "scorer"))
			records = append(records, &rec.Unverified)
			blobs.Add(rec.Signer.Chain())
			blobs.Add(f.member.Store().Blob(record.Hash(rec.GetInstance().GetBody())))
		}
		// In one batch, the second has replaced the first before any listener hears of it.
		_, err := voter.Store().Admit(records, blobs, record.Origin{})
		f.must(err)
		f.awaitHistory(time.Minute, voter, "payments/scorer", "scorer@1 scorer@2")
	})
}

func TestOfTwoChartersSignedAcrossAPartitionTheLoserIsReported(t *testing.T) {
	founded(t, 1, func(f *fleet) {
		f.awaitCheckpoints(f.voters...)
		alone := f.voters[2]
		f.Cut(f.voters[2:], f.Nodes)
		time.Sleep(15 * time.Second)
		f.must(f.apply(f.member, "a/a"))
		f.must(f.enact(f.member, remove, "ap"))
		f.must(f.forceRecovery(alone))
		f.must(f.apply(alone, "b/b"))
		f.Heal()
		f.awaitProblem(f.member, "the change to the ledger that was signed at")
		f.awaitProblem(alone, "has lost 2 entries")
		f.Within(time.Minute, "a report of the policy that lost", func() error {
			for _, n := range f.Nodes {
				if strings.Contains(strings.Join(n.Status().GetProblems(), "\n"), "policy 1, signed at") {
					return nil
				}
			}
			return errors.New("no node has it")
		})
		f.awaitVoters(3)
		f.must(f.apply(f.member, "c/c"))
	})
}
