package swim

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/testkit/porttest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A testPool is a pool on a port of its own, and what it has reported.
type testPool struct {
	*Pool
	t *testing.T
	// Once isDead is set its port refuses every connection. checks counts the calls of Check.
	isDead   atomic.Bool
	checks   atomic.Int64
	reported atomic.Int64
	deaths   sync.Map // by start
}

// startPools returns pools with no members, in the order of their names.
func startPools(t *testing.T, count int) (pools []*testPool) {
	fleet := porttest.NewFleet(t)
	for i := range count {
		p, cfg := &testPool{t: t}, fleet.Config()
		cfg.Check = p.check
		self := &peerv1.Node{Id: fmt.Sprintf("shop/%016x", i), Start: uint64(i + 1), Region: "eu", Address: cfg.Listener.Addr().String()}
		p.Pool = New(Config{Port: transport.New(cfg), Self: self, OnChange: p.note, Log: cfg.Log})
		porttest.Run(t, p.cfg.Port)
		var running sync.WaitGroup
		running.Go(func() { p.Run(t.Context()) })
		t.Cleanup(running.Wait)
		pools = append(pools, p)
	}
	return pools
}

func (p *testPool) check(*transport.Conn) error {
	if p.checks.Add(1); p.isDead.Load() {
		return errors.New("it is dead")
	}
	return nil
}

func (p *testPool) note(alive int, died *peerv1.Node) {
	if p.reported.Store(int64(alive)); died != nil {
		p.deaths.Store(died.GetStart(), true)
	}
}

func (p *testPool) shareWith(pools ...*testPool) {
	var others []*peerv1.Node
	for _, other := range pools {
		if other != p {
			others = append(others, other.cfg.Self)
		}
	}
	p.Set(others)
}

func (p *testPool) await(what string, holds func() bool) {
	p.t.Helper()
	for deadline, poll := time.Now().Add(time.Minute), time.Tick(10*time.Millisecond); !holds(); <-poll {
		if time.Now().After(deadline) {
			p.t.Fatalf("pool %s never %s", p.name, what)
		}
	}
}

func (p *testPool) awaitAlive(count int64) {
	p.t.Helper()
	p.await(fmt.Sprint("had ", count, " others alive"), func() bool { return p.reported.Load() == count })
}

func (p *testPool) hasNoConnection() bool {
	before := p.checks.Load()
	p.cfg.Port.Recheck()
	return p.checks.Load() == before
}

func TestPoolGathersItsMembersAndEachNoticesADeath(t *testing.T) {
	t.Parallel()
	pools := startPools(t, 4)
	for _, p := range pools {
		p.shareWith(pools...)
	}
	for _, p := range pools {
		p.awaitAlive(3)
	}

	dead := pools[0]
	dead.isDead.Store(true)
	dead.cfg.Port.Recheck()
	for _, p := range pools[1:] {
		p.await("reported the death", func() bool {
			_, reported := p.deaths.Load(dead.cfg.Self.GetStart())
			return reported
		})
		p.awaitAlive(2)
	}
}

func TestPoolNeitherListsNorKeepsAConnectionOfAnOutsider(t *testing.T) {
	t.Parallel()
	pools := startPools(t, 3)
	both, outsider, p := pools[0], pools[1], pools[2]
	both.shareWith(outsider, p)
	outsider.shareWith(both)
	both.awaitAlive(1)

	// The join brings it the whole list of one that has the outsider.
	p.shareWith(both)
	both.awaitAlive(2)
	p.awaitAlive(1)
	for _, purpose := range []string{packetPurpose, streamPurpose} {
		c, err := outsider.open(t.Context(), p.cfg.Self, purpose)
		if err != nil {
			t.Fatal(err)
		}
		_ = c.SetDeadline(time.Now().Add(firstJoinRetry / 2))
		if _, err := c.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("the outsider's connection to %s was not closed: %v", purpose, err)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.alive[outsider.name] {
		t.Error("memberlist lists the outsider")
	}
}

func TestFormerMemberLosesItsConnections(t *testing.T) {
	t.Parallel()
	pools := startPools(t, 2)
	for _, p := range pools {
		p.shareWith(pools...)
	}
	p := pools[0]
	p.await("had a route for packets", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		route := p.members[pools[1].name].route
		return route != nil && route.conn != nil
	})
	p.shareWith()
	p.await("closed them", p.hasNoConnection)
}

func TestDialBackSucceedsOnlyAtTheNodeItself(t *testing.T) {
	t.Parallel()
	pools := startPools(t, 2)
	peer := &peerv1.Hello{Start: pools[1].cfg.Self.GetStart(), Address: pools[1].cfg.Self.GetAddress()}
	if err := pools[0].DialBack(t.Context(), peer); err != nil {
		t.Error(err)
	}
	peer.Start++
	if pools[0].DialBack(t.Context(), peer) == nil {
		t.Error("another start at that address passed for the peer")
	}
}
