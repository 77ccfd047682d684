package ledger_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

type result int

const (
	won result = iota
	lost
	unknown
	notApplied
)

func resultOf(err error) result {
	switch {
	case err == nil:
		return won
	case errors.Is(err, fault.ErrConflict):
		return lost
	case strings.Contains(err.Error(), "was not applied"):
		return notApplied
	}
	return unknown
}

// swap is an apply, as a compare-and-swap on the id of the policy.
type swap struct{ from, to string }

// register is what the policy should behave as. An operation with no input reads it.
func register() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return "" },
		Step: func(state, input, output any) (bool, any) {
			s, isSwap := input.(swap)
			switch {
			case !isSwap:
				return output == state, state
			case output == notApplied:
				return true, state
			case state == s.from:
				return output != lost, s.to
			}
			return output != won, state
		},
	}
}

func TestConcurrentAppliesAreLinearizableUnderFaults(t *testing.T) {
	seeds := uint64(3)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			var operations []porcupine.Operation
			founded(t, seed, func(f *fleet) { operations = f.contend(seed) })
			counts := make(map[any]int)
			for _, op := range operations[:len(operations)-1] {
				counts[op.Output]++
			}
			t.Logf("%d won, %d lost, %d unknown, %d not applied", counts[won], counts[lost], counts[unknown], counts[notApplied])
			if counts[won] < 5 || counts[lost] < 5 {
				t.Error("there was too little contention to prove anything")
			}
			if !porcupine.CheckOperations(register(), operations) {
				t.Errorf("not linearizable: %+v", operations)
			}
		})
	}
}

// contend has every node apply policies while voters are cut off in turn. The last
// operation reads the policy that all have in the end.
func (f *fleet) contend(seed uint64) (operations []porcupine.Operation) {
	var mu sync.Mutex
	var clients sync.WaitGroup
	end := time.Now().Add(90 * time.Second)
	for client, n := range f.Nodes {
		random := rand.New(rand.NewPCG(seed, uint64(client)))
		clients.Go(func() {
			for i := 0; time.Now().Before(end); i++ {
				op := f.swap(n, fmt.Sprintf("client-%d/try-%d", client, i))
				mu.Lock()
				operations = append(operations, op)
				mu.Unlock()
				time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
			}
		})
	}
	random := rand.New(rand.NewPCG(seed, math.MaxUint64))
	for turn := 0; time.Now().Before(end); turn++ {
		victim := []*fullsim.Node{f.voters[turn%len(f.voters)]}
		time.Sleep(time.Duration(random.IntN(8000)) * time.Millisecond)
		if random.IntN(3) == 0 {
			f.CutOneWay(f.Nodes, victim)
		} else {
			f.Cut(victim, f.Nodes)
		}
		time.Sleep(time.Duration(2000+random.IntN(8000)) * time.Millisecond)
		f.Heal()
	}
	clients.Wait()

	f.awaitCheckpoints(f.voters...)
	final := f.member.Store().Policy().Rules.ID
	now := time.Now().UnixNano()
	return append(operations, porcupine.Operation{Call: now, Return: now, Output: string(final[:])})
}

func (f *fleet) swap(n *fullsim.Node, blocked string) porcupine.Operation {
	rules := f.rules(n, blocked)
	op := porcupine.Operation{Input: swap{string(rules.GetRules().GetPredecessor()), string(rules.ID[:])}, Call: time.Now().UnixNano()}
	op.Output = resultOf(n.ApplyPolicy(f.T.Context(), rules.Signed))
	op.Return = time.Now().UnixNano()
	if op.Output == unknown {
		op.Return = math.MaxInt64
	}
	return op
}
