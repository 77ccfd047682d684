package publisher

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/record"
)

func TestRestoredNodeAdoptsNewerChangesToPostedCards(t *testing.T) {
	f := newFleet(t)
	a, peer := f.node("a"), f.node("peer")
	a.publish(card("edited", "1"), card("kept", "1"), card("withdrawn", "1"))
	backup := a.backup()
	f.pass(time.Minute)
	a.publish(card("added", "1"), card("edited", "2"))
	check(a.Withdraw("pay/withdrawn", ""))
	peer.pull(a)

	// It renews the old cards before it meets the fleet.
	restored := f.start(backup)
	for range 2 {
		f.pass(record.RenewAfter)
		restored.reconcile()
	}
	peer.pull(restored)
	restored.pull(peer)
	want := []string{"added 1 up", "edited 2 up", "kept 1 up"}
	restored.shows(want...)
	restored.restart()
	peer.pull(restored)
	peer.shows(want...)
}

func TestBackupUndoesNoLaterChangeWhateverBecameOfItsRecords(t *testing.T) {
	revoke := func(n *node) {
		revocation := must(record.SignAsRoot(n.fleet.authority, record.RevokeKey(n.Credential().Identity().KeyID, n.fleet.now)))
		check(n.store.Commit([]*record.Unverified{revocation}, nil, nil))
	}
	for name, backUp := range map[string]func(*node) Config{
		"made before a revocation": func(n *node) Config {
			defer revoke(n)
			return n.backup()
		},
		"made while revoked": func(n *node) Config {
			revoke(n)
			return n.backup()
		},
		"without the cache": func(n *node) Config {
			check(n.BackUp())
			backup := n.backup()
			check(os.Remove(filepath.Join(backup.Dir, "cache.db")))
			return backup
		},
	} {
		// Revisions may come faster than the clock, or slower.
		for _, pause := range []time.Duration{0, time.Minute} {
			t.Run(fmt.Sprint(name, ", ", pause), func(t *testing.T) {
				f := newFleet(t)
				a, peer := f.node("a"), f.node("peer")
				for _, version := range []string{"1", "2", "3"} {
					f.pass(pause)
					a.publish(card("edited", version), card("kept", version), card("withdrawn", version))
				}
				f.pass(time.Minute)
				backup := backUp(a)

				f.pass(time.Minute)
				a.cfg.Credential = f.issue("pay")
				a.restart()
				a.publish(card("edited", "4"))
				check(a.Withdraw("pay/withdrawn", ""))
				peer.pull(a)

				f.pass(time.Hour)
				backup.Credential = a.Credential()
				restored := f.start(backup)
				peer.pull(restored)
				peer.shows("edited 4 up", "kept 3 up")
				restored.pull(peer)
				restored.shows("edited 4 up", "kept 3 up")
			})
		}
	}
}

func TestRestoredNodeRestatesWhatItsSourcesSay(t *testing.T) {
	f := newFleet(t)
	a, peer := f.node("a", "file"), f.node("peer")
	backup := a.backup()
	for _, version := range []string{"1", "2", "3"} {
		a.declare("file", true, card("x", version), card("removed", version))
	}
	peer.pull(a)

	restored := f.start(backup)
	restored.declare("file", true, card("x", "1"))
	restored.pull(peer)
	peer.pull(restored)
	peer.shows("x 1 up")
}

func TestChangeMadeAfterARestoreBeatsTheFleetsMemory(t *testing.T) {
	f := newFleet(t)
	a, peer := f.node("a"), f.node("peer")
	a.publish(card("x", "1"), card("y", "1"))
	backup := a.backup()
	for _, version := range []string{"2", "3"} {
		a.publish(card("x", version), card("y", version))
	}
	peer.pull(a)

	f.pass(time.Minute)
	restored := f.start(backup)
	restored.publish(card("x", "4"))
	check(restored.Withdraw("pay/y", ""))
	restored.pull(peer)
	peer.pull(restored)
	peer.shows("x 4 up")
}

func TestBackupDoesNotOvertakeACardPublishedAfterItsWithdrawalWasForgotten(t *testing.T) {
	f := newFleet(t)
	a, peer := f.node("a"), f.node("peer")
	a.publish(card("x", "1"))
	backup := a.backup()
	check(a.Withdraw("pay/x", ""))
	f.pass(7 * 24 * time.Hour)
	a.store.Sweep()
	a.reconcile()
	a.publish(card("x", "2"))
	peer.pull(a)

	restored := f.start(backup)
	peer.pull(restored)
	restored.pull(peer)
	restored.shows("x 2 up")
}

func TestWithdrawalMadeAfterARestoreSurvivesARestart(t *testing.T) {
	f := newFleet(t)
	a, peer := f.node("a"), f.node("peer")
	a.publish(card("x", "1"))
	backup := a.backup()
	a.publish(card("x", "2"))
	a.publish(card("x", "3"))
	peer.pull(a)

	f.pass(time.Minute)
	restored := f.start(backup)
	check(restored.Withdraw("pay/x", ""))
	restored.restart()
	restored.pull(peer)
	peer.pull(restored)
	peer.shows()
}

func TestOldBackupOfAStoppedNodeDoesNotOvertakeALaterCard(t *testing.T) {
	f := newFleet(t)
	a, peer := f.node("a"), f.node("peer")
	a.publish(card("x", "1"))
	check(a.Leave())
	check(a.store.Flush())
	backup := a.backup()
	f.pass(7 * 24 * time.Hour)
	a.restart()
	a.publish(card("x", "2"))
	peer.pull(a)

	f.pass(time.Hour)
	restored := f.start(backup)
	restored.pull(peer)
	restored.shows("x 2 up")
}
