// Package limit bounds what all callers together can make a node hold: connections,
// streams and bytes.
//
// Its invariant: small requests and answers take from no quota of bytes, so plain
// lookups go on when those are full.
package limit

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// A Quota is a number of places or bytes that all callers share, on every transport.
type Quota struct {
	name    string
	size    int64
	free    *semaphore.Weighted
	used    atomic.Int64
	refused atomic.Int64
	full    error
}

func newQuota(name string, size int64, format string, args ...any) *Quota {
	return &Quota{name: name, size: size, free: semaphore.NewWeighted(size), full: apierror.New(apierror.OverLimit, format, args...)}
}

// Take refuses at once if n does not fit. Zero always fits.
func (q *Quota) Take(n int64) error {
	if n == 0 {
		return nil
	}
	if !q.free.TryAcquire(n) {
		return q.refuse()
	}
	q.used.Add(n)
	return nil
}

// Await is like Take, but waits its turn for as long as a transfer may last.
func (q *Quota) Await(ctx context.Context, n int64) error {
	if n == 0 {
		return nil
	}
	if err := AcquireInTime(ctx, q.free, n, q.refuse); err != nil {
		return err
	}
	q.used.Add(n)
	return nil
}

// AcquireInTime fails with late's error after TransferTimeout. It starts a timer
// only if it has to wait.
func AcquireInTime(ctx context.Context, free *semaphore.Weighted, n int64, late func() error) error {
	if ctx.Err() == nil && free.TryAcquire(n) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, TransferTimeout)
	defer cancel()
	switch {
	case free.Acquire(limited, n) == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return late()
}

// Release returns what Take or Await took.
func (q *Quota) Release(n int64) {
	if n > 0 {
		q.used.Add(-n)
		q.free.Release(n)
	}
}

func (q *Quota) refuse() error {
	q.refused.Add(1)
	return q.full
}

// Charge is what a request or an answer of that size takes from its quota.
func Charge(size int64) int64 {
	if size <= MaxSmallSize {
		return 0
	}
	return size
}

// Memory is a quota of bytes from which only large sizes are taken. It is a cardstore.Memory.
type Memory struct{ Quota *Quota }

// Reserve takes the charge for a size.
func (m Memory) Reserve(size int64) error { return m.Quota.Take(Charge(size)) }

// Release returns what Reserve took.
func (m Memory) Release(size int64) { m.Quota.Release(Charge(size)) }

// Name is the quota's name in metrics and logs.
func (q *Quota) Name() string { return q.name }

// Size is how much the quota holds.
func (q *Quota) Size() int64 { return q.size }

// Used is how much of it is taken.
func (q *Quota) Used() int64 { return q.used.Load() }

// Refusals counts the requests that did not fit.
func (q *Quota) Refusals() int64 { return q.refused.Load() }

// Caused reports whether err is this quota's refusal.
func (q *Quota) Caused(err error) bool { return errors.Is(err, q.full) }
