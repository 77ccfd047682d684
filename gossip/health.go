package gossip

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// peerHealth is what has gone wrong between this node and its peers.
type peerHealth struct {
	// undialable is why the last peer could not dial this node back.
	undialable string
	dropped    int
	// offences is by the id of the credential's key, since a peer chooses its own id.
	offences map[string]offence
}

type offence struct {
	at   time.Time
	what string
}

// ban refuses the credential of a peer that sent what no honest node would, for a while.
func (g *Gossip) ban(l *link, cause error) {
	what := fmt.Sprintf("dropped peer %q (credential %s of namespace %s): %v", l.peer.GetName(), l.conn.peer.KeyID, l.conn.peer.Namespace, cause)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.dropped++
	maps.DeleteFunc(g.offences, func(_ string, o offence) bool { return time.Since(o.at) > problemLife })
	if g.offences == nil {
		g.offences = make(map[string]offence)
	}
	credential := l.conn.peer.KeyID
	if _, known := g.offences[credential]; !known {
		g.log.Warn("dropped a peer", "peer", l.peer.GetName(), "credential", credential, "error", cause)
	}
	g.offences[credential] = offence{time.Now(), what}
	if len(g.offences) > maxOffences {
		delete(g.offences, g.offenders()[maxOffences])
	}
}

// offenders lists the credentials in offences, the latest first. It needs mu.
func (g *Gossip) offenders() []string {
	return slices.SortedFunc(maps.Keys(g.offences), func(a, b string) int { return g.offences[b].at.Compare(g.offences[a].at) })
}

func (g *Gossip) isBanned(credential string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	o, ok := g.offences[credential]
	return ok && time.Since(o.at) < banTime
}

// noteDialBack records whether a peer could dial this node back. Only after a success does
// this node join the pool, where a member that nobody reaches is declared dead over and
// over.
func (g *Gossip) noteDialBack(peer *peerv1.Hello, failure string) {
	if failure == "" {
		g.reachable.Store(true)
		g.wake()
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.undialable = fmt.Sprintf("%q got %.200q", peer.GetName(), failure)
}

// Stats are the counts that status reports.
type Stats struct {
	Links int
	// Dropped counts links ended for a hostile record.
	Dropped int
}

// Stats counts links and refusals.
func (g *Gossip) Stats() Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Stats{Links: len(g.graph.Load().own.GetLinks()), Dropped: g.dropped}
}

// Problems says in sentences what is wrong, and what to do.
func (g *Gossip) Problems() []string {
	return slices.Concat(g.dialProblems(), g.syncProblems(), g.peerProblems(), g.clockProblems())
}

func (g *Gossip) dialProblems() (problems []string) {
	graph, named := g.graph.Load(), make(map[string]bool)
	for _, j := range g.joins {
		if state := g.stateOf(j, graph); state.err != nil {
			problems = append(problems, fmt.Sprintf("%v; check --join, that a node of this fleet runs there, and that its peer port is open", state.err))
			for _, address := range state.open {
				named[address] = true
			}
		}
	}
	attempts := g.addresses.all()
	for _, address := range slices.Sorted(maps.Keys(attempts)) {
		if foreign, ok := errors.AsType[*signing.ForeignError](attempts[address].err); ok && !named[address] {
			problems = append(problems, fmt.Sprintf("cannot link to %s: %v; nothing crosses, and the address may have been reused", address, foreign))
		}
	}
	return problems
}

func (g *Gossip) peerProblems() (problems []string) {
	address := g.self.Node().GetAddress()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.undialable != "" && !g.reachable.Load() {
		problems = append(problems, fmt.Sprintf("no peer can dial this node at %s (%s); it works over the links that it opens, and --advertise sets another address",
			address, g.undialable))
	}
	offenders := g.offenders()
	for _, credential := range offenders[:min(len(offenders), maxOffencesShown)] {
		if o := g.offences[credential]; time.Since(o.at) < problemLife {
			problems = append(problems, o.what+"; that credential may have been stolen")
		}
	}
	return problems
}

func (g *Gossip) clockProblems() []string {
	for _, l := range g.allLinks() {
		if skew := time.Duration(l.skew.Load()); skew.Abs() > notableSkew {
			now := g.now()
			return []string{fmt.Sprintf("this node's clock reads %s and that of %q reads %s; set both by NTP",
				record.Stamp(now), l.peer.GetName(), record.Stamp(now.Add(skew)))}
		}
	}
	return nil
}
