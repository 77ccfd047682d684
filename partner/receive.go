package partner

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A silenceReader fails once nothing has come for silenceTimeout. A large frame may take longer.
type silenceReader struct{ conn net.Conn }

func (r silenceReader) Read(p []byte) (int, error) {
	_ = r.conn.SetReadDeadline(time.Now().Add(silenceTimeout)) // If it fails, so does the read.
	return r.conn.Read(p)
}

// receive handles frames until one is wrong or the link may not go on.
func (l *link) receive(ctx context.Context) error {
	in := bufio.NewReaderSize(silenceReader{l.conn}, 32<<10)
	for ctx.Err() == nil {
		frames, readErr := readBatch(in)
		if len(frames) > 0 {
			if _, err := l.standing(); err != nil {
				return err
			}
			if err := l.handle(ctx, frames); err != nil {
				return fmt.Errorf("its gateway sent what no honest one would: %w", err)
			}
		}
		if readErr != nil {
			return readErr
		}
	}
	return nil
}

// readBatch reads a frame and those that have begun to arrive, since the store takes many records faster than
// one at a time. It may return frames with an error.
func readBatch(in *bufio.Reader) (frames []*frame, _ error) {
	for size := 0; len(frames) == 0 || in.Buffered() > 0 && len(frames) < batchRecords && size < batchBytes; {
		f, err := readFrame(in)
		if err != nil {
			return frames, err
		}
		frames, size = append(frames, f), size+proto.Size(f)
	}
	return frames, nil
}

func (l *link) handle(ctx context.Context, frames []*frame) error {
	defer l.woken.Notify()
	var records []*peerv1.PartnerRecord
	for _, f := range frames {
		if f.GetRecord() != nil {
			records = append(records, f.GetRecord())
		}
	}
	if err := l.admit(ctx, records); err != nil {
		return err
	}
	for _, f := range frames {
		switch kind := f.GetKind().(type) {
		case *peerv1.PartnerFrame_Summary:
			l.summary.Store(summaryOf(kind.Summary))
		case *peerv1.PartnerFrame_Offer:
			for _, id := range record.SplitIDs(kind.Offer) {
				if !l.cfg.Store.Has(l.partner.SwapID(id)) {
					l.wanted.add(id)
				}
			}
		case *peerv1.PartnerFrame_Request:
			for _, id := range record.SplitIDs(kind.Request) {
				l.requested.add(queuedRecord{id, true})
			}
		case *peerv1.PartnerFrame_Contact:
			l.setContact(l, contactIn(kind.Contact))
			l.mustDoubt.Store(true)
		case *peerv1.PartnerFrame_Doubts:
			l.doubts.Store(new(splitFingerprints(kind.Doubts)))
		case *peerv1.PartnerFrame_Caller:
			caller, err := l.cfg.Store.Fleet().Identify(kind.Caller)
			if err != nil {
				return err
			}
			if l.exporter.noteCaller(caller.Namespace) {
				l.eachLink(func(each *link) { each.mustOffer.Store(true) })
			}
		}
	}
	return nil
}

// admit takes records as imports, and asks again for those that came without a blob which the store lacks.
// It fails only on a refusal that is the sender's fault.
func (l *link) admit(ctx context.Context, sent []*peerv1.PartnerRecord) error {
	var imports []*record.Unverified
	blobs, isAnswer := make(record.Blobs), make(map[record.ID]bool)
	for _, s := range sent {
		r, err := l.partner.Import(s.GetRecord())
		if record.IsHostile(err) {
			return err
		} else if err != nil || l.cfg.Store.Has(r.ID) {
			continue
		}
		if !l.pace(ctx, r) {
			return nil
		}
		imports, isAnswer[r.ID] = append(imports, r), s.GetRequested()
		for _, blob := range [][]byte{s.GetChain(), s.GetBody()} {
			if len(blob) > 0 {
				blobs.Add(blob)
			}
		}
	}
	if len(imports) == 0 {
		return nil
	}
	incomplete, refusal := l.cfg.Store.Admit(imports, blobs, record.Origin{})
	for _, r := range incomplete {
		if !isAnswer[r.ID] {
			l.wanted.add(l.partner.SwapID(r.ID))
		}
	}
	if record.IsHostile(refusal) {
		return refusal
	}
	return nil
}

// pace waits for the turn of a record of roots or of exports, and reports whether it came before the link's end.
// Each makes every node go through all imports, and replaces the last, so that no quota bounds them.
func (l *link) pace(ctx context.Context, r *record.Unverified) bool {
	return !r.ByRoot() || r.Key.Kind == peerv1.Kind_KIND_IMPORTED_REVOCATION || l.ruleRate.Allow() || l.ruleRate.Wait(ctx) == nil
}
