package fullsim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/record"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/fault"
)

// A stepKind is one thing that can happen to a machine, or around it.
type stepKind struct {
	weight  int
	applies func(*machine) bool
	// do notes the step in the transcript, and takes it.
	do func(*trial, *machine)
}

func stepKinds() []stepKind {
	always := func(*machine) bool { return true }
	up := (*machine).Running
	down := func(m *machine) bool { return !m.Running() }
	able := func(m *machine) bool { return m.Running() && !m.revoked }
	// Raft is safe only while a voter's disk never goes back, and live only while most keep theirs.
	plain := func(m *machine) bool { return !m.Config.Voter }
	return []stepKind{
		{20, able, (*trial).publish},
		{14, func(m *machine) bool { return able(m) && len(m.author.published()) > 0 }, (*trial).withdraw},
		{12, able, (*trial).publishPrivate},
		{3, able, (*trial).withdrawPrivate},
		{3, up, (*trial).stop},
		{4, up, (*trial).crash},
		{24, down, (*trial).start},
		{2, plain, (*trial).loseDisk},
		{8, func(m *machine) bool { return plain(m) && m.backup == nil && len(m.author.published()) > 0 }, (*trial).backUp},
		{12, func(m *machine) bool { return m.backup != nil && m.author.restore == nil }, (*trial).restore},
		{7, up, (*trial).applyPolicy},
		{2, up, (*trial).revokeKey},
		{1, up, (*trial).revokeNamespace},
		{16, func(m *machine) bool { return m.revoked }, (*trial).reissue},
		{3, always, (*trial).skewClock},
		{2, always, (*trial).passDays},
		{5, always, (*trial).partition},
		{2, always, (*trial).cutOneWay},
		{4, always, (*trial).heal},
		{1, always, func(tr *trial, _ *machine) { tr.recover() }},
	}
}

// step draws a kind and a machine until the one applies to the other.
func (tr *trial) step() {
	var lots []stepKind
	for _, kind := range stepKinds() {
		lots = append(lots, slices.Repeat([]stepKind{kind}, kind.weight)...)
	}
	for {
		if kind, m := oneOf(tr, lots), oneOf(tr, tr.machines); kind.applies(m) {
			kind.do(tr, m)
			return
		}
	}
}

// agentNames are few, so that cards replace each other and nodes share agents.
func agentNames() []string { return []string{"ledger", "scorer"} }

func (tr *trial) publish(m *machine) {
	said := m.author.last
	w := tr.say(m, oneOf(tr, agentNames()), false)
	tr.note("%s publishes %s", m, w)
	card, err := agentcard.Read(fmt.Appendf(nil, `{
		"name": %q, "description": "A simulated agent.", "version": "%d.0.0",
		"supportedInterfaces": [{"url": "https://%s.example/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]
	}`, w.name, w.serial, m))
	tr.must(err)
	_, err = m.Publish([]*agentcard.Card{card}, 0, record.Weight{})
	if errors.Is(err, fault.ErrUnavailable) && m.Unsynced() != nil {
		tr.note("%s refuses, since it is cut off in its first sync", m)
		tr.words, m.author.last = tr.words[:w.serial], said // So no node may ever serve it.
		return
	}
	tr.must(err)
}

func (tr *trial) withdraw(m *machine) {
	name := oneOf(tr, m.author.published())
	tr.note("%s withdraws %s", m, name)
	err := m.Withdraw(m.namespace+"/"+name, "")
	// A restored node may have learnt from the fleet that the agent is gone.
	forestalled := errors.Is(err, fault.ErrNotFound) && tr.inDoubt(m, name)
	if !forestalled {
		tr.must(err)
	}
	tr.say(m, name, true).unsaid = forestalled
}

func (tr *trial) start(m *machine) {
	tr.note("%s starts", m)
	tr.boot(m)
}

func (tr *trial) stop(m *machine) {
	tr.note("%s stops", m)
	m.Stop()
}

// crash keeps only what had reached the file, as a kill does.
func (tr *trial) crash(m *machine) {
	tr.note("%s crashes", m)
	written := m.Backup()
	m.Crash()
	m.Restore(written)
	m.witness.forgetAfter(time.Now().Add(-writeDelay))
}

func (tr *trial) loseDisk(m *machine) {
	tr.note("%s crashes and loses its disk", m)
	m.Crash()
	m.LoseDisk()
	m.author.last, m.witness = nil, witness{}
}

func (tr *trial) backUp(m *machine) {
	tr.note("%s is backed up", m)
	m.backup = &backup{disk: m.Backup(), last: slices.Clone(m.author.last), words: len(tr.words)}
}

// restore happens to a machine at most once, so that its history has one fork.
func (tr *trial) restore(m *machine) {
	tr.note("%s crashes and starts from its backup", m)
	m.Crash()
	m.Restore(m.backup.disk)
	m.author.readClock(m.Now())
	m.author.last, m.witness = m.backup.last, witness{}
	m.author.restore = &fork{from: m.backup.words, to: len(tr.words), clock: m.author.latestClock}
	tr.boot(m)
}

func (tr *trial) skewClock(m *machine) {
	skew := (time.Duration(tr.random.Int64N(int64(2*maxClockError))) - maxClockError).Round(time.Second)
	tr.note("%s has its clock set %s from the true time", m, skew)
	m.author.readClock(m.Now())
	m.StepClock(tr.Now().Add(skew).Sub(m.Now()))
}

// passDays reaches a renewal, a lease's end, the forgetting of a withdrawal, or far
// beyond, with whatever is stopped or cut off staying so. No sum of these is one
// lease exactly: there, nodes disagree on what has expired for as long as their
// clocks differ, and healing takes that long.
func (tr *trial) passDays(*machine) {
	d := oneOf(tr, []time.Duration{9, 25, 49, 14 * 24}) * time.Hour
	tr.note("%s pass", d)
	tr.StepClocks(d)
}

func (tr *trial) partition(m *machine) {
	inside, outside := tr.split(m)
	tr.note("%v and %v are cut apart", nodeNames(inside), nodeNames(outside))
	tr.Cut(inside, outside)
}

func (tr *trial) cutOneWay(m *machine) {
	from, to := tr.split(m)
	if tr.random.IntN(2) == 0 {
		from, to = to, from
	}
	tr.note("what %v send to %v is dropped", nodeNames(from), nodeNames(to))
	tr.CutOneWay(from, to)
}

func (tr *trial) heal(*machine) {
	tr.note("all cuts heal")
	tr.Heal()
}

// split sets m, its region or a random group around it against the rest, or its
// region against one other, which leaves a way round through a third.
func (tr *trial) split(m *machine) (inside, outside []*Node) {
	shape := tr.random.IntN(4)
	for _, n := range tr.Nodes {
		if n == m.Node || shape == 1 && tr.random.IntN(2) == 0 || shape > 1 && n.Config.Region == m.Config.Region {
			inside = append(inside, n)
		} else {
			outside = append(outside, n)
		}
	}
	if shape == 3 {
		outside = tr.inRegion(oneOf(tr, outside).Config.Region)
	}
	return inside, outside
}

func nodeNames(nodes []*Node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Config.Name)
	}
	return names
}
