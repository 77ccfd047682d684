package vectors

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/internal/sleep"
)

// refine embeds the cards that were estimated, one at a time.
func (x *Index) refine(ctx context.Context) {
	fullSpeed := rate.NewLimiter(rate.Every(time.Hour/refineBurst), refineBurst)
	for {
		for k := x.nextEstimate(""); k != ""; k = x.nextEstimate(k) {
			x.progress.await(ctx, x.cfg.Changes.Count()) // Cards with no vectors come first.
			began, rest := time.Now(), time.Duration(0)
			if cost, err := x.embed(ctx, k); err != nil {
				rest = retryInterval
				x.hasEstimates.Notify()
			} else if !fullSpeed.AllowN(time.Now(), cost) {
				rest = (refineRest - 1) * time.Since(began)
			}
			if !sleep.For(ctx, rest) || ctx.Err() != nil {
				return
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-x.hasEstimates:
		}
	}
}

// nextEstimate returns the first key after another whose row is estimated, or "".
func (x *Index) nextEstimate(after key) (next key) {
	if x.Counts().Estimated == 0 {
		return ""
	}
	_ = x.view(func(rows *boltstore.Reader) error { // A damaged file is replaced.
		return rows.Each(rowsBucket, []byte(after), func(k, stored []byte) bool {
			if !row(stored).isEmbedded() {
				next = key(k)
			}
			return next == ""
		})
	})
	return next
}

func (x *Index) embed(ctx context.Context, k key) (cost int, err error) {
	passages, err := x.passages(k)
	if passages == nil {
		return 0, err // An agent that has left keeps its estimate.
	}
	embedded, err := x.embedRow(ctx, passages)
	if embedded == nil {
		return 0, err
	}
	return x.costOf(passages), x.apply([]change{{key: k, row: embedded, onlyReplaces: true}})
}
