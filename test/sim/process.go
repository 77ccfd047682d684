package sim

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// What a node's store takes for each record, and for each card.
const (
	recordTime = 100 * time.Microsecond
	cardTime   = 600 * time.Microsecond
	// shutdownTimeout is how long a node that stops waits for a peer to have its last records.
	shutdownTimeout = 2 * time.Second
)

// A machine is an address, with a clock, a credential and a disk.
type machine struct {
	*world
	name, address string
	region        *region
	credential    *credential
	// protocol is what its records say that it supports.
	protocol uint32
	// skew is how far its clock is ahead.
	skew time.Duration
	// agents is what its --card files say.
	agents []*agent

	id      string
	store   store
	process *process // nil unless it runs
	// received counts bytes, with IP, TCP and TLS.
	received int
}

// addMachine adds one with an empty disk, which does not run yet.
func (w *world) addMachine(in *region, by *credential) *machine {
	number := len(w.machines)
	m := &machine{
		world: w, name: fmt.Sprint("node-", number), address: fmt.Sprintf("10.%d.%d.%d:7420", number>>16, number>>8&0xff, number&0xff),
		region: in, credential: by, protocol: record.Protocol,
	}
	m.wipe()
	w.machines, w.byAddress[m.address] = append(w.machines, m), m
	return m
}

func (m *machine) wipe() {
	m.id, m.store = fmt.Sprintf("%s/%016x", m.credential.identity.Namespace, m.random.Uint64()), m.newStore(m)
}

func (m *machine) clock() time.Time { return epoch.Add(m.now + m.skipped + m.skew) }

// A process is one run of a node. It does for the core what package gossip does.
type process struct {
	*machine
	core      *core.Core
	start     uint64
	startedAt time.Duration
	stopped   bool
	// isNew is set if its disk had not had its first sync.
	isNew   bool
	state   core.State
	readyAt time.Duration
	// roundTrips is as last set.
	roundTrips map[string]uint32

	ends    map[core.LinkID]*end
	lastEnd core.LinkID
	// wakeAt is the time of its timer, and busyUntil when its store will be free.
	wakeAt, busyUntil time.Duration
	// Until frozenUntil it does nothing, as in a paused virtual machine.
	frozenUntil time.Duration
	pool        pool
	publisher
}

// joinTarget is the one --join name.
const joinTarget = "seeds"

// run starts a process that joins some addresses.
func (m *machine) run(join []string) {
	p := &process{machine: m, start: m.random.Uint64(), startedAt: m.now, isNew: !m.store.Synced(), ends: make(map[core.LinkID]*end)}
	m.process = p
	m.store.restart()
	m.store.sweep()
	p.core = core.New(core.Config{
		Replica: m.store, Self: p, Join: []string{joinTarget}, Limits: m.limits,
		Random: rand.New(rand.NewPCG(p.start, 1)), NewIndex: func() *topology.Index { return m.index },
	})
	p.step(core.Tick{})
	p.publish()
	p.step(core.Resolved{Target: joinTarget, Addresses: join})
}

func (p *process) Node() *peerv1.Node {
	return &peerv1.Node{Id: p.id, Start: p.start, Name: p.name, Region: p.region.name, Address: p.address, Protocol: p.protocol}
}

func (p *process) Identity() *signing.Identity { return p.credential.identity }

func (*process) AnswerSurvey(*peerv1.Survey) *peerv1.SurveyAnswer { return nil }

func (p *process) newEnd() *end {
	p.lastEnd++
	p.ends[p.lastEnd] = &end{process: p, id: p.lastEnd}
	return p.ends[p.lastEnd]
}

func (p *process) isLinkedTo(matches func(*machine) bool) bool {
	for _, e := range p.ends {
		if matches(e.other.process.machine) {
			return true
		}
	}
	return false
}

// kill ends the process at once. Its connections are reset.
func (p *process) kill() {
	if p.stopped {
		return
	}
	p.countProbes()
	p.stopped, p.process, p.core = true, nil, nil
	for _, id := range slices.Sorted(maps.Keys(p.ends)) {
		p.close(p.ends[id])
	}
}

// stop ends the process as a signal does.
func (p *process) stop() {
	p.leaving = true
	p.publish()
	p.step(core.Flush{Number: 2})
	p.after(shutdownTimeout, p.kill)
}

func (p *process) isFrozen() bool { return p.now < p.frozenUntil }

func (p *process) wake(at time.Duration) {
	if at == p.wakeAt {
		p.wakeAt = 0
		p.step(core.Tick{})
	}
}

func (p *process) step(event core.Event) {
	if p.stopped {
		return
	} else if p.isFrozen() {
		p.after(p.frozenUntil-p.now, func() { p.step(event) })
		return
	}
	for _, action := range p.core.Step(core.Time{Uptime: p.now - p.startedAt, Wall: p.clock()}, event) {
		if p.log != nil {
			fmt.Fprintf(p.log, "%s %s %s\n", p.now, p.name, p.describe(action))
		}
		p.act(action)
	}
	if _, isTick := event.(core.Tick); isTick && p.startedAt+p.core.Deadline() <= p.now {
		p.fail("a tick of %s leaves it no later deadline", p.name)
	}
	if at := max(p.startedAt+p.core.Deadline(), p.now); p.wakeAt == 0 || at < p.wakeAt {
		p.wakeAt = at
		p.queue.push(task{at: at + p.cpuWait(), process: p, due: at})
	}
}

// act makes no step itself, since that would overwrite the actions.
func (p *process) act(action core.Action) {
	p.note(uint64(p.now), p.start)
	switch a := action.(type) {
	case core.Send:
		size := 0
		for _, frame := range a.Frames {
			size += frameSize(frame)
		}
		p.note(uint64(a.Link), uint64(size))
		p.send(p.ends[a.Link], segment{frames: a.Frames, size: size})
	case core.Close:
		if _, isViolation := errors.AsType[core.Violation](a.Cause); isViolation {
			p.fail("%s takes %s for hostile: %w", p.name, p.ends[a.Link].other.process.name, a.Cause)
		}
		p.close(p.ends[a.Link])
	case core.Dial:
		p.dial(p, a.Address)
	case core.DialBack:
		p.connect(p, a.Peer.GetAddress(), func(answerer *process, err error) {
			if err == nil && answerer.start != a.Peer.GetStart() {
				err = errors.New("another node answers there")
			}
			p.step(core.DialledBack{Link: a.Link, Err: err})
		})
	case core.Admit:
		p.busyUntil = max(p.busyUntil, p.now) + p.cpuWait() + time.Duration(len(a.Records))*recordTime + time.Duration(len(a.Blobs))*cardTime
		p.after(p.busyUntil-p.now, func() { p.admit(a) })
	case core.SetPool:
		p.setPool(a.Members)
	case core.Flushed:
		p.after(0, p.kill)
	case core.Announce:
		p.announced = a.Node
		p.after(recordTime, p.publish)
	case core.SetContact:
		p.note(uint64(len(a.Came)), uint64(len(a.Gone)))
		a.Change = p.store.setContact(a)
		p.watcher.contactChanged(p, a)
	case core.SetRoundTrips:
		p.roundTrips = a.Millis
	case core.Reconciled:
		p.store.reconciled(a)
	case core.SetState:
		if p.state = a.State; a.Sync == core.Synced {
			p.store.setSynced()
		}
		if a.Ready && p.readyAt == 0 {
			p.readyAt = max(p.now, 1)
			p.watcher.becameReady(p)
		}
	}
}

func (p *process) admit(a core.Admit) {
	if p.stopped {
		return
	}
	var complete []*signed
	result := core.Admitted{Number: a.Number}
	for _, r := range a.Records {
		missing := missingBlobs(r, func(hash record.Hash) bool { return a.Blobs[hash] != nil || p.store.Blob(hash) != nil })
		if len(missing) > 0 {
			result.Incomplete = append(result.Incomplete, r)
		} else {
			complete = append(complete, p.byEnvelope[r.Signed])
		}
	}
	p.merge(complete, a.Origin)
	p.step(result)
}

func (p *process) merge(records []*signed, origin record.Origin) {
	var merged []*record.Verified
	concernsSelf := false
	for _, s := range records {
		if r := p.store.merge(s, origin.Peer != ""); r != nil {
			merged, concernsSelf = append(merged, r), concernsSelf || r.Key.Node == p.id || r.GetRevocation() != nil
			p.note(binary.BigEndian.Uint64(r.ID[:]))
			p.watcher.merged(p, s)
		}
	}
	if len(merged) > 0 {
		p.step(core.Merged{Records: merged, Origin: origin})
	}
	if concernsSelf && origin.Peer != "" {
		p.after(recordTime, p.publish)
	}
}
