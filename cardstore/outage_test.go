package cardstore_test

import (
	"testing"
	"time"
)

func TestANodeIsCutOffWhileMostOfItsRecentPeersAreLost(t *testing.T) {
	p := newPodFleet(t)
	near, far := p.add(1, "eu"), p.add(2, "us")
	p.lose(far[0])
	equal(t, "with three of four", p.CutOff(nil), false)
	p.lose(far[1])
	equal(t, "with two of four", p.CutOff(nil), true)
	equal(t, "leaving their region out", p.CutOff([]string{"us"}), false)
	p.pass(25 * time.Hour)
	equal(t, "a day later", p.CutOff(nil), false)
	p.lose(near...)
	equal(t, "alone, with only old losses", p.CutOff([]string{"eu"}), true)
}

func TestReplacedPodsDoNotCutANodeOff(t *testing.T) {
	p := newPodFleet(t)
	p.describe(3, "eu") // They died before this node started.
	for range 3 {
		p.lose(p.add(1, "eu")...)
	}
	p.add(1, "eu")
	equal(t, "cut off", p.CutOff(nil), false)
}

func TestANodeIsIsolatedUntilItHasMetAnother(t *testing.T) {
	p := newPodFleet(t)
	equal(t, "at first", p.Isolated(), true)
	p.reopen()
	equal(t, "after a restart", p.Isolated(), true)
	p.lose(p.add(1, "eu")...)
	equal(t, "having lost its only peer", p.Isolated(), false)
	p.reopen()
	equal(t, "after another restart", p.Isolated(), false)
}
