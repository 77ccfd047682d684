package cardstore_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func payNode(number int) string { return fmt.Sprintf("pay/%016x", number) }

func TestAnAgentIsNotListedAgainForEachOfItsReplicas(t *testing.T) {
	t.Parallel()
	const replicas = 1024
	f := newForge()
	c := f.open(t)
	// Each turn lists the agent once, and reads the clock once.
	var clockReads atomic.Int64
	c.cfg.Now = func() time.Time {
		clockReads.Add(1)
		return f.now
	}
	c.reopen()
	draft := f.draft(nodeA, 1, cardJSON("x", "1"))
	var records []*record.Unverified
	for i := range replicas {
		replica := proto.CloneOf(draft)
		replica.GetInstance().Node = payNode(i)
		records = append(records, f.sign(nodeA, replica))
	}
	c.admit(t, records...)
	equal(t, "instances", c.Counts().Instances, replicas)
	if reads := clockReads.Load(); reads > replicas/16 {
		t.Fatalf("the clock was read %d times for %d replicas", reads, replicas)
	}
}

func TestWithdrawalsNameABoundedNumberOfUnknownInstances(t *testing.T) {
	t.Parallel()
	f := newForge()
	c := f.open(t)
	withdrawNaming := func(sequence int, nodes ...string) {
		withdrawal := f.instance(nodeA, uint64(sequence), "x", peerv1.Instance_STATE_WITHDRAWN)
		withdrawal.GetInstance().PassedOver = nodes
		c.admit(t, f.sign(nodeA, withdrawal))
	}
	const perWithdrawal = 256
	withdrawals := cardstore.MaxAwaitedPassedOver/perWithdrawal + 8
	for sequence := 1; sequence <= withdrawals; sequence++ {
		var nodes []string
		for i := range perWithdrawal {
			nodes = append(nodes, payNode(sequence*perWithdrawal+i))
		}
		withdrawNaming(sequence, nodes...)
	}
	stored := new(peerv1.Presence)
	c.edit(func(tx *bolt.Tx) {
		check(proto.Unmarshal(tx.Bucket([]byte("meta")).Get([]byte("presence")), stored))
	}, false)
	equal(t, "instances remembered", len(stored.GetPassedOver()), cardstore.MaxAwaitedPassedOver)

	c.admit(t, f.publish(nodeB, 1, cardJSON("x", "1")))
	withdrawNaming(withdrawals+1, nodeB)
	equal(t, "one that is held is still passed over", c.PassedOver("pay/x"), []string{nodeB})
}

// The race detector decides this test.
func TestQuotasCanBeReadDuringCommitsAndSweeps(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	offered := f.publish(nodeB, 1, cardJSON("y", "1"))
	var done atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for !done.Load() {
			c.MissingBlobs(offered)
		}
	})
	const namespaces = 20
	for i := range namespaces {
		own := f.publish(fmt.Sprintf("team%d/%016x", i, i), 1, cardJSON("x", "1"))
		check(c.Commit([]*record.Unverified{own}, f.blobs, nil))
		c.Sweep()
	}
	done.Store(true)
	reader.Wait()
	equal(t, "agents", c.Counts().Agents, namespaces+1)
}
