// Package parallel spreads work that only computes over the cores.
package parallel

import (
	"cmp"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Each calls do with each number below n, and returns the error of the lowest that had one.
func Each(n int, do func(int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			errs[i] = do(i)
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return cmp.Or(errs...)
}

// [Map] reads ahead itemsPerCore for each core, or until the items have maxBatchSize bytes.
const (
	itemsPerCore = 16
	maxBatchSize = 8 << 20
)

// Map yields the result for each item in order, and then the error that ended them, if any.
func Map[T, R any](items iter.Seq2[T, error], sizeOf func(T) int, compute func(T) R) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		var batch []T
		size := 0
		flush := func() bool {
			results := make([]R, len(batch))
			_ = Each(len(batch), func(i int) error {
				results[i] = compute(batch[i])
				return nil
			})
			batch, size = nil, 0
			return !slices.ContainsFunc(results, func(r R) bool { return !yield(r, nil) })
		}
		for item, err := range items {
			if err != nil {
				var none R
				_ = flush() && yield(none, err)
				return
			}
			batch, size = append(batch, item), size+sizeOf(item)
			if isFull := len(batch) >= itemsPerCore*runtime.GOMAXPROCS(0) || size >= maxBatchSize; isFull && !flush() {
				return
			}
		}
		flush()
	}
}
