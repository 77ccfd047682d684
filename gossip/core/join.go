package core

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
)

// A join is one --join target and the addresses that it stands for.
type join struct {
	target    string
	resolved  bool
	addresses []string
	err       error // of the last lookup
	failing   bool  // as last logged
}

// resolved keeps the last addresses after a failed lookup, since DNS is often what an outage
// takes away.
func (c *Core) resolved(e Resolved) {
	for _, j := range c.joins {
		if j.target != e.Target {
			continue
		}
		c.changed = c.changed || !j.resolved
		if j.resolved, j.err = true, e.Err; e.Err == nil {
			j.addresses = e.Addresses
		}
	}
}

// A joinState is how far a target has got.
type joinState struct {
	// joined: an address leads to another node that is in contact.
	// alone: every address leads to this node.
	// reached: every address leads to this node or to one in contact.
	// tried: every address has had an answer or failed.
	joined, alone, reached, tried bool
	// open is the addresses that lead to no node in contact.
	open []string
	// failure is why one of them does not.
	failure error
}

// stateOf takes an address that a node in contact advertises to lead to that node.
func (c *Core) stateOf(j *join) joinState {
	isNamed := len(j.addresses) > 0
	state := joinState{tried: j.resolved, alone: isNamed, reached: isNamed, failure: j.err}
	for _, address := range j.addresses {
		a := cmp.Or(c.attempts[address], new(attempt))
		if _, isAdvertised := c.graph.Advertiser(address); c.graph.InContact(a.leadsTo) || isAdvertised && address != c.node.GetAddress() {
			state.joined, state.alone = true, false
			continue
		}
		state.open = append(state.open, address)
		state.alone, state.reached, state.tried = state.alone && a.isSelf(), state.reached && a.isSelf(), state.tried && a.tried
		if a.err != nil && !a.isSelf() {
			state.failure = a.err
		}
	}
	if state.reached || state.joined && c.synced {
		state.failure = nil
	}
	return state
}

func (c *Core) isJoin(address string) bool {
	return slices.ContainsFunc(c.joins, func(j *join) bool { return slices.Contains(j.addresses, address) })
}

func (c *Core) allJoins(holds func(joinState) bool) bool {
	return !slices.ContainsFunc(c.joins, func(j *join) bool { return !holds(c.stateOf(j)) })
}

// isFounder reports whether --join names no other node.
func (c *Core) isFounder() bool { return c.allJoins(func(s joinState) bool { return s.alone }) }

func (j *join) describe(failure error) error {
	return fmt.Errorf("cannot join %s: %w", j.target, failure)
}

// dialJoins dials, each with a chance, the addresses that lead to no node in contact.
func (c *Core) dialJoins(chance float64) {
	var open []string
	for _, j := range c.joins {
		state := c.stateOf(j)
		open = append(open, state.open...)
		for _, address := range j.addresses {
			if a := c.attempts[address]; a != nil && !slices.Contains(state.open, address) {
				a.referrals = 0
			}
		}
		switch {
		case state.failure != nil && !j.failing:
			j.failing = true
			c.do(Log{slog.LevelWarn, "cannot join; will keep trying", []slog.Attr{slog.String("join", j.target), slog.Any("error", j.describe(state.failure))}})
		case state.failure == nil && state.joined && j.failing:
			j.failing = false
			c.do(Log{slog.LevelInfo, "joined", []slog.Attr{slog.String("join", j.target)}})
		}
	}
	c.Random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
	// Those that have yet to be tried go first.
	slices.SortStableFunc(open, func(a, b string) int { return cmp.Compare(c.timesFailed(a), c.timesFailed(b)) })
	for dials := 0; len(open) > 0 && dials < maxRedials && c.dialling[toJoin] < maxRedials*maxRedials; open = open[1:] {
		if c.dialling[toJoin] > 0 && c.now.Uptime < rejoinWait+c.patience() {
			return // One is most often enough, and the others are then in contact.
		}
		if (chance >= 1 || c.Random.Float64() < chance) && c.dialAddress(open[0], toJoin) {
			dials++
		}
	}
}

func (c *Core) timesFailed(address string) int {
	if a := c.attempts[address]; a != nil {
		return a.failures
	}
	return 0
}
