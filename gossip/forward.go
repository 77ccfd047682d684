package gossip

import (
	"slices"

	"github.com/a2a-node/a2a-node/record"
)

// News of an instance travels with its card along a tree (tree.go), so that each
// node hears it once. The links off the tree carry its id a little later, so a
// tree that is wrong, or a node that withholds, costs only delay. Every other
// record goes over every link at once, since it may be what says that links broke.

// A routeInfo is the facts that decide the sendMode of one record on one link.
type routeInfo struct {
	origin record.Origin
	// batch is how many records came together.
	batch int
	// newCard is set if the record brought a card that this node did not have.
	newCard bool
	// leaving is set if the link leads out of the publisher's region.
	leaving bool
	role    treeRole
}

func (p routeInfo) sendMode() sendMode {
	switch {
	case p.origin.Reconciled && p.batch > maxEager:
		return sendID
	case p.origin.Reconciled:
		return sendRecord
	// Nobody can have a card before its publisher sends it, nor another region
	// before the publisher's does.
	case p.origin.Peer == "" || p.leaving || p.role == roleParent:
		if p.newCard && p.batch <= maxEager {
			return sendWithCard
		}
		return sendRecord
	case p.role == roleBackup:
		return sendIDLater
	default:
		return sendRecord
	}
}

// forward passes newly admitted records to every peer but the one that brought them.
func (g *Gossip) forward(records []*record.Verified, origin record.Origin) {
	if hasRevocation(records) {
		g.enforceRevocations()
	}
	trees := g.trees(records, origin)
	ofNodes := slices.ContainsFunc(records, func(r *record.Verified) bool { return r.GetNode() != nil })
	for _, l := range g.allLinks() {
		if l.peer.GetId() == origin.Peer {
			continue
		}
		if ofNodes {
			// A node record may restore contact, and must not overtake the cards.
			// Or it tells of a broken link, which may be the one they were to take.
			l.outbox.release()
		}
		l.queueRecords(records, origin, trees)
	}
	if ofNodes {
		g.wake()
	}
}

// trees gives the tree of each node whose instances are news among the records.
func (g *Gossip) trees(records []*record.Verified, origin record.Origin) map[string]tree {
	if origin.Peer == "" || origin.Reconciled {
		return nil
	}
	trees := make(map[string]tree)
	for _, rec := range records {
		if _, found := trees[rec.Key.Node]; !found && rec.GetInstance() != nil {
			trees[rec.Key.Node] = g.currentNumberedGraph().tree(rec.Key.Node)
		}
	}
	return trees
}

// currentNumberedGraph builds the numberedGraph only when a change has to be forwarded.
func (g *Gossip) currentNumberedGraph() *numberedGraph {
	graph, numbered := g.graph.Load(), g.numbered.Load()
	if numbered == nil || numbered.source != graph {
		numbered = newNumberedGraph(graph)
		g.numbered.Store(numbered)
	}
	return numbered
}

// queueRecords chooses each record's sendMode, and adds it to the outbox.
func (l *link) queueRecords(records []*record.Verified, origin record.Origin, trees map[string]tree) {
	changes := make([]change, 0, min(len(records), maxOutbox+1))
	for _, rec := range records {
		if len(changes) > maxOutbox || !slices.Contains(l.kinds, rec.Key.Kind) {
			continue
		}
		p := routeInfo{origin: origin, batch: len(records), newCard: rec.Card != nil}
		if instance := rec.GetInstance(); instance != nil {
			p.leaving = l.isFar() && instance.GetRegion() == l.ours.GetRegion()
			p.role = trees[rec.Key.Node].role(incarnationOf(l.peer))
		}
		changes = append(changes, change{rec.ID, p.sendMode()})
	}
	l.outbox.add(changes)
}
