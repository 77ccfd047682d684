package main

import (
	"context"
	"time"
)

// measureIdle leaves both crowds alone, side by side. A full run lasts as long as
// the slowest timer of either, so that its cost is counted.
func measureIdle(ctx context.Context, l *lab) ([]row, error) {
	if err := l.startMeter(ctx); err != nil {
		return nil, err
	}
	nodes, serfs, err := l.startCrowds(ctx)
	if err != nil {
		return nil, err
	}
	var ours, theirs idleCosts
	for range 2 {
		err := ours.watch(ctx, nodes, func() error {
			return theirs.watch(ctx, serfs, func() error { return pause(ctx, pick(l, time.Minute, 5*time.Second)) })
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
		{Name: "Idle node among 30: traffic received", Unit: "B/s", Ours: ours.traffic, Peer: "Serf", Theirs: theirs.traffic, Target: atMost(4)},
	}, nil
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
