package main

import (
	"context"
	"fmt"
	"time"
)

const (
	// Either set of cards takes about 1 MB on the wire, where a card travels compressed,
	// both as written and as served. Only a small card's second form costs little.
	ordinaryCards             = 500
	largeCards, largeCardSize = 4, 330_000

	// headStart is how many bytes cross the path before the revocation, so that its queues are full.
	headStart = 16_000
)

// A backlog is a way to publish the cards that a revocation has to overtake.
type backlog struct {
	name     string
	cards    int
	requests [][]byte
}

func backlogs() []backlog {
	var ordinary, large [][]byte
	for a := range agent(ordinaryCards) {
		ordinary = append(ordinary, a.card(0))
	}
	for a := range agent(largeCards) {
		large = append(large, a.cardOfSize(0, largeCardSize))
	}
	return []backlog{
		{"a batch of cards", ordinaryCards, [][]byte{jsonArray(ordinary)}},
		{"cards sent one by one", ordinaryCards, ordinary},
		{"a few large cards", largeCards, large},
	}
}

func measureSlowLink(ctx context.Context, l *lab) (rows []row, err error) {
	for _, b := range backlogs() {
		var ours, theirs crossings
		for range pick(l, 3, 1) {
			if err := ours.measure(ctx, l, l.binary, b); err != nil {
				return nil, fmt.Errorf("%s: %w", b.name, err)
			}
			if l.baseline == "" {
				continue
			}
			if err := theirs.measure(ctx, l, l.baseline, b); err != nil {
				return nil, fmt.Errorf("baseline: %s: %w", b.name, err)
			}
		}
		rows = append(rows, ours.rows(b)...)
		if l.baseline != "" {
			rows = append(rows, ofBaseline(theirs.rows(b))...)
		}
	}
	return rows, nil
}

// crossings is what went over the slow path, in each round.
type crossings struct {
	revocationSeconds, cardSeconds, megabytes []float64
}

func (c *crossings) rows(b backlog) []row {
	return []row{
		{Name: "Revocation behind " + b.name, Unit: "s", Ours: c.revocationSeconds, Target: atMost(2)},
		{Name: "  all the cards have arrived", Unit: "s", Ours: c.cardSeconds},
		{Name: "  bytes that crossed", Unit: "MB", Ours: c.megabytes},
	}
}

// measure runs one round, in an empty lab.
func (c *crossings) measure(ctx context.Context, l *lab, binary string, b backlog) error {
	l.clear()
	f, err := l.startSplitFleet(ctx, binary)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, l.giveUp, errGaveUp)
	defer cancel()
	before, err := f.far.received()
	if err != nil {
		return err
	}
	began := time.Now()
	if err := f.publish(ctx, b, before+headStart); err != nil {
		return err
	}
	revocation, err := f.revoke(ctx)
	if err != nil {
		return err
	}
	if err := f.awaitFar(ctx, agent(0).namespace(), b.cards); err != nil {
		return err
	}
	c.revocationSeconds, c.cardSeconds = append(c.revocationSeconds, revocation.Seconds()), append(c.cardSeconds, time.Since(began).Seconds())
	after, err := f.far.received()
	c.megabytes = append(c.megabytes, (after-before)/1e6)
	return err
}
