package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const idleRounds = 2

// idleRound lasts, in a full run, as long as the slowest timer, so that its cost is counted.
func (l *lab) idleRound(ctx context.Context) error {
	return pause(ctx, pick(l, time.Minute, 5*time.Second))
}

// measureIdle leaves both crowds alone, side by side.
func measureIdle(ctx context.Context, l *lab) ([]row, error) {
	if err := l.startMeter(ctx); err != nil {
		return nil, err
	}
	nodes, serfs, err := l.startCrowds(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.settle(ctx); err != nil {
		return nil, err
	}
	var ours, theirs idleCosts
	for range idleRounds {
		err := ours.watch(ctx, nodes, func() error {
			return theirs.watch(ctx, serfs, func() error { return l.idleRound(ctx) })
		})
		if err != nil {
			return nil, err
		}
	}
	return []row{
		{Name: "Idle node among 30: resident", Unit: "MB", Ours: ours.resident, Target: under(25)},
		{Name: "  beside Serf", Unit: "MB", Ours: ours.resident, Peer: "Serf", Theirs: theirs.resident},
		{Name: "  heap and stacks alone", Unit: "MB", Ours: ours.private, Peer: "Serf", Theirs: theirs.private},
		{Name: "Idle node among 30: share of a core", Unit: "%", Ours: ours.cpuPercent, Target: under(0.5)},
		{Name: "  beside Serf", Unit: "%", Ours: ours.cpuPercent, Peer: "Serf", Theirs: theirs.cpuPercent},
		{Name: "Idle node among 30: traffic received", Unit: "B/s", Ours: ours.traffic, Peer: "Serf", Theirs: theirs.traffic, Target: atMost(1.5)},
	}, nil
}

// measureIdleGrowth leaves two clusters alone, side by side, which differ only in size.
func measureIdleGrowth(ctx context.Context, l *lab) ([]row, error) {
	if err := l.startMeter(ctx); err != nil {
		return nil, err
	}
	large, err := l.startCluster(ctx, clusterSpec{binary: l.binary, host: nodeHost, size: slices.Max(l.sizes), replicas: 1})
	if err != nil {
		return nil, err
	}
	small, err := l.startCluster(ctx, clusterSpec{binary: l.binary, host: otherHost, size: crowdSize, replicas: 1})
	if err != nil {
		return nil, err
	}
	settling, err := large.awaitSteadyLinks(ctx)
	if err != nil {
		return nil, err
	}
	r := row{Name: fmt.Sprintf("Idle node among %d: traffic received", large.size), Unit: "B/s", Peer: "among 30", Target: atMost(1.15)}
	for range idleRounds {
		var amongFew float64
		amongMany, err := large.trafficDuring(ctx, func() (err error) {
			amongFew, err = small.trafficDuring(ctx, func() error { return l.idleRound(ctx) })
			return err
		})
		if err != nil {
			return nil, err
		}
		r.Ours, r.Theirs = append(r.Ours, amongMany), append(r.Theirs, amongFew)
	}
	// A fleet that had fallen apart would be quiet too.
	if unfinished, err := large.unfinished(ctx); err != nil || unfinished > 0 {
		return nil, errors.Join(fmt.Errorf("after idling, %d nodes do not find every agent up", unfinished), err)
	}
	return []row{r, {Name: "  before that, links changed for", Unit: "s", Ours: []float64{settling.Seconds()}}}, nil
}

// awaitSteadyLinks returns for how long the first node went on hearing of other links. Nodes that
// start short of CPU put some off, and each of those costs the fleet a record.
func (c *cluster) awaitSteadyLinks(ctx context.Context) (took time.Duration, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.lab.giveUp, errGaveUp)
	defer cancel()
	var before []byte
	for began := time.Now(); ; {
		peers, err := c.nodes[0].Get(ctx, "/v1/peers")
		if err != nil || bytes.Equal(peers, before) {
			return took, err
		}
		before, took = peers, time.Since(began)
		if err := c.lab.settle(ctx); err != nil {
			return 0, err
		}
	}
}

// idleCosts is what one member costs, in each round: the mean of rates, and the median of sizes.
type idleCosts struct {
	resident, private, cpuPercent, traffic []float64
}

func (costs *idleCosts) watch(ctx context.Context, c *crowd, wait func() error) error {
	used, err := c.during(ctx, wait)
	if err != nil {
		return err
	}
	costs.cpuPercent = append(costs.cpuPercent, 100*used.cpuSeconds/used.seconds/crowdSize)
	costs.traffic = append(costs.traffic, used.bytes/used.seconds/crowdSize)
	resident, err := memoryOf("VmRSS", c.pids...)
	if err != nil {
		return err
	}
	private, err := memoryOf("RssAnon", c.pids...)
	costs.resident, costs.private = append(costs.resident, resident), append(costs.private, private)
	return err
}
