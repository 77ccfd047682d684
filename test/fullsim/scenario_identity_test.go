package fullsim_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/source"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

// A dead node's address goes to a node of another fleet, perhaps of the same name.
func TestNothingCrossesToAnotherFleetOnAReusedAddress(t *testing.T) {
	for name, cause := range map[string]string{"staging": `fleet "staging"`, "acme": `also named "acme"`} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(f fleet) {
				eu := f.region("eu", 3)
				f.publish(eu[0], "ours", "1.0.0")
				f.settle()
				eu[2].Crash()

				var err error
				f.Authority, err = ca.NewAuthority(name, f.Now())
				f.check(err)
				stranger := f.Add("stranger", "eu", "shop")
				stranger.IP = eu[2].IP
				stranger.Start()
				f.publish(stranger, "theirs", "1.0.0")

				f.Within(promptly, "status names the cause", reports(eu[0], stranger.Address(), cause))
				f.throughout(promptly, "nothing crosses", allOf(
					answer(eu[:2], "ours 1.0.0 up"), inContact(eu[:2]), answer(group{stranger}, "theirs 1.0.0 up")))
			})
		})
	}
}

// A node behind NAT advertises an address that leads nowhere.
func TestNodeThatNobodyCanDialStaysInContact(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.plan("eu", 4)
		hidden := eu[3]
		hidden.Config.Advertise = "192.168.7.7:7420"
		each(eu, (*fullsim.Node).Start)
		f.publish(eu[1], "open", "1.0.0")
		f.publish(hidden, "hidden", "1.0.0")

		whole := allOf(inContact(eu), answer(eu, "hidden 1.0.0 up", "open 1.0.0 up"))
		f.Within(promptly, "cards flow both ways", whole)
		f.Within(promptly, "status names the address", reports(hidden, "no peer can dial", hidden.Config.Advertise))
		f.throughout(time.Minute, "it stays in contact", whole)
	})
}

// serveFile has the node's --card file hold this version of an agent.
func (f fleet) serveFile(n *fullsim.Node, name, version string) {
	if n.Config.Sources == nil {
		n.Config.Sources = []source.Spec{{Location: filepath.Join(f.T.TempDir(), "card.json")}}
	}
	f.check(os.WriteFile(n.Config.Sources[0].Location, f.card(name, version, "An agent.").Original(), 0o600))
}

// A node returns under its old name with an empty disk, or last week's, and with
// a lower version than the fleet last heard from it.
func TestCurrentCardWinsAfterADiskIsLostOrRestored(t *testing.T) {
	for name, replace := range map[string]func(*fullsim.Node, fullsim.Disk){
		"lost":     func(n *fullsim.Node, _ fullsim.Disk) { n.LoseDisk() },
		"restored": (*fullsim.Node).Restore,
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(f fleet) {
				eu := f.plan("eu", 3)
				n := eu[2]
				f.serveFile(n, "scorer", "1.0.0")
				each(eu, (*fullsim.Node).Start)
				f.publish(eu[0], "gone", "1.0.0")
				f.settle()
				backup := n.Backup()

				f.withdraw(eu[0], "gone")
				f.pass(7 * oneDay)
				for _, version := range []string{"3.0.0", "4.0.0"} {
					n.Stop()
					f.serveFile(n, "scorer", version)
					n.Start()
					f.Within(promptly, "the new card spreads", answer(eu, "scorer "+version+" up"))
				}

				n.Crash()
				replace(n, backup)
				f.serveFile(n, "scorer", "2.0.0")
				n.Start()
				current := allOf(inContact(eu), answer(eu, "scorer 2.0.0 up"))
				f.Within(promptly, "its current card wins", current)
				f.throughout(promptly, "it goes on winning", current)
			})
		})
	}
}

// A machine is cloned with its data folder, and each copy serves its own agent.
func TestBothCopiesOfADataFolderAreFoundAndTheFleetStaysQuiet(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.plan("eu", 4)
		original, clone := eu[2], eu[3]
		f.serveFile(original, "first", "1.0.0")
		f.serveFile(clone, "second", "1.0.0")
		each(eu[:3], (*fullsim.Node).Start)
		f.settle()

		clone.Restore(original.Backup())
		clone.Start()
		both := allOf(inContact(eu), answer(eu, "first 1.0.0 up", "second 1.0.0 up"))
		took := f.Within(failover, "both are found", both)
		f.T.Logf("both found after %s", took)
		time.Sleep(promptly)
		f.settle()

		var records atomic.Int64
		eu[0].Store().Listen(func(admitted []*record.Verified, _ record.Origin) { records.Add(int64(len(admitted))) })
		f.throughout(30*time.Second, "both stay", both)
		if n := records.Load(); n > 0 {
			f.T.Errorf("%d records were signed while nothing changed", n)
		}
	})
}

// One clock is ten minutes fast and one as slow, and then the fast one steps back.
func TestClocksThatAreMinutesOffOrStepBackChangeNothing(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.plan("eu", 3)
		eu[1].StepClock(10 * time.Minute)
		eu[2].StepClock(-10 * time.Minute)
		each(eu, (*fullsim.Node).Start)
		f.publish(eu[1], "fast", "1.0.0")
		f.publish(eu[1], "gone", "1.0.0")
		f.publish(eu[2], "slow", "1.0.0")
		f.Within(time.Second, "cards flow", answer(eu, "fast 1.0.0 up", "gone 1.0.0 up", "slow 1.0.0 up"))

		eu[1].StepClock(-30 * time.Minute)
		f.publish(eu[1], "fast", "2.0.0")
		f.withdraw(eu[1], "gone")
		later := answer(eu, "fast 2.0.0 up", "slow 1.0.0 up")
		f.Within(time.Second, "the later word wins", later)
		f.throughout(promptly, "it stays", later)
	})
}

// A machine with no battery for its clock boots in 1970, and NTP mends that later.
func TestClockThatReads1970IsNamedAndTheCacheSurvives(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 2)
		n := eu[1]
		f.publish(eu[0], "theirs", "1.0.0")
		f.publish(n, "own", "1.0.0")
		f.settle()
		validFrom := n.Credential().Identity().NotBefore.UTC().Format(time.DateOnly)

		n.Crash()
		behind := f.Now().Sub(time.Unix(0, 0))
		n.StepClock(-behind)
		for range 2 {
			n.Crash()
			n.Start()
			f.Within(promptly, "status shows both times", reports(n, "1970-01-01", validFrom))
			f.throughout(promptly, "the cache answers", answer(group{n}, "own 1.0.0 up", "theirs 1.0.0 stale"))
		}

		n.StepClock(behind)
		f.Within(promptly, "it recovers", allOf(answer(eu, "own 1.0.0 up", "theirs 1.0.0 up"), untroubled(eu)))
	})
}

// A logCounter counts the entries of a log.
type logCounter struct{ atomic.Int64 }

func (c *logCounter) Write(entry []byte) (int, error) {
	c.Add(1)
	return len(entry), nil
}

func TestCredentialIsWarnedOfFromAMonthOrATenthOfItsLife(t *testing.T) {
	for life, notice := range map[time.Duration]time.Duration{365 * oneDay: 30 * oneDay, 10 * oneDay: oneDay} {
		scenario(t, func(f fleet) {
			n := f.plan("eu", 1)[0]
			end := n.Issue(ca.Request{Namespace: "shop", Life: life}).Identity().NotAfter
			n.Start()
			f.pass(life - notice - time.Hour)
			f.check(untroubled(f.Nodes)())
			f.pass(2 * time.Hour)
			f.check(reports(n, "expires at", end.UTC().Format(time.RFC3339))())
		})
	}
}

// Nobody heeds the warning, and a new file comes only after the credential's end.
func TestNodeWithAnExpiredCredentialAnswersQuietlyUntilItGetsANewOne(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.plan("eu", 3)
		n, logged := eu[2], new(logCounter)
		n.Issue(ca.Request{Namespace: "shop", Life: 10 * oneDay})
		n.Config.Log = slog.New(slog.NewTextHandler(logged, nil))
		each(eu, (*fullsim.Node).Start)
		f.publish(eu[0], "theirs", "1.0.0")
		f.publish(n, "own", "1.0.0")
		f.settle()
		f.pass(10*oneDay - time.Hour)

		f.pass(2 * time.Hour)
		cached := allOf(reports(n, "expired"), answer(group{n}, "own 1.0.0 up", "theirs 1.0.0 stale"))
		f.Within(promptly, "it answers from the cache", allOf(cached, answer(eu[:2], "own 1.0.0 stale", "theirs 1.0.0 up")))
		if _, err := n.Publish(f.cards(1), 0, record.Weight{}); err == nil || !strings.Contains(err.Error(), "expired") {
			f.T.Errorf("publishing gives %v, want word of the expiry", err)
		}
		n.Crash()
		n.Start()
		f.Within(promptly, "it does so after a restart", cached)

		entries, traffic := logged.Load(), f.Bytes(f.Nodes, group{n})
		f.throughout(time.Minute, "it goes on answering", cached)
		entries, traffic = logged.Load()-entries, f.Bytes(f.Nodes, group{n})-traffic
		if f.T.Logf("a minute cost %d log entries and %d bytes of retries", entries, traffic); entries > 1 || traffic > 200_000 {
			f.T.Error("that is too many")
		}

		n.Issue(ca.Request{Namespace: "shop"})
		f.Within(promptly, "a new file mends it", allOf(answer(eu, "own 1.0.0 up", "theirs 1.0.0 up"), untroubled(eu)))
	})
}
