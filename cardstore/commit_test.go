package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"

	"errors"
	"strings"
	"sync/atomic"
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
	check(c.Commit([]*record.Unverified{claim}, f.blobs, map[string]*peerv1.Posted{"x": {Original: card, Digest: claim.GetInstance().GetDigest()}}))
	c.crash()
	c.finds(t, catalog.Query{}, "pay/x 1 stale@a")
	equal(t, "original", must(c.Original("pay/X")), card)
	equal(t, "posted", c.Posted()["x"].GetOriginal(), card)

	check(c.Commit([]*record.Unverified{f.withdraw(nodeA, 2, "x")}, f.blobs, map[string]*peerv1.Posted{"x": nil}))
	c.crash()
	c.finds(t, catalog.Query{})
	equal(t, "posted", len(c.Posted()), 0)
}

func TestCommitIsAllOrNone(t *testing.T) {
	f := newForge()
	c := f.open(t)
	x, y := f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeA, 1, cardJSON("y", "1"))

	c.setQuota(weight(x, y) - 1)
	equal(t, "a byte over", reasonOf(c.Commit([]*record.Unverified{x, y}, f.blobs, nil)), record.OverQuota)
	equal(t, "with a trespass", reasonOf(c.Commit([]*record.Unverified{x, f.sign(nodeS, f.draft(nodeA, 1, cardJSON("z", "1")))}, f.blobs, nil)), record.Trespass)
	c.finds(t, catalog.Query{})
	c.crash()
	c.finds(t, catalog.Query{})

	c.setQuota(weight(x, y))
	chainOnly := record.Blobs{x.ChainHash(): f.blobs[x.ChainHash()]}
	equal(t, "without its card", c.Commit([]*record.Unverified{x}, chainOnly, nil) != nil, true)
	equal(t, "an exact fit", c.Commit([]*record.Unverified{x, y}, f.blobs, nil), nil)
}

func TestRunWritesAndAgesRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newForge()
		c := f.open(t)
		start := time.Now()
		c.cfg.Now = func() time.Time { return f.now.Add(time.Since(start)) }
		c.reopen()
		go func(s *cardstore.Store) { check(s.Run(t.Context())) }(c.Store)
		c.hear(nodeA)
		c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1"), signedAt(f.now.Add(cardstore.SweepInterval-record.Lease))))
		c.finds(t, catalog.Query{}, "pay/x 1 up@a")
		time.Sleep(cardstore.SweepInterval + 2*cardstore.FlushDelay)
		synctest.Wait()
		c.finds(t, catalog.Query{}, "pay/x 1 stale@a")
		c.crash()
		c.finds(t, catalog.Query{}, "pay/x 1 stale@a")
	})
}

func TestASlowWritePutsOffOnlyTheWritesThatSoonFollow(t *testing.T) {
	for pause, want := range map[time.Duration][]string{0: {"pay/x 1 up@a"}, time.Minute: {"pay/x 1 up@a", "pay/y 1 up@a"}} {
		synctest.Test(t, func(t *testing.T) {
			f := newForge()
			c := f.open(t)
			var slowness atomic.Int64
			c.cfg.Now = func() time.Time { // A write reads the clock.
				time.Sleep(time.Duration(slowness.Load()))
				return f.now
			}
			c.reopen()
			go func(s *cardstore.Store) { check(s.Run(t.Context())) }(c.Store)
			c.hear(nodeA)
			c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
			slowness.Store(int64(200 * time.Millisecond))
			time.Sleep(3 * time.Second)
			slowness.Store(0)
			time.Sleep(time.Second + pause)
			c.admit(t, f.publish(nodeA, 1, cardJSON("y", "1")))
			time.Sleep(2 * cardstore.FlushDelay)
			synctest.Wait()
			c.crash()
			c.hear(nodeA)
			c.finds(t, catalog.Query{}, want...)
		})
	}
}

func TestDataFolderServesOneNodeOfOneFleet(t *testing.T) {
	c := newForge().openIn(t.TempDir())
	if _, err := cardstore.Open(c.cfg); !errors.Is(err, fault.ErrLocked) {
		t.Errorf("a second node got %v", err)
	}
	check(c.Close())
	c.cfg.Fleet = newForge().authority.Fleet()
	if _, err := cardstore.Open(c.cfg); err == nil || !strings.Contains(err.Error(), "another fleet") {
		t.Errorf("another fleet got %v", err)
	}
}

func TestACardOutlastsTheWithdrawalOfItsLastUserInTheSameCommit(t *testing.T) {
	for _, crash := range []bool{false, true} {
		f := newForge()
		c := f.open(t)
		first := f.publish(nodeA, 1, cardJSON("x", "1"))
		c.admit(t, first)
		check(c.Flush())
		moved := f.publish(nodeB, 1, cardJSON("x", "1"), func(r *peerv1.Record) {
			r.GetInstance().Body, r.GetInstance().BodySize = first.GetInstance().GetBody(), first.GetInstance().GetBodySize()
		})
		check(c.Commit([]*record.Unverified{f.withdraw(nodeA, 2, "x"), moved}, f.blobs, nil))
		if crash {
			c.crash()
		}
		c.finds(t, catalog.Query{}, "pay/x 1 stale@b")
		c.reopen()
		must(c.Original("pay/x"))
		equal(t, "set aside", c.SetAside(), "")
	}
}
