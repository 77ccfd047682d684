package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// News is pushed whole along one tree in each region, and from the region where it was signed
// over each link to another. So a card reaches each node about once, with no round trip.
// Every other link carries its id a little later, and a node that still lacks it asks. A tree
// that is wrong, or a node that withholds, therefore costs only delay.
//
// What is pushed is held to a window, and the rest is pulled at the receiver's pace. So little
// ever waits on a slow path, and a revocation, which obeys no window, is soon across.

const (
	// idDelay is how long news has to arrive by the tree before other links name it.
	// A node record that brings nobody into contact has only nodeIDDelay, since it may say that
	// the tree is broken.
	idDelay     = 150 * time.Millisecond
	nodeIDDelay = 10 * time.Millisecond
	// openingRecordDelay is how long a node has to replace the record of its start.
	openingRecordDelay = 20 * time.Second
	// maxPushed is the most instances that are pushed whole when they come together.
	maxPushed = 16
)

// An outbox is the changes that a peer has yet to be told of. They go in one frame, ids first,
// so a node record never overtakes the news of a card.
type outbox struct {
	ids            []record.ID
	records        []*peerv1.SignedRecord
	blobs          [][]byte
	size           int // of the records and blobs
	sendAt, sentAt time.Duration
	// overflowed is set if ids were dropped, so that the peer must reconcile.
	overflowed bool
	// unconfirmed is how many bytes the peer may not have read, and asked how many of them the
	// answer to a ping will confirm.
	unconfirmed, asked int
}

func (c *Core) merged(e Merged) {
	for _, rec := range e.Records {
		if node := rec.GetNode(); node != nil {
			c.noteNode(node, e.Origin)
		}
		if c.isPremature(rec) {
			c.premature[rec.Key.Node] = premature{rec.ID, c.now.Uptime + openingRecordDelay}
		}
	}
	if slices.ContainsFunc(e.Records, (*record.Verified).MayBar) {
		c.enforceBars(slices.ContainsFunc(e.Records, (*record.Verified).MayRevoke))
	}
	tree, decidesImports := c.graph.Tree(), slices.ContainsFunc(e.Records, (*record.Verified).DecidesImports)
	for _, l := range c.links {
		if l.isOpen() {
			l.forward(e, slices.Contains(tree, l.incarnation()))
		}
		if l.isOpen() && decidesImports {
			l.reconcile(0) // For the imports that came first, and were refused.
		}
	}
}

// A premature is a node's opening record, which is passed on only if no other has replaced it in time.
type premature struct {
	id    record.ID
	until time.Duration
}

func (c *Core) isPremature(rec *record.Verified) bool {
	return record.IsOpening(rec.GetNode()) && c.now.Wall.Sub(rec.Time()).Abs() < openingRecordDelay
}

func (c *Core) forwardPremature() {
	if len(c.premature) == 0 {
		return
	}
	for _, node := range slices.Sorted(maps.Keys(c.premature)) {
		p := c.premature[node]
		if c.now.Uptime < p.until {
			continue
		}
		delete(c.premature, node)
		for _, l := range c.links {
			if l.isOpen() && c.Replica.Has(p.id) {
				l.queueID(p.id, idDelay)
			}
		}
	}
}

func (l *link) forward(e Merged, inTree bool) {
	isOwn := e.Origin.Peer == ""
	for _, rec := range e.Records {
		claim := l.core.claims[rec.ID]
		if !l.kinds.Has(rec.Key.Kind) || !l.mayCarry(rec) || claim.isOfferedBy(l) || l.core.isPremature(rec) {
			continue
		}
		node, instance := rec.GetNode(), rec.GetInstance()
		leavesRegion := l.isFar() && node.GetRegion()+instance.GetRegion() == l.ours.GetRegion()
		// What had to be pulled may have reached the rest of the tree by now.
		followsTree := inTree && (isOwn || claim != nil && claim.pushed)
		// This node's own record may be what says that the tree is broken.
		isUrgent := isOwn && instance == nil
		isBulk := e.Origin.Reconciled || node == nil && len(e.Records) > maxPushed
		switch {
		case rec.FleetWide():
			l.send(changesFrame(&peerv1.Changes{Records: []*peerv1.SignedRecord{rec.Signed}}))
		case !isBulk && (isUrgent || leavesRegion || followsTree):
			l.queueWhole(rec)
		case isUrgent || leavesRegion || inTree:
			l.queueID(rec.ID, 0)
		case node != nil && claim != nil && !claim.wasHeld:
			l.queueID(rec.ID, nodeIDDelay)
		default:
			l.queueID(rec.ID, idDelay)
		}
	}
}

// mayCarry reports whether the peer can read a record. One that cannot would take it for a forgery, and ban this node.
func (l *link) mayCarry(rec *record.Verified) bool {
	return rec.Protocol() <= l.peer.GetProtocol() && (l.peer.GetTakesHeaders() || !rec.HeaderOnly)
}

// queueWhole queues as much of a record as the window has room for. One with no new card says
// who is in contact or healthy, and has more room.
func (l *link) queueWhole(rec *record.Verified) {
	room, size := l.core.Limits.Window-l.unconfirmed-l.size, signedSize(rec.Signed)
	if rec.Card == nil {
		room += 2 * l.core.Limits.Window
	}
	if size > room {
		l.queueID(rec.ID, 0)
		return
	}
	l.sendAfter(0)
	l.records, l.size = append(l.records, rec.Envelope()), l.size+size
	if rec.Card != nil && size+len(rec.Card.Blob) <= room {
		l.blobs, l.size = append(l.blobs, rec.Card.Blob), l.size+len(rec.Card.Blob)
	}
}

func (l *link) queueID(id record.ID, delay time.Duration) {
	l.sendAfter(delay)
	if len(l.ids) == l.core.Limits.MaxOutbox {
		l.ids, l.overflowed = l.ids[:0], true
	}
	if !l.overflowed {
		l.ids = append(l.ids, id)
	}
}

func (o *outbox) isEmpty() bool { return len(o.ids) == 0 && len(o.records) == 0 && !o.overflowed }

func (l *link) sendAfter(delay time.Duration) {
	at := l.core.now.Uptime + delay
	if l.core.isOverloaded() {
		at = max(at, l.sentAt+l.core.patience()) // Fewer and fuller frames cost both ends less.
	}
	if l.isEmpty() || at < l.sendAt {
		l.sendAt = at
	}
	l.touch()
}

// unqueue drops the ids of records that the peer has shown it has.
func (o *outbox) unqueue(shown []record.ID) {
	if len(o.ids) > 0 {
		slices.SortFunc(shown, record.ID.Compare)
		o.ids = slices.DeleteFunc(o.ids, func(id record.ID) bool {
			_, found := slices.BinarySearchFunc(shown, id, record.ID.Compare)
			return found
		})
	}
}

func (l *link) sendChangesNow() {
	l.sendAt = 0
	l.sendChanges()
}

func (l *link) sendChanges() {
	isBlocked := len(l.records) == 0 && l.unconfirmed >= 2*l.core.Limits.Window
	if !l.isEmpty() && !isBlocked && l.core.waitUntil(l.sendAt) {
		if l.overflowed {
			l.askToReconcile(0)
		}
		if changes := (&peerv1.Changes{Ids: record.JoinIDs(l.ids), Records: l.records, Blobs: l.blobs}); len(changes.GetIds()) > 0 || len(l.records) > 0 {
			l.send(changesFrame(changes))
			l.unconfirmed += len(changes.GetIds()) + l.size
		}
		l.outbox = outbox{ids: l.ids[:0], sentAt: l.core.now.Uptime, unconfirmed: l.unconfirmed, asked: l.asked}
	}
	if l.asked == 0 && l.unconfirmed >= l.core.Limits.Window*2/3 {
		l.askToConfirm()
	}
}

func (l *link) askToConfirm() {
	l.asked = cmp.Or(l.asked, l.unconfirmed)
	l.ping(&peerv1.Ping{WantsAnswer: true})
}

func (l *link) confirmSent() {
	l.unconfirmed, l.asked = l.unconfirmed-l.asked, 0
	l.touch()
}

func changesFrame(changes *peerv1.Changes) *peerv1.Frame {
	return &peerv1.Frame{Kind: &peerv1.Frame_Changes{Changes: changes}}
}

func signedSize(signed *peerv1.SignedRecord) int {
	return len(signed.GetRecord()) + len(signed.GetSignature())
}

const (
	idSize   = len(record.ID{})
	hashSize = len(record.Hash{})
)

func splitIDs(joined []byte) ([]record.ID, error) {
	if len(joined)%idSize != 0 {
		return nil, violation("it sent part of an id")
	}
	return record.SplitIDs(joined), nil
}
