package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/record"
)

// A step is one thing that can happen to a fleet. m runs, and is not stopping.
type step struct {
	do func(t *trial, m *machine)
	// gentle steps must never cost a running node its contact.
	gentle bool
	weight int
}

var steps = []step{
	{(*trial).change, true, 4},
	{(*trial).withdraw, true, 3},
	{(*trial).changeMany, true, 1},
	{(*trial).restart, true, 2},
	{(*trial).restartAround, true, 1},
	{(*trial).replacePods, true, 2},
	{(*trial).replacePodsShortOfCPU, true, 1},
	{(*trial).joinSlowly, true, 1},
	{(*trial).replaceCredential, true, 1},
	{(*trial).renewCredential, true, 1},
	{(*trial).setClock, true, 1},
	{(*trial).backUp, true, 2},
	{(*trial).crash, false, 2},
	{(*trial).freeze, false, 1},
	{(*trial).killPods, false, 1},
	{(*trial).loseDisk, false, 1},
	{(*trial).restore, false, 2},
	{(*trial).cutOff, false, 4},
	{(*trial).slowDown, false, 1},
	{func(t *trial, _ *machine) { t.heal() }, false, 2},
	{(*trial).skipTime, false, 3},
	{(*trial).revoke, false, 1},
}

func (t *trial) takeStep(isGentle bool) {
	var choices []step
	for _, s := range steps {
		if s.gentle || !isGentle {
			choices = append(choices, slices.Repeat([]step{s}, s.weight)...)
		}
	}
	if m, s := t.someMachine(), pick(t.world, choices); m != nil {
		if !s.gentle {
			t.disturb()
		}
		s.do(t, m)
	}
}

// someMachine returns one that runs and is not stopping, or nil.
func (t *trial) someMachine() *machine {
	candidates := slices.DeleteFunc(t.running(), func(p *process) bool { return p.leaving })
	if len(candidates) == 0 {
		return nil
	}
	return pick(t.world, candidates).machine
}

func (t *trial) change(m *machine) {
	name, size := t.agentName(), cardSize
	if t.oneIn(8) {
		size = 40 << 10
	}
	t.say("%s publishes %s, of %d bytes", m.name, name, size)
	m.edit(name, size)
	m.process.publish()
}

func (t *trial) withdraw(m *machine) {
	for range 4 {
		if len(m.agents) == 0 {
			m = t.someMachine()
		}
	}
	if len(m.agents) > 0 {
		name := pick(t.world, m.agents).name
		t.say("%s withdraws %s", m.name, name)
		m.edit(name, 0)
		m.process.publish()
	}
}

func (t *trial) changeMany(m *machine) {
	t.say("%s publishes 20 agents", m.name)
	for i := range 20 {
		m.edit(fmt.Sprint("many-", i), cardSize)
	}
	m.process.publish()
}

// startLater starts a machine again, unless something else has by then.
func (t *trial) startLater(m *machine, low, high time.Duration) {
	t.after(t.between(low, high), func() {
		if m.process == nil && t.byAddress[m.address] == m {
			m.run(t.seeds)
		}
	})
}

func (t *trial) restart(m *machine) {
	t.say("%s restarts", m.name)
	m.process.stop()
	t.startLater(m, 10*time.Millisecond, 4*time.Second)
}

// restartAround restarts at once every node that links m, or its region, to the rest of the fleet. Only
// the grace then keeps the two sides in contact. That does not hold through several such waves at once,
// so the fleet has time to close its surplus links before, and to open new ones after.
func (t *trial) restartAround(m *machine) {
	const rest = settleTime / 2
	t.run(rest)
	isInside := func(other *machine) bool { return other == m }
	if len(t.regions) > 1 && t.oneIn(2) {
		isInside = func(other *machine) bool { return other.region == m.region }
	}
	for _, p := range t.running() {
		if !p.leaving && !isInside(p.machine) && p.isLinkedTo(isInside) {
			t.restart(p.machine)
		}
	}
	t.run(rest)
}

func (t *trial) replacePods(m *machine) { t.replace(m, "stops", (*process).stop) }

func (t *trial) replacePodsShortOfCPU(m *machine) {
	t.shortenCPU()
	t.replacePods(m)
	t.run(t.between(0, 2*presence.Freshness))
	t.overload = 0
}

// joinSlowly adds a node whose first sync takes as long as in a fleet of 100,000 agents.
func (t *trial) joinSlowly(beside *machine) {
	m, span := t.addMachine(beside.region, beside.credential), t.between(0, 25*time.Second)
	t.say("%s joins, and takes %s to sync", m.name, span)
	m.edit(t.agentName(), cardSize)
	m.run(t.seeds)
	m.process.busyUntil = t.now + span
}

func (t *trial) shortenCPU() {
	t.overload = t.between(10*time.Millisecond, 300*time.Millisecond)
	t.say("the fleet is short of CPU, with waits of up to %s", t.overload)
}

func (t *trial) killPods(m *machine) { t.replace(m, "is killed", (*process).kill) }

// replace ends up to a tenth of the fleet at once, and starts others with new addresses and disks.
func (t *trial) replace(m *machine, how string, end func(*process)) {
	for count := 1 + t.random.IntN(max(1, len(t.running())/10)); count > 0 && m != nil; count, m = count-1, t.someMachine() {
		if slices.Contains(t.seeds, m.address) {
			continue
		}
		next := t.addMachine(m.region, m.credential)
		for _, a := range m.agents[:min(len(m.agents), 3)] {
			next.edit(a.name, cardSize)
		}
		t.say("%s %s, and %s replaces it", m.name, how, next.name)
		end(m.process)
		delete(t.byAddress, m.address)
		t.startLater(next, 0, time.Second)
	}
}

// renewCredential gives a key new dates, as an issuer does. Its links and instances stay under the old ones.
func (t *trial) renewCredential(m *machine) {
	t.say("%s renews its credential", m.name)
	renewed := *m.credential.identity
	renewed.NotAfter = renewed.NotAfter.Add(time.Hour)
	m.credential = &credential{identity: &renewed, chain: t.newBlob(chainSize)}
	m.process.publish()
	t.run(time.Second)
}

func (t *trial) replaceCredential(m *machine) {
	t.say("%s gets a new credential", m.name)
	t.reissue(m)
	t.run(time.Second) // A node that stopped before its peers had the new chain would look killed.
}

func (t *trial) reissue(m *machine) {
	if m.credential = t.issue(m.credential.identity.Namespace); m.process != nil {
		m.process.publish()
	}
}

func (t *trial) setClock(m *machine) {
	m.skew = t.between(-10*time.Minute, 10*time.Minute)
	t.say("the clock of %s is off by %s", m.name, m.skew)
}

func (t *trial) crash(m *machine) {
	t.say("%s crashes", m.name)
	if m.process.kill(); t.oneIn(2) {
		t.startLater(m, 0, 10*time.Second)
	}
}

// freeze counts as a cut, since that is how it looks to the others.
func (t *trial) freeze(m *machine) {
	span := t.between(0, 15*time.Second)
	t.say("%s is frozen for %s", m.name, span)
	m.process.frozenUntil = max(m.process.frozenUntil, t.now+span)
	t.calmFrom += span
	t.cutsMade++
	t.reviewPools()
	t.after(span, t.reviewPools)
}

func (t *trial) loseDisk(m *machine) {
	t.say("%s loses its disk", m.name)
	m.process.kill()
	m.wipe()
	delete(t.backups, m)
	t.startLater(m, 0, 3*time.Second)
}

func (t *trial) backUp(m *machine) {
	t.say("%s is backed up", m.name)
	t.backups[m] = m.store.(*tableStore).clone()
}

func (t *trial) restore(m *machine) {
	if at := slices.IndexFunc(t.machines, func(m *machine) bool { return t.backups[m] != nil && m.process != nil }); at >= 0 {
		m = t.machines[at]
	} else {
		t.backUp(m)
		return
	}
	t.say("%s is restored", m.name)
	m.process.kill()
	m.store, t.restored[m.id] = t.backups[m], true
	delete(t.backups, m)
	t.startLater(m, 0, 3*time.Second)
}

func (t *trial) cutOff(m *machine) {
	what, isInside := m.name, func(other *machine) bool { return other == m }
	switch t.random.IntN(3) {
	case 0:
		what, isInside = m.region.name, func(other *machine) bool { return other.region == m.region }
	case 1:
		inside := map[*machine]bool{m: true}
		for range t.random.IntN(len(t.machines)) {
			inside[pick(t.world, t.machines)] = true
		}
		what, isInside = fmt.Sprintf("a group of %d", len(inside)), func(other *machine) bool { return inside[other] }
	}
	way := pick(t.world, []string{"both ways", "both ways", "inwards", "outwards"})
	t.say("%s is cut off, %s", what, way)
	t.cutsMade++
	t.setCuts(append(t.cuts, func(from, to *machine) bool {
		return way != "inwards" && isInside(from) && !isInside(to) || way != "outwards" && !isInside(from) && isInside(to)
	}))
}

func (t *trial) slowDown(m *machine) {
	t.say("the way to %s slows to 256 kbit/s", m.region.name)
	m.region.rate, t.wasSlow = 32_000, true
}

func (t *trial) heal() {
	if len(t.cuts) > 0 {
		t.say("the network heals")
		t.disturb()
		t.setCuts(nil)
	}
	for _, r := range t.regions {
		r.rate = 0
	}
}

// skipTime steps every wall clock. No sum of the steps comes near the end of a lease, where nodes
// whose clocks differ rightly disagree on what has expired.
func (t *trial) skipTime(*machine) {
	span := pick(t.world, []time.Duration{9 * time.Hour, 25 * time.Hour, 49 * time.Hour, 14 * 24 * time.Hour, 35 * 24 * time.Hour})
	t.say("%s pass", span)
	t.skipped += span
	for _, p := range t.running() {
		t.after(t.between(0, time.Second), p.publish)
	}
}

func (t *trial) revoke(through *machine) {
	m := pick(t.world, t.machines)
	if identity := m.credential.identity; t.revoked[identity.KeyID] == nil {
		t.say("the key of %s is revoked through %s", m.name, through.name)
		t.revoked[identity.KeyID] = t.sign(nil, record.RevokeKey(identity.KeyID, through.clock()))
		through.process.merge([]*signed{t.revoked[identity.KeyID]}, record.Origin{})
	}
}
