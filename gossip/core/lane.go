package core

import (
	"crypto/sha256"
	"maps"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A laneID says how urgent a record is. Each lane goes to the store on its own, so none waits for
// a less urgent one.
type laneID int

const (
	ruleLane laneID = iota // revocations, policy and charters, and keys, which the cards after them need
	newsLane               // contact, health, and all else that brings no card
	cardLane
	laneCount
)

const (
	// maxRuleAdmissions is above one, since each waits for the disk after it has taken effect.
	maxRuleAdmissions = 8
	// A batch's cards take at most maxBatchSize bytes, inflated.
	maxBatchSize = 8 << 20
)

// A lane is offers whose records have come. They are cut into batches, and a batch is admitted
// once it has its blobs.
type lane struct {
	queue []*offer

	batch   []*offer
	blobs   record.Blobs
	missing []record.Hash
	// part is the start of the first missing blob, and received counts all bytes so far.
	part     []byte
	received int

	admitting int // batches
}

// enqueue takes an offer that has its record and its claim.
func (l *link) enqueue(o *offer) {
	var wanted bool
	if o.missing, wanted = l.core.Replica.MissingBlobs(o.record); !wanted {
		o.finish()
		return
	}
	id := newsLane
	if o.record.FleetWide() || o.record.GetKeyGrant() != nil && !o.reconciled {
		id = ruleLane
	} else if o.record.Published() && slices.Contains(o.missing, o.record.BodyHash()) {
		id = cardLane
	}
	l.lanes[id].queue = append(l.lanes[id].queue, o)
}

func (l *link) advanceLane(id laneID) {
	ln := &l.lanes[id]
	for {
		// While the store is busy, offers gather into a larger batch.
		isFree := l.mayAdmit(id)
		if len(ln.batch) == 0 && len(ln.queue) > 0 && (isFree || len(ln.queue) >= maxBatch/2) {
			l.cutBatch(ln)
		}
		if len(ln.batch) == 0 || len(ln.missing) > 0 || !isFree {
			return
		}
		l.admitBatch(ln)
	}
}

// mayAdmit has revocations and the policy come before any card that they may cover.
func (l *link) mayAdmit(id laneID) bool {
	rules := &l.lanes[ruleLane]
	switch {
	case id == ruleLane:
		return rules.admitting < maxRuleAdmissions
	case id == cardLane && len(rules.queue)+len(rules.batch)+rules.admitting > 0:
		return false
	}
	return l.hasRules && l.lanes[id].admitting == 0
}

// cutBatch takes about as many cards as a few replies carry.
func (l *link) cutBatch(ln *lane) {
	for size := 0; len(ln.queue) > 0 && len(ln.batch) < maxBatch && size < min(16*l.budget, maxBatchSize); {
		o := ln.queue[0]
		if len(ln.batch) > 0 && o.reconciled != ln.batch[0].reconciled {
			return
		}
		if pop(&ln.queue); l.core.Replica.Has(o.id) {
			o.finish()
			continue
		}
		ln.batch = append(ln.batch, o)
		for _, hash := range o.missing {
			if ln.blobs == nil {
				ln.blobs = make(record.Blobs)
			}
			isCard := o.record.Published() && hash == o.record.BodyHash()
			if isCard {
				size += int(o.record.GetInstance().GetBodySize())
			}
			if _, listed := ln.blobs[hash]; listed {
				continue
			}
			if ln.blobs[hash] = nil; isCard && o.card != nil {
				ln.blobs[hash] = o.card
			} else {
				ln.missing = append(ln.missing, hash)
			}
		}
	}
}

func (l *link) askForBlobs(id laneID) (asked bool) {
	ln := &l.lanes[id]
	if len(ln.missing) == 0 {
		return false
	}
	count := min(len(ln.missing), maxBatch)
	hashes := make([]byte, 0, count*hashSize)
	for _, hash := range ln.missing[:count] {
		hashes = append(hashes, hash[:]...)
	}
	request := &peerv1.Request{Kind: &peerv1.Request_Blobs{Blobs: hashes}, Offset: uint32(len(ln.part))}
	l.request(request, func(reply *peerv1.Reply) error { return ln.receiveBlobs(reply, count) })
	request.Budget = uint32(l.budget)
	return true
}

// receiveBlobs takes the reply to a request for the first count missing blobs.
func (ln *lane) receiveBlobs(reply *peerv1.Reply, count int) error {
	covered, part := int(reply.GetCovered()), reply.GetPart()
	ln.received += replySize(reply)
	if covered > count || covered == 0 && len(part) == 0 || ln.received > 4*maxBatchSize {
		return violation("it answered for %d blobs of %d, with %d bytes in all", covered, count, ln.received)
	}
	for i, blob := range reply.GetBlobs() {
		hash := record.Hash(sha256.Sum256(blob))
		// The first may complete a blob, unless the peer has dropped that one meanwhile.
		if i == 0 && len(ln.part) > 0 && !slices.Contains(ln.missing[:covered], hash) {
			blob = append(ln.part, blob...)
			hash = sha256.Sum256(blob)
		}
		if !slices.Contains(ln.missing[:covered], hash) {
			return violation("it sent blobs other than those asked for")
		}
		ln.blobs[hash] = blob
	}
	if covered > 0 {
		ln.missing, ln.part = ln.missing[covered:], nil
	}
	ln.part = append(ln.part, part...)
	return nil
}

func (l *link) admitBatch(ln *lane) {
	batch, blobs := ln.batch, ln.blobs
	*ln = lane{queue: ln.queue, admitting: ln.admitting + 1}
	maps.DeleteFunc(blobs, func(_ record.Hash, blob []byte) bool { return blob == nil })
	records := make([]*record.Unverified, len(batch))
	for i, o := range batch {
		records[i], o.admitting = o.record, true
	}
	l.notePartial(records)
	l.core.admit(Admit{Records: records, Blobs: blobs, Origin: record.Origin{Peer: l.peer.GetId(), Reconciled: batch[0].reconciled}}, func(result Admitted) {
		ln.admitting--
		l.touch()
		if record.IsHostile(result.Refusal) {
			l.close(result.Refusal)
		}
		for _, o := range batch {
			// Twice, since the store may drop a blob between MissingBlobs and Admit.
			if o.admitting = false; !o.retried && slices.Contains(result.Incomplete, o.record) {
				o.retried = true
				o.route()
			} else {
				o.finish()
			}
		}
	})
}

func (c *Core) admit(action Admit, done func(Admitted)) {
	c.admitted++
	action.Number, c.admissions[c.admitted] = c.admitted, done
	c.do(action)
}

func (l *link) isAdmitting() bool {
	return l.lanes[ruleLane].admitting+l.lanes[newsLane].admitting > 0
}

// abandon empties the lane, but for the offers that need no blob if keepReady is set. It returns
// the rest.
func (ln *lane) abandon(keepReady bool) (dropped []*offer) {
	var kept []*offer
	for _, o := range slices.Concat(ln.batch, ln.queue) {
		if keepReady && len(o.missing) == 0 {
			kept = append(kept, o)
		} else {
			dropped = append(dropped, o)
		}
	}
	*ln = lane{queue: kept, admitting: ln.admitting}
	return dropped
}
