package main

import (
	"context"
	"fmt"
	"time"
)

// connections is how many requests a load keeps in flight.
const connections = 32

// A load asks a server as fast as it answers, and returns the answers a second.
// One failed request fails it.
type load func(ctx context.Context, duration time.Duration) (float64, error)

// A contender is a server under a load, and what it did in each round.
type contender struct {
	name string
	pids []int
	load load

	rates, cpuMicros []float64
}

// contest gives each contender a turn in each round.
func (l *lab) contest(ctx context.Context, contenders ...*contender) error {
	for range pick(l, 4, 3) {
		for _, c := range contenders {
			if err := c.turn(ctx, pick(l, 2*time.Second, time.Second)); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	return nil
}

func (c *contender) turn(ctx context.Context, duration time.Duration) error {
	before, err := cpuTime(c.pids...)
	if err != nil {
		return err
	}
	rate, err := c.load(ctx, duration)
	if err != nil {
		return err
	}
	after, err := cpuTime(c.pids...)
	c.rates = append(c.rates, rate)
	c.cpuMicros = append(c.cpuMicros, float64((after-before).Microseconds())/(rate*duration.Seconds()))
	return err
}

// against compares rates, and the servers' CPU time, which leaves out the load generator's.
func (c *contender) against(peer *contender, name string, goal *target) []row {
	return []row{
		{Name: name, Unit: "/s", Ours: c.rates, Peer: peer.name, Theirs: peer.rates, Target: goal},
		{Name: "  server CPU for each", Unit: "us", Ours: c.cpuMicros, Peer: peer.name, Theirs: peer.cpuMicros},
	}
}
