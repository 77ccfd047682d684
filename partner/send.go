package partner

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A sender is the half of a link that writes.
type sender struct {
	*link
	// These are what it has sent last.
	sentRoot, sentList record.ID
	sentContact        *contact
	sentCallers        map[string]bool
	// offers have yet to be sent.
	offers                      []record.ID
	wrote, summarized, answered time.Time
	doubted, answeredDoubts     time.Time
}

func newSender(l *link) *sender { return &sender{link: l, sentCallers: make(map[string]bool)} }

func (s *sender) run(ctx context.Context) error {
	tick := time.NewTicker(checkInterval)
	defer tick.Stop()
	for ctx.Err() == nil {
		list, err := s.standing()
		if err != nil {
			return err
		}
		if frames := s.next(list, time.Now()); len(frames) > 0 {
			if err := s.write(frames); err != nil {
				return s.explainWrite(ctx)
			}
			s.wrote = time.Now()
			continue
		}
		select {
		case <-ctx.Done():
		case <-s.woken:
		case <-tick.C:
		}
	}
	return nil
}

// finish sends what no later link would: the withdrawals of a node that is stopping, or the record that has
// removed the partner or revoked this node. The link ends whether or not that works.
func (s *sender) finish() {
	store := s.cfg.Store
	if list, err := s.standing(); err == nil {
		s.exporter.follow(list)
		for frames := s.records(&s.news, false); len(frames) > 0 && s.write(frames) == nil; {
			frames = s.records(&s.news, false)
		}
		return
	}
	last := store.RevocationOf(s.conn.Own)
	if list := store.Record(record.PartnerKey(s.name)); list != nil && list.Partner.Removed && list.Partner.Root == s.partner.Root {
		last = list
	}
	if last != nil && store.RevocationOf(s.conn.Peer.ImportedAs(s.name, s.partner.Root)) == nil {
		_ = s.write([]*frame{ruleFrame(last)})
	}
}

// explainWrite gives the receiver time to read why the peer has gone.
func (s *sender) explainWrite(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(closeTimeout):
	}
	return brokenError{errors.New("its gateway does not read what it is sent")}
}

// next returns the frames that are due, the most urgent first.
func (s *sender) next(list *record.Verified, now time.Time) []*frame {
	s.exporter.follow(list)
	frames := s.rules(list)
	if now.Sub(s.summarized) >= summaryInterval {
		s.summarized = now
		s.mustDoubt.Store(true)
		frames = append(frames, summaryFrame(summarize(s.cfg.Store.HeldFrom(s.partner))))
	}
	if ids := s.wanted.take(maxFrameIDs); len(ids) > 0 {
		frames = append(frames, requestFrame(ids))
	}
	s.planOffers(now)
	s.answerDoubts(now)
	frames = slices.Concat(frames, s.ownDoubts(now), s.callers(), s.records(&s.news, false), s.records(&s.requested, true), s.changedContact())
	if n := min(len(s.offers), maxFrameIDs); n > 0 {
		frames, s.offers = append(frames, offerFrame(s.offers[:n])), s.offers[n:]
	}
	if len(frames) == 0 && now.Sub(s.wrote) >= heartbeatInterval {
		frames = append(frames, new(frame))
	}
	return frames
}

// rules returns the root's records that the peer needs before it can take any instance, if they are new.
func (s *sender) rules(list *record.Verified) (frames []*frame) {
	if root := s.cfg.Store.Record(record.RootKey()); root != nil && root.ID != s.sentRoot {
		s.sentRoot, frames = root.ID, append(frames, ruleFrame(root))
	}
	if list.ID != s.sentList {
		if s.sentList != (record.ID{}) {
			s.mustOffer.Store(true)
		}
		s.sentList, frames = list.ID, append(frames, ruleFrame(list))
	}
	return frames
}

func ruleFrame(r *record.Verified) *frame {
	return recordFrame(&peerv1.PartnerRecord{Record: r.Signed})
}

func (s *sender) planOffers(now time.Time) {
	if s.mustOffer.Swap(false) {
		s.offers = s.exporter.offered()
	}
	if len(s.offers) > 0 || now.Sub(s.answered) < answerInterval {
		return
	}
	if theirs := s.summary.Swap(nil); theirs != nil {
		s.offers, s.answered = theirs.differing(s.exporter.offered()), now
	}
}

// ownDoubts asks after the imports that may have been withdrawn. A peer that has restarted no longer knows
// which it has offered, and sends no withdrawal unasked.
func (s *sender) ownDoubts(now time.Time) []*frame {
	if now.Sub(s.doubted) < answerInterval || !s.mustDoubt.Swap(false) {
		return nil
	}
	contact, isUp := s.contactOn(s.link)
	if !isUp {
		return nil
	}
	s.doubted = now
	if doubts := contact.doubts(s.cfg.Store.PublishedBy(s.partner)); len(doubts) > 0 {
		return []*frame{doubtsFrame(doubts)}
	}
	return nil
}

func (s *sender) answerDoubts(now time.Time) {
	if now.Sub(s.answeredDoubts) < answerInterval {
		return
	}
	if theirs := s.doubts.Swap(nil); theirs != nil {
		s.answeredDoubts = now
		s.news.add(s.exporter.noteDoubts(*theirs)...)
	}
}

// callers tells the peer which other namespaces of its fleet have linked here.
func (s *sender) callers() (frames []*frame) {
	for namespace, chain := range s.exporter.metChains() {
		if !s.sentCallers[namespace] && namespace != s.conn.Peer.Namespace {
			s.sentCallers[namespace], frames = true, append(frames, callerFrame(chain))
		}
	}
	return frames
}

// records returns one batch of a queue.
func (s *sender) records(q *queue[queuedRecord], requested bool) (frames []*frame) {
	for size := 0; len(frames) < batchRecords && size < batchBytes; {
		next := q.take(1)
		if len(next) == 0 {
			break
		}
		if r := s.exporter.read(next[0].id, next[0].withBlobs); r != nil {
			r.Requested = requested
			frames, size = append(frames, recordFrame(r)), size+proto.Size(r)
		}
	}
	return frames
}

func (s *sender) changedContact() []*frame {
	now := s.exporter.contact()
	if s.sentContact != nil && s.sentContact.equal(now) {
		return nil
	}
	s.sentContact = &now
	return []*frame{contactFrame(now)}
}

// write makes few writes, so that small frames are one packet.
func (l *link) write(frames []*frame) error {
	var data bytes.Buffer
	for _, f := range frames {
		if _, err := protodelim.MarshalTo(&data, f); err != nil {
			return err
		}
	}
	for part := range slices.Chunk(data.Bytes(), writeSize) {
		_ = l.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // If it fails, so does the write.
		if _, err := l.conn.Write(part); err != nil {
			return err
		}
	}
	return nil
}
