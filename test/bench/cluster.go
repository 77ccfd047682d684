package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const seedCount = 2

// A cluster is many nodes in several regions, which all join the same seeds. Each
// runs in a slot, which decides its region and its card. The first slots are the seeds.
type cluster struct {
	clusterSpec
	lab   *lab
	dir   string
	seeds []string
	// nodes has the latest node of each slot.
	nodes   []*e2e.Node
	started int
}

type clusterSpec struct {
	binary, host string
	// Each agent runs in as many neighbouring slots as replicas says.
	size, replicas int
}

// newCluster issues the credentials and writes the cards, and starts nothing.
func (l *lab) newCluster(ctx context.Context, spec clusterSpec) (_ *cluster, err error) {
	c := &cluster{clusterSpec: spec, lab: l, nodes: make([]*e2e.Node, spec.size)}
	if c.dir, err = l.folder(); err != nil {
		return nil, err
	}
	fleet, err := e2e.NewFleet(ctx, e2e.Binary(c.binary), c.dir, "bench")
	if err != nil {
		return nil, err
	}
	for member := range c.agents() {
		a := agentOf(member)
		if _, err := fleet.Credential(ctx, a.namespace()); err != nil {
			return nil, err
		}
		if err := os.WriteFile(c.cardFile(a), a.card(0), 0o600); err != nil {
			return nil, err
		}
	}
	for range seedCount {
		c.seeds = append(c.seeds, l.address(c.host))
	}
	return c, nil
}

// startCluster returns one whose nodes all find every agent up.
func (l *lab) startCluster(ctx context.Context, spec clusterSpec) (*cluster, error) {
	c, err := l.newCluster(ctx, spec)
	if err != nil {
		return nil, err
	}
	if err := c.startAll(ctx); err != nil {
		return nil, err
	}
	_, err = c.awaitConverged(ctx)
	return c, err
}

func (c *cluster) agents() int             { return c.size / c.replicas }
func (c *cluster) cardFile(a agent) string { return filepath.Join(c.dir, a.name()+".json") }

// startAll starts the seeds, and as soon as they listen all the others.
func (c *cluster) startAll(ctx context.Context) error {
	slots := make([]int, c.size)
	for i := range slots {
		slots[i] = i
	}
	if err := c.start(ctx, slots[:seedCount]); err != nil {
		return err
	}
	return c.start(ctx, slots[seedCount:])
}

// start runs a new node in each of the slots at once, and returns when all listen.
func (c *cluster) start(ctx context.Context, slots []int) error {
	var starts errgroup.Group
	for _, slot := range slots {
		// A Fleet starts one node at a time, so each node has its own, on the same folder.
		fleet, spec := e2e.OpenFleet(e2e.Binary(c.binary), c.dir), c.nextSpec(slot)
		c.lab.adopt(fleet)
		starts.Go(func() (err error) {
			c.nodes[slot], err = fleet.Start(ctx, spec)
			return err
		})
	}
	return starts.Wait()
}

// nextSpec gives a slot's next node a new name and data folder, and a new port unless it is a seed.
func (c *cluster) nextSpec(slot int) e2e.Spec {
	c.started++
	listen := c.lab.address(c.host)
	if slot < seedCount {
		listen = c.seeds[slot]
	}
	a := agentOf(slot / c.replicas)
	flags := []string{"--listen", listen, "--region", fmt.Sprint("region-", slot%c.lab.regions), "--card", c.cardFile(a)}
	for _, seed := range c.seeds {
		flags = append(flags, "--join", seed)
	}
	return e2e.Spec{Name: fmt.Sprint("node-", c.started), Namespace: a.namespace(), Flags: flags}
}

// awaitConverged returns a time by which every node had found every agent up. It
// waits for one node at a time, so as to take little from the nodes' cores, and
// passes over them again until a pass has to wait for none.
func (c *cluster) awaitConverged(ctx context.Context) (converged time.Time, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.lab.giveUp, errGaveUp)
	defer cancel()
	for {
		checks := 0
		for _, n := range c.nodes {
			if err := poll(ctx, 50*time.Millisecond, func() error { checks++; return c.findsAll(ctx, n) }); err != nil {
				return converged, err
			}
		}
		if checks == c.size && !converged.IsZero() {
			return converged, nil
		}
		converged = time.Now()
	}
}

func (c *cluster) findsAll(ctx context.Context, n *e2e.Node) error {
	body, err := n.Get(ctx, "/v1/agents?limit=1&status=up")
	if err != nil {
		return fmt.Errorf("%s: %w", n.Name, err)
	}
	found, err := decodeAnswer(body)
	if err == nil && found.Total != c.agents() {
		return fmt.Errorf("%s finds %d agents up, of %d", n.Name, found.Total, c.agents())
	}
	return err
}

// unfinished counts the nodes that do not find every agent up, or do not answer in time.
func (c *cluster) unfinished(ctx context.Context) (count int, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	answers := make(chan error, c.size)
	for _, n := range c.nodes {
		go func() { answers <- c.findsAll(ctx, n) }()
	}
	for range c.nodes {
		answer := <-answers
		if answer != nil {
			count++
		}
		if errors.Is(answer, syscall.ECONNREFUSED) {
			err = fmt.Errorf("a node has ended: %w", answer)
		}
	}
	return count, err
}

// settle leaves the nodes alone, without the connections that lookups left open.
func (l *lab) settle(ctx context.Context) error {
	http.DefaultClient.CloseIdleConnections()
	return pause(ctx, pick(l, 30*time.Second, settleTime))
}

// trafficDuring returns the bytes a second that a node receives, on average, while wait runs.
func (c *cluster) trafficDuring(ctx context.Context, wait func() error) (float64, error) {
	before, err := gossipBytes(ctx, c.host)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := wait(); err != nil {
		return 0, err
	}
	after, err := gossipBytes(ctx, c.host)
	return (after - before) / time.Since(began).Seconds() / float64(c.size), err
}
