package core

import (
	"errors"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

const (
	requestTimeout = 5 * time.Minute
	// budgetLife is how long an idle link trusts what it has learnt of its path's speed.
	budgetLife = 5 * time.Second
	// replyTime is how long one reply should keep a path busy.
	replyTime = 250 * time.Millisecond
	// recordSize and summarySize are about what one takes in a reply.
	recordSize, summarySize = 384, 512
)

// An inbox is what a link has yet to fetch and admit. Each side pulls for itself, so each sets
// its own pace and knows when it is up to date.
type inbox struct {
	// These are the offers whose records have yet to be asked for: the rules that a reconcile has
	// found, what the peer has named as news, and the rest of what a reconcile has found.
	ruleIDs, newsIDs, foundIDs []*offer
	lanes                      [laneCount]lane
	waiting                    []*offer
	groups                     []*group
	load                       int // the weight of all its offers

	// onReply is set while a request, made at askedAt, is unanswered. fetching is the offers
	// whose records it asks for.
	onReply  func(*peerv1.Reply) error
	askedAt  time.Duration
	fetching []*offer
	// budget is how many bytes the next reply may take.
	budget int
}

func (l *link) receiveChanges(changes *peerv1.Changes) error {
	ids, err := splitIDs(changes.GetIds())
	if err != nil {
		return err
	}
	records, err := l.decode(changes.GetRecords())
	if err != nil {
		return err
	}
	var cards record.Blobs
	if len(changes.GetBlobs()) > 0 {
		cards = make(record.Blobs, len(changes.GetBlobs()))
		for _, blob := range changes.GetBlobs() {
			cards.Add(blob)
		}
	}

	for _, id := range ids {
		if !l.core.Replica.Has(id) && l.hasRoom(false) {
			l.take(&offer{group: l.tail(), id: id})
		}
	}
	for _, rec := range records {
		ids = append(ids, rec.ID)
		if l.core.Replica.Has(rec.ID) || !l.hasRoom(rec.FleetWide()) {
			continue
		}
		o := &offer{group: l.tail(), id: rec.ID, record: rec, pushed: true}
		if rec.Published() {
			o.card = cards[rec.BodyHash()]
		}
		l.take(o)
	}
	l.unqueue(ids)
	return nil
}

// hasRoom reports whether the inbox can take a change. If not, a reconcile will find it.
func (l *link) hasRoom(isRule bool) bool {
	if l.load < l.core.Limits.MaxInbox || isRule && l.load < 2*l.core.Limits.MaxInbox {
		return true
	}
	l.reconcile(0)
	return false
}

// decode skips a record of a kind that this version does not know.
func (l *link) decode(envelopes []*peerv1.SignedRecord) (records []*record.Unverified, _ error) {
	for _, signed := range envelopes {
		rec, err := l.core.Replica.Decode(signed)
		if record.IsHostile(err) {
			return nil, err
		} else if err == nil {
			records = append(records, rec)
		}
	}
	return records, nil
}

func (l *link) advanceInbox() {
	if l.isOpen() {
		l.endWaits()
		l.advanceReconcile()
		for l.advanceGroups() {
		}
	}
	for i := range l.lanes {
		l.advanceLane(laneID(i))
	}
	switch {
	case !l.isOpen():
	case l.onReply == nil:
		l.askNext()
	case l.core.now.Uptime-l.askedAt > requestTimeout:
		l.close(errors.New("it left a request unanswered"))
	}
}

// askNext makes the most urgent request. It fetches no faster than the store admits.
func (l *link) askNext() {
	queued := len(l.lanes[newsLane].queue) + len(l.lanes[cardLane].queue)
	switch {
	case l.askForBlobs(ruleLane):
	case l.askForRecords(&l.ruleIDs):
	case l.comparesRules() && l.askToCompare():
	case l.askForBlobs(newsLane):
	case queued < l.core.Limits.MaxOutbox && l.askForRecords(&l.newsIDs):
	case l.askForBlobs(cardLane):
	case queued >= maxBatch:
	case l.askForRecords(&l.foundIDs):
	case len(l.waiting) < l.core.Limits.MaxOutbox:
		l.askToCompare()
	}
}

func (l *link) request(request *peerv1.Request, onReply func(*peerv1.Reply) error) {
	if l.core.now.Uptime-l.askedAt > budgetLife {
		l.budget = l.core.Limits.MinBudget // The path may have slowed since.
	}
	l.onReply, l.askedAt = onReply, l.core.now.Uptime
	l.send(&peerv1.Frame{Kind: &peerv1.Frame_Request{Request: request}})
}

// perRequest is how many items of a size the next reply has room for.
func (l *link) perRequest(size int) int { return max(1, min(l.budget/size, maxBatch)) }

func (l *link) receiveReply(reply *peerv1.Reply, took time.Duration) error {
	onReply := l.onReply
	if onReply == nil {
		return violation("it answered a request that was not made")
	}
	l.onReply = nil
	l.touch()
	l.noteRoundTrip(l.core.now.Uptime - l.askedAt - took)
	l.adjustBudget(replySize(reply), took)
	return onReply(reply)
}

// adjustBudget goes by the time in which a reply's bytes came, which neither distance nor a busy
// peer lengthens.
func (l *link) adjustBudget(size int, took time.Duration) {
	const growth = 4
	if took < replyTime/growth {
		l.budget = max(l.budget, growth*size)
	} else {
		l.budget = int(int64(size) * int64(replyTime) / int64(took))
	}
	l.budget = max(l.core.Limits.MinBudget, min(l.budget, l.core.Limits.MaxBudget))
}

func replySize(reply *peerv1.Reply) int {
	size := len(reply.GetPart())
	for _, summary := range reply.GetSummaries() {
		size += len(summary.GetIds()) + len(summary.GetFingerprints())
	}
	for _, signed := range reply.GetRecords() {
		size += signedSize(signed)
	}
	for _, blob := range reply.GetBlobs() {
		size += len(blob)
	}
	return size
}

func (l *link) askForRecords(queue *[]*offer) (asked bool) {
	var ids []byte
	for len(*queue) > 0 && len(l.fetching) < l.perRequest(recordSize) {
		if o := pop(queue); l.core.Replica.Has(o.id) {
			o.finish()
		} else if o.claim() {
			l.fetching, ids = append(l.fetching, o), append(ids, o.id[:]...)
		}
	}
	if len(ids) > 0 {
		l.request(&peerv1.Request{Kind: &peerv1.Request_Records{Records: ids}}, l.receiveRecords)
	}
	return len(ids) > 0
}

func (l *link) receiveRecords(reply *peerv1.Reply) error {
	covered := int(reply.GetCovered())
	if covered == 0 || covered > len(l.fetching) {
		return violation("it answered for %d records of %d", covered, len(l.fetching))
	}
	records, err := l.decode(reply.GetRecords())
	if err != nil {
		return err
	}
	asked := l.fetching
	l.fetching = nil
	for i, o := range asked {
		at := slices.IndexFunc(records, func(rec *record.Unverified) bool { return rec.ID == o.id })
		switch {
		case at >= 0:
			o.record, records[at] = records[at], records[0]
			records = records[1:]
			o.route()
		case i < covered:
			o.finish() // The peer has replaced it.
		default:
			o.route()
		}
	}
	return nil
}

// abandonInbox drops the offers that need more from the peer, and all if it is not to be believed.
func (l *link) abandonInbox() {
	offers := slices.Concat(l.ruleIDs, l.newsIDs, l.foundIDs, l.waiting, l.fetching)
	for _, g := range l.groups {
		g.open += len(g.held)
		offers = append(offers, g.held...)
	}
	l.ruleIDs, l.newsIDs, l.foundIDs, l.waiting, l.fetching, l.groups = nil, nil, nil, nil, nil, nil
	wasClosed := l.closed
	l.closed = true // So that no offer is routed back here.
	for i := range l.lanes {
		offers = append(offers, l.lanes[i].abandon(l.ending == nil && l.hasRules && laneID(i) != cardLane)...)
	}
	for _, o := range offers {
		if o.awaits = nil; !o.admitting {
			o.finish()
		}
	}
	l.closed = wasClosed
}
