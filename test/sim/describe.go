package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/record"
)

// describe writes an action for the log of a run.
func (p *process) describe(action core.Action) string {
	peer := func(link core.LinkID) string { return fmt.Sprintf("%s/%d", p.ends[link].other.process.name, link) }
	switch a := action.(type) {
	case core.Send:
		kinds := make([]string, len(a.Frames))
		for i, frame := range a.Frames {
			kinds[i] = fmt.Sprintf("%s(%d)", strings.TrimPrefix(fmt.Sprintf("%T", frame.GetKind()), "*peerv1.Frame_"), frameSize(frame))
			if changes := frame.GetChanges(); changes != nil {
				kinds[i] += fmt.Sprintf("[%d ids, %d records, %d cards]", len(changes.GetIds())/len(record.ID{}), len(changes.GetRecords()), len(changes.GetBlobs()))
			} else if reply := frame.GetReply(); reply != nil {
				kinds[i] += fmt.Sprintf("[%d summaries, %d records, %d blobs]", len(reply.GetSummaries()), len(reply.GetRecords()), len(reply.GetBlobs()))
			}
		}
		return fmt.Sprintf("sends %s %s", peer(a.Link), kinds)
	case core.Close:
		return fmt.Sprintf("closes %s: %v", peer(a.Link), a.Cause)
	case core.Admit:
		keys := make([]string, len(a.Records))
		for i, r := range a.Records {
			keys[i] = fmt.Sprintf("%s/%s#%d", p.nameOf(r.Key.Node), r.Key.Name, cmp.Or(uint64(r.GetNode().GetLinksVersion()), r.GetSequence()))
		}
		return fmt.Sprintf("admits %s from %s", keys, p.nameOf(a.Origin.Peer))
	case core.Announce:
		links := make([]string, len(a.Node.GetLinks()))
		for i, link := range a.Node.GetLinks() {
			links[i] = fmt.Sprintf("%s#%d", p.nameOf(link.GetId()), link.GetVersion())
		}
		return fmt.Sprintf("announces #%d %s, reachable %t, joining %t", a.Node.GetLinksVersion(), links, a.Node.GetReachable(), a.Node.GetJoining())
	case core.SetContact:
		var changes []string
		for _, id := range a.Gone {
			changes = append(changes, "-"+p.nameOf(id))
		}
		for _, came := range a.Came {
			changes = append(changes, "+"+p.nameOf(came.ID))
		}
		return fmt.Sprint("contact ", changes)
	case core.DialBack:
		return "dials back " + peer(a.Link)
	case core.SetPool:
		return fmt.Sprintf("pools with %d", len(a.Members))
	}
	return fmt.Sprintf("%T%+v", action, action)
}

// nameOf returns the name of the machine that has a node's id, or else the id.
func (w *world) nameOf(id string) string {
	if at := slices.IndexFunc(w.machines, func(m *machine) bool { return m.id == id }); at >= 0 {
		return w.machines[at].name
	}
	return id
}
