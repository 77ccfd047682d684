package ledger

import (
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// record is a leader's duty: it commits the backlog, a batch at a time.
func (v *voter) record(ctx context.Context, g *group) error {
	var more []event
	if v.scanned.IsZero() {
		more = v.gather(ctx, g)
	}
	if v.backlog.overflowed.Swap(false) || time.Since(v.scanned) >= rescanInterval {
		v.scanned, more = time.Now(), append(more, v.scan()...)
	}
	events, err := v.backlog.sift(v.file, v.now(), more)
	for len(events) > 0 {
		command := &peerv1.Command{At: v.now().UnixMilli()}
		for size := 0; size < batchSize && len(events) > 0; events = events[1:] {
			command.Observed = append(command.Observed, events[0].proof)
			size += proto.Size(events[0].proof)
		}
		if _, err := g.commit(ctx, command); err != nil {
			break // They stay in the backlog until the history has them.
		}
	}
	return err
}

// scan returns an event for each record of the cache that a history may hold.
func (v *voter) scan() (events []event) {
	for _, record := range v.store.Records(historic()...) {
		if e, whole := v.eventOf(record); whole {
			events = append(events, e)
		}
	}
	return events
}

// gather fetches the other voters' backlogs. A new leader may be the very voter
// that was away, and know only the last word on each agent.
func (v *voter) gather(ctx context.Context, g *group) []event {
	ctx, cancel := context.WithTimeout(ctx, messageTimeout)
	defer cancel()
	voters := g.voters()
	backlogs := make([][]event, len(voters))
	var asking sync.WaitGroup
	for i, id := range voters {
		if id != g.self {
			asking.Go(func() { backlogs[i] = v.backlogOf(ctx, id) })
		}
	}
	asking.Wait()
	return slices.Concat(backlogs...)
}

// backlogOf returns as much of a voter's backlog as arrives and proves genuine.
func (v *voter) backlogOf(ctx context.Context, id string) (events []event) {
	connecting, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	c, _, err := v.connect(connecting, id)
	if err != nil {
		return nil
	}
	size := 0
	_ = c.call(ctx, &peerv1.Call{Kind: &peerv1.Call_Backlog{Backlog: true}}, func(answer *peerv1.Answer) error {
		proof, blobs := answer.GetEntry(), make(cardstore.Blobs)
		blobs.Add(proof.GetChain())
		blobs.Add(proof.GetBody())
		record, err := cardstore.Verify(v.store.Fleet(), proof.GetRecord(), blobs)
		if err != nil {
			return err
		}
		// What a revoked key seems to have signed may have been made up since.
		if isHistoric(&record.Claim) && (record.Signer == nil || v.store.RevocationOf(record.Signer) == nil) {
			events = append(events, event{&record.Claim, proof})
		}
		if size += proto.Size(proof); size >= maxBacklog {
			return cardstore.ErrLimit
		}
		return nil
	})
	return events
}

func (v *voter) sendBacklog(take sink) error {
	for _, e := range v.backlog.list() {
		if err := take(&peerv1.Answer{Kind: &peerv1.Answer_Entry{Entry: e.proof}}); err != nil {
			return err
		}
	}
	return nil
}
