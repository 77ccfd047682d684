package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// signaturesPerAgent is what the gate must verify: the record's, and one of the card's.
const signaturesPerAgent = 2

func measureSync(ctx context.Context, l *lab) ([]row, error) {
	c, err := l.sharedCatalog(ctx)
	if err != nil {
		return nil, err
	}
	verify, err := prepareVerifying(namespaceSize)
	if err != nil {
		return nil, err
	}
	yardstick := fmt.Sprintf("%d signatures each", signaturesPerAgent)
	first := row{Name: "First sync of 10,000 agents", Unit: "ms", Peer: yardstick, Target: atMost(3)}
	restart := row{Name: "Restart to first answer", Unit: "ms", Peer: yardstick, Target: atMost(2)}
	resident := row{Name: "Node with 10,000 agents: resident", Unit: "MB", Target: under(120)}
	peak := row{Name: "  at its peak", Unit: "MB"}
	for round := range pick(l, 3, 1) {
		var n *e2e.Node
		err := errors.Join(
			timeInto(&first.Theirs, verify),
			timeInto(&first.Ours, func() (err error) { n, err = c.syncNewNode(ctx, round); return err }))
		if err != nil {
			return nil, err
		}
		if err := l.weigh(ctx, n, c.lookups, &resident, &peak); err != nil {
			return nil, err
		}
		if err := n.Stop(); err != nil {
			return nil, err
		}
		err = errors.Join(
			timeInto(&restart.Theirs, verify),
			timeInto(&restart.Ours, func() error { return restartAndAsk(ctx, n, c.lookups[round]) }))
		if err != nil {
			return nil, err
		}
		n.Kill()
	}
	return []row{first, restart, resident, peak}, nil
}

func timeInto(millis *[]float64, work func() error) error {
	began := time.Now()
	err := work()
	*millis = append(*millis, time.Since(began).Seconds()*1000)
	return err
}

// syncNewNode starts a node with an empty data folder, and returns once it finds every agent up.
func (c *catalog) syncNewNode(ctx context.Context, round int) (*e2e.Node, error) {
	n, err := c.fleet.Start(ctx, e2e.Spec{Name: fmt.Sprint("newcomer-", round), Namespace: "callers", Join: []*e2e.Node{c.publisher}})
	if err != nil {
		return nil, err
	}
	return n, awaitAgents(ctx, n, "up", namespaceSize)
}

func restartAndAsk(ctx context.Context, n *e2e.Node, q lookup) error {
	if err := n.Start(ctx); err != nil {
		return err
	}
	return e2e.Await(ctx, func() error {
		body, err := n.Get(ctx, q.path())
		if err != nil {
			return err
		}
		return q.checkJSON(body)
	})
}

// weigh adds a node's memory to two rows, once it has answered a lookup for
// each agent and a text search, so that nothing is left to be built at first use.
func (l *lab) weigh(ctx context.Context, n *e2e.Node, lookups []lookup, resident, peak *row) error {
	for _, call := range append(httpCalls(lookups), searchCalls(1)...) {
		if _, err := call.send(ctx, n.API); err != nil {
			return err
		}
	}
	if err := pause(ctx, settleTime); err != nil {
		return err
	}
	now, err := memoryOf("VmRSS", n.PID())
	if err != nil {
		return err
	}
	most, err := memoryOf("VmHWM", n.PID())
	resident.Ours, peak.Ours = append(resident.Ours, now), append(peak.Ours, most)
	return err
}

// prepareVerifying returns work that hashes and verifies the signatures of that
// many agents, with the standard library, on all cores.
func prepareVerifying(agents int) (func() error, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	const recordSize = 200
	card := agent(0).card(0)
	messages := [signaturesPerAgent][]byte{card[:recordSize], card}
	signatures := make([][]byte, agents*signaturesPerAgent)
	for i := range signatures {
		digest := sha256.Sum256(messages[i%signaturesPerAgent])
		if signatures[i], err = ecdsa.SignASN1(rand.Reader, key, digest[:]); err != nil {
			return nil, err
		}
	}
	return func() error {
		var cores errgroup.Group
		count := runtime.GOMAXPROCS(0)
		for core := range count {
			cores.Go(func() error {
				for i := core * len(signatures) / count; i < (core+1)*len(signatures)/count; i++ {
					if digest := sha256.Sum256(messages[i%signaturesPerAgent]); !ecdsa.VerifyASN1(&key.PublicKey, digest[:], signatures[i]) {
						return errors.New("a good signature does not verify")
					}
				}
				return nil
			})
		}
		return cores.Wait()
	}, nil
}
