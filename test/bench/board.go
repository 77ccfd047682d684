package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/internal/wake"
)

// A board notes when each member of a crowd first saw each piece of news.
type board struct {
	mu      sync.Mutex
	seen    map[string]map[int]time.Time
	reports map[string]int
	failure error
	changed wake.Signal
}

func newBoard() *board {
	return &board{seen: map[string]map[int]time.Time{}, reports: map[string]int{}, changed: wake.New()}
}

// The news that members report. Changes have a name that both kinds of crowd can carry.
func joined(member int) string            { return fmt.Sprint("joined-", member) }
func lost(member int) string              { return fmt.Sprint(lostPrefix, member) }
func changed(member, revision int) string { return fmt.Sprintf("changed-%d-%d", member, revision) }

const lostPrefix = "lost-"

func (b *board) note(member int, news string) {
	now := time.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.seen[news] == nil {
		b.seen[news] = map[int]time.Time{}
	}
	if _, again := b.seen[news][member]; !again {
		b.seen[news][member] = now
	}
	b.reports[news]++
	b.changed.Notify()
}

func (b *board) forget(news string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.seen, news)
}

// fail records that a member can no longer report, so that silence is not taken for good news.
func (b *board) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failure = err
}

// losses counts the reports that a member was lost.
func (b *board) losses() (count int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for news, reports := range b.reports {
		if strings.HasPrefix(news, lostPrefix) {
			count += reports
		}
	}
	return count, b.failure
}

// times returns when those of the members that have seen news saw it.
func (b *board) times(news string, members []int) (times []time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, member := range members {
		if at, ok := b.seen[news][member]; ok {
			times = append(times, at)
		}
	}
	return times
}

// await returns when the first and the last of the members saw news. Only one
// goroutine may wait at a time.
func (b *board) await(ctx context.Context, news string, members []int, patience time.Duration) (first, last time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		times := b.times(news, members)
		if len(times) == len(members) {
			return slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare), nil
		}
		select {
		case <-b.changed:
		case <-ctx.Done():
			_, failure := b.losses()
			return first, last, fmt.Errorf("only %d of %d members saw %s: %w", len(times), len(members), news, errors.Join(ctx.Err(), failure))
		}
	}
}
