package main

import (
	"context"
	"time"
)

const (
	crowdSize = 30
	// patience ends a wait for news of a member. It is no promise of speed.
	patience = 60 * time.Second
	// settleTime lets the work of joining end before anything is measured.
	settleTime = 3 * time.Second
)

// A crowd is crowdSize processes that gossip: our nodes, or Serf's agents.
type crowd struct {
	system
	board *board
	host  string
	// live lists the members that run. pids has every member that ever did.
	live, pids []int
}

// A system is what differs between the kinds of crowd. Its members report to the crowd's board.
type system interface {
	// start runs the next member, which joins the first.
	start(ctx context.Context, member int) (pid int, err error)
	// change makes a member announce its next revision.
	change(ctx context.Context, member, revision int) error
}

// fill starts members until crowdSize run, and returns once each knows of all.
func (c *crowd) fill(ctx context.Context) error {
	for len(c.live) < crowdSize {
		member := len(c.pids)
		pid, err := c.start(ctx, member)
		if err != nil {
			return err
		}
		c.live, c.pids = append(c.live, member), append(c.pids, pid)
	}
	for _, member := range c.live {
		if _, _, err := c.board.await(ctx, joined(member), c.live, patience); err != nil {
			return err
		}
	}
	return nil
}

// startCrowds starts one of each kind, and lets them settle.
func (l *lab) startCrowds(ctx context.Context) (nodes, serfs *crowd, err error) {
	if nodes, err = l.nodeCrowd(ctx, l.binary, nodeHost); err != nil {
		return nil, nil, err
	}
	serfs = l.serfCrowd()
	for _, c := range []*crowd{serfs, nodes} {
		if err := c.fill(ctx); err != nil {
			return nil, nil, err
		}
	}
	return nodes, serfs, pause(ctx, settleTime)
}
