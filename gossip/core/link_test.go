package core

import (
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// fullSeed returns a seed that has all the links that it wants, its one peer, and a node that is
// about to join.
func fullSeed(t *testing.T) (net *network, seed, member, joiner *testNode) {
	net, seed, member = linkedPair(t)
	joiner = net.add()
	for _, n := range net.nodes {
		n.core.Limits.MinLinks = 1
	}
	seed.core.Limits.FullLinks = 1
	return net, seed, member, joiner
}

func TestFullSeedRefersAJoinerToAnotherNode(t *testing.T) {
	t.Parallel()
	net, seed, member, joiner := fullSeed(t)
	card := seed.publish(seed.instances("agent", 1, 100))
	joiner.join(seed)
	net.run(time.Minute)
	want := []string{seed.own.GetAddress(), member.own.GetAddress()}
	if !slices.Equal(joiner.dialled, want) || !joiner.isLinkedTo(member) || seed.isLinkedTo(joiner) {
		t.Errorf("it dialled %v; linked to the member: %t, to the seed: %t", joiner.dialled, joiner.isLinkedTo(member), seed.isLinkedTo(joiner))
	}
	if !joiner.holds(card)() {
		t.Error("it lacks the seed's card")
	}
}

// Its cards count as up for only ten seconds without that record.
func TestJoinerThatIsShortOfCPUSoonSignsTheRecordOfItsFirstLink(t *testing.T) {
	t.Parallel()
	net, seed, member := linkedPair(t)
	seed.dialBackTime, member.dialBackTime = time.Minute, time.Minute // So its links are still opening.
	joiner := net.add()
	joiner.join(seed)
	net.within(5*time.Second, "the fleet has it in contact", func() bool {
		joiner.core.lag = maxLag
		return !record.IsOpening(joiner.core.announced) && len(joiner.core.announced.GetLinks()) > 0
	})
}

func TestNewNodeThatIsOnlyDialledSoonHasALinkInTheRecords(t *testing.T) {
	t.Parallel()
	net, _, member := linkedPair(t)
	net.run(30 * time.Second)
	seed := net.add()
	for _, n := range net.nodes {
		n.core.Limits.MinLinks = 1 // So the new one dials nobody.
	}
	member.join(seed)
	step := func(holds func() bool) func() bool {
		return func() bool {
			for _, n := range net.nodes {
				n.core.lag = maxLag
			}
			return holds()
		}
	}
	net.within(2*time.Minute, "it is dialled", step(func() bool { return slices.ContainsFunc(seed.core.links, (*link).isOpen) }))
	net.within(5*time.Second, "the records make the link", step(func() bool {
		near, _ := seed.core.graph.Linked()
		return len(near) > 0
	}))
}

func TestSeedOfALargeRegionTakesTurnsToServeFirstSyncs(t *testing.T) {
	t.Parallel()
	net, seed, member := linkedPair(t)
	seed.join(member)
	seed.core.Limits.LargeRegion = 2
	isTaken := func() bool {
		joiner := net.add()
		joiner.core.Limits.MinLinks = 1
		joiner.join(seed)
		net.within(5*time.Second, "the joiner syncs", func() bool { return joiner.core.synced })
		return joiner.isLinkedTo(seed)
	}
	net.run(firstSyncRest + time.Minute)
	if first, second := isTaken(), isTaken(); !first || second {
		t.Errorf("the seed took the first joiner: %t, and the second: %t", first, second)
	}
}

func TestJoinerInsistsOnTheSeedWhenItCannotReachTheReferredNode(t *testing.T) {
	t.Parallel()
	net, seed, member, joiner := fullSeed(t)
	joiner.cannotReach = member
	joiner.join(seed)
	net.within(2*time.Second, "it links to the seed", func() bool { return joiner.isLinkedTo(seed) && seed.isLinkedTo(joiner) })
	if want := []string{seed.own.GetAddress(), member.own.GetAddress(), seed.own.GetAddress()}; !slices.Equal(joiner.dialled, want) {
		t.Errorf("it dialled %v, want %v", joiner.dialled, want)
	}
}

func TestLateTickClosesNoLink(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pingIsOpen bool
		pause      time.Duration
	}{
		"while idle":           {false, time.Hour},
		"while a ping is open": {true, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			net, a, b := linkedPair(t)
			net.within(2*heartbeat, "the moment for the pause", func() bool {
				return (a.core.links[0].answerBy != 0 || b.core.links[0].answerBy != 0) == c.pingIsOpen
			})
			net.now += c.pause
			if net.run(time.Minute); len(a.closed)+len(b.closed) > 0 {
				t.Errorf("links were closed: %v, %v", a.closed, b.closed)
			}
		})
	}
}

func TestLinkToASilentPeerClosesAfterOnePing(t *testing.T) {
	t.Parallel()
	net, a, b := linkedPair(t)
	clear(b.peers)
	net.within(heartbeat+tickInterval+pingTimeout, "the link closes", func() bool { return !a.isLinkedTo(b) })
}

// A deadline that has passed would have the driver's timer spin.
func TestTickLeavesADeadlineAheadWhileAPingIsOverdue(t *testing.T) {
	t.Parallel()
	net, a, b := linkedPair(t)
	clear(b.peers)
	l := a.core.links[0]
	net.within(2*heartbeat, "it pings", func() bool { return l.answerBy != 0 })
	net.now = a.started + l.answerBy
	a.core.deadline, a.core.lag = l.answerBy, 10*time.Millisecond
	a.step(Tick{})
	if deadline := a.core.Deadline(); l.closed || deadline <= a.core.now.Uptime {
		t.Errorf("at %s the link is closed: %t, and the deadline is %s", a.core.now.Uptime, l.closed, deadline)
	}
}

// What a dead node last listed is all that can be shown of its links.
func TestFirstLinkOfASeedIsListedByItsDiallerFirst(t *testing.T) {
	t.Parallel()
	net := &network{tb: t}
	seed, joiner := net.add(), net.add()
	seed.dialBackTime = announceDelay / 2
	joiner.join(seed)
	net.within(2*time.Second, "a record lists the link", func() bool {
		return len(seed.core.announced.GetLinks())+len(joiner.core.announced.GetLinks()) > 0
	})
	if len(joiner.core.announced.GetLinks()) == 0 {
		t.Error("the seed's record made the link, and the joiner's lists none")
	}
}
