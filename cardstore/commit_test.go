package cardstore

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func TestCommitSurvivesACrash(t *testing.T) {
	f := newForge()
	c := f.open(t)
	card := cardJSON("x", "1")
	claim := f.publish(nodeA, 1, card)
	check(c.Commit([]*Claim{claim}, f.blobs, map[string]*peerv1.Posted{"x": {Original: card, Digest: claim.GetInstance().GetDigest()}}))
	c.crash()
	c.finds(t, Query{}, "pay/x 1 stale@a")
	equal(t, "original", must(must(c.Best("pay/X")).Card.Original()), card)
	equal(t, "posted", c.Posted()["x"].GetOriginal(), card)

	check(c.Commit([]*Claim{f.withdraw(nodeA, 2, "x")}, f.blobs, map[string]*peerv1.Posted{"x": nil}))
	c.crash()
	c.finds(t, Query{})
	equal(t, "posted", len(c.Posted()), 0)
}

func TestCommitIsAllOrNone(t *testing.T) {
	f := newForge()
	c := f.open(t)
	x, y := f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeA, 1, cardJSON("y", "1"))
	measure := f.open(t)
	measure.admit(t, x, y)

	c.quota = measure.table.used["pay"] - 1
	equal(t, "a byte over", reasonOf(c.Commit([]*Claim{x, y}, f.blobs, nil)), OverQuota)
	equal(t, "with a trespass", reasonOf(c.Commit([]*Claim{x, f.sign(nodeS, f.draft(nodeA, 1, cardJSON("z", "1")))}, f.blobs, nil)), Trespass)
	c.finds(t, Query{})
	c.crash()
	c.finds(t, Query{})

	c.quota = measure.table.used["pay"]
	equal(t, "an exact fit", c.Commit([]*Claim{x, y}, f.blobs, nil), nil)
}

func TestRunWritesAndAgesRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newForge()
		c := f.open(t)
		start := time.Now()
		c.now = func() time.Time { return f.now.Add(time.Since(start)) }
		go func(s *Store) { check(s.Run(t.Context())) }(c.Store)
		c.hear(nodeA)
		c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1"), signedAt(f.now.Add(sweepInterval-Lease))))
		c.finds(t, Query{}, "pay/x 1 up@a")
		time.Sleep(sweepInterval + 2*flushDelay)
		synctest.Wait()
		c.finds(t, Query{}, "pay/x 1 stale@a")
		c.crash()
		c.finds(t, Query{}, "pay/x 1 stale@a")
	})
}

func TestDataFolderServesOneNodeOfOneFleet(t *testing.T) {
	c := newForge().openIn(t.TempDir())
	if _, err := Open(c.cfg); !errors.Is(err, ErrLocked) {
		t.Errorf("a second node got %v", err)
	}
	check(c.Close())
	c.cfg.Fleet = newForge().authority.Fleet()
	if _, err := Open(c.cfg); err == nil || !strings.Contains(err.Error(), "another fleet") {
		t.Errorf("another fleet got %v", err)
	}
}
