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

	"github.com/dustin/go-humanize"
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
	restart, weights := restartRow(namespaceSize), newWeights(namespaceSize)
	for round := range pick(l, 3, 1) {
		var n *e2e.Node
		err := errors.Join(
			timeInto(&first.Theirs, verify),
			timeInto(&first.Ours, func() (err error) { n, err = c.syncNewNode(ctx, round); return err }))
		if err != nil {
			return nil, err
		}
		if err := l.weigh(ctx, n, c.lookups, weights); err != nil {
			return nil, err
		}
		if err := timeRestart(ctx, n, c.lookups[round], &restart); err != nil {
			return nil, err
		}
		n.Kill()
	}
	return append([]row{first, restart}, weights.rows()...), nil
}

func restartRow(agents int) row {
	return row{Name: "Restart to first answer, " + humanize.Comma(int64(agents)), Unit: "ms", Target: atMost(100)}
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

// timeRestart stops a node, and adds to a row the time from its start to its first right answer.
func timeRestart(ctx context.Context, n *e2e.Node, q lookup, restart *row) error {
	if err := n.Stop(); err != nil {
		return err
	}
	return timeInto(&restart.Ours, func() error {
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
	})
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
