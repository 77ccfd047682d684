package gossip

import (
	"errors"
	"maps"
	"sync"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// An addressBook remembers how dialling each address has gone.
type addressBook struct {
	mu      sync.Mutex
	entries map[string]attempt
	// former is the former neighbours that a node dialled at its start, and when.
	former   []string
	formerAt time.Time
}

type attempt struct {
	busy bool
	// at is when the last attempt ended, err how, and leadsTo whom it reached.
	at       time.Time
	err      error
	leadsTo  incarnation
	failures int
	// lookedUp is when a --join name or the plan last led here.
	lookedUp time.Time
}

func (a attempt) isSelf() bool { return errors.Is(a.err, errSelf) }

func newAddressBook() *addressBook { return &addressBook{entries: make(map[string]attempt)} }

// begin reports whether address may be dialled now, and if so notes that it is.
func (b *addressBook) begin(address string, maxWait time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := b.entries[address]
	wait := min(tickInterval/2<<min(a.failures, 10), maxWait)
	if a.isSelf() {
		// Behind a load balancer the next attempt may reach another node.
		wait = resolveInterval
	}
	if a.busy || time.Since(a.at) < wait {
		return false
	}
	a.busy = true
	b.entries[address] = a
	return true
}

func (b *addressBook) finish(address string, peer *peerv1.Hello, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := attempt{at: time.Now(), err: err, lookedUp: b.entries[address].lookedUp}
	if err != nil {
		a.failures = b.entries[address].failures + 1
	} else {
		a.leadsTo = incarnationOf(peer)
	}
	b.entries[address] = a
}

// lookup returns the last attempt on an address, and keeps it from being pruned.
func (b *addressBook) lookup(address string) attempt {
	b.mu.Lock()
	defer b.mu.Unlock()
	a, ok := b.entries[address]
	if ok {
		a.lookedUp = time.Now()
		b.entries[address] = a
	}
	return a
}

// dialling counts the addresses that are being dialled.
func (b *addressBook) dialling(addresses []string) (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, address := range addresses {
		if b.entries[address].busy {
			n++
		}
	}
	return n
}

func (b *addressBook) noteFormer(addresses []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.former, b.formerAt = addresses, time.Now()
}

// awaitsFormer reports whether a former neighbour may yet answer promptly.
func (b *addressBook) awaitsFormer() bool {
	b.mu.Lock()
	former, at := b.former, b.formerAt
	b.mu.Unlock()
	return time.Since(at) < tickInterval && b.dialling(former) > 0
}

func (b *addressBook) all() map[string]attempt {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.entries)
}

func (b *addressBook) prune() {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.entries, func(_ string, a attempt) bool {
		return !a.busy && min(time.Since(a.at), time.Since(a.lookedUp)) > 2*slowRetry
	})
}
