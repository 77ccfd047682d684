package rpc

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A quota is a number of places or bytes that all callers share, on every face.
type quota struct {
	name    string // as metrics and logs spell it
	size    int64
	free    *semaphore.Weighted
	used    atomic.Int64
	refused atomic.Int64
	full    error
}

func newQuota(name string, size int64, format string, args ...any) *quota {
	return &quota{name: name, size: size, free: semaphore.NewWeighted(size), full: refuse(overLimit, format, args...)}
}

// take refuses at once if n does not fit. Nothing always fits.
func (q *quota) take(n int64) error {
	if n == 0 {
		return nil
	}
	if !q.free.TryAcquire(n) {
		return q.refuse()
	}
	q.used.Add(n)
	return nil
}

// await is like take, but waits its turn for as long as a transfer may last.
func (q *quota) await(ctx context.Context, n int64) error {
	if n == 0 {
		return nil
	}
	if err := acquireInTime(ctx, q.free, n, q.refuse); err != nil {
		return err
	}
	q.used.Add(n)
	return nil
}

// acquireInTime fails with late's error after transferTimeout. It starts a timer
// only if it has to wait.
func acquireInTime(ctx context.Context, free *semaphore.Weighted, n int64, late func() error) error {
	if ctx.Err() == nil && free.TryAcquire(n) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	switch {
	case free.Acquire(limited, n) == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return late()
}

func (q *quota) give(n int64) {
	if n > 0 {
		q.used.Add(-n)
		q.free.Release(n)
	}
}

// Reserve and Release make a quota a [cardstore.Memory].
func (q *quota) Reserve(size int64) error { return q.take(charge(size)) }

func (q *quota) Release(size int64) { q.give(charge(size)) }

func (q *quota) refuse() error {
	q.refused.Add(1)
	return q.full
}

// A room is all that callers can make a node hold. Small requests and answers
// take none of it, so plain lookups go on when it is full.
type room struct {
	connections, watches, streams, reports, publishes, uploads, arrivals, bodies, answers, events, unread *quota

	files fileLimit
}

func newRoom() *room {
	files := currentFileLimit()
	watches := files.scale(maxWatches)
	return &room{
		files:       files,
		connections: newConnectionQuota(maxConnections, files),
		watches: newQuota("watches", watches,
			"the node is at its limit of %d watches: close one, or share one among callers%s", watches, files.advice()),
		streams: newQuota("streams", maxOtherStreams,
			"the node is at its limit of %d gRPC streams other than watches: close one", maxOtherStreams),
		reports: newQuota("reports", maxReports,
			"the node is at its limit of %d MCP, ARD and history requests at once: try again shortly", maxReports),
		publishes: newQuota("publishes", maxPublishCalls,
			"the node is at its limit of %d gRPC publishes at once: try again shortly, or send many cards in one", maxPublishCalls),
		uploads: newQuota("uploads", maxUploads,
			"slow publishers have filled the limit of %d gRPC uploads at once for %s: try again", maxUploads, transferTimeout),
		arrivals: newQuota("arrivals", maxArriving,
			"the node is at its limit of %d MiB of unfinished gRPC requests", maxArriving>>20),
		bodies: newQuota("bodies", maxHeldBodies,
			"the node is at its limit of %d MiB of large requests at once: try again shortly", maxHeldBodies>>20),
		answers: newQuota("answers", maxHeldAnswers,
			"this answer does not fit in the limit of %d MiB of large answers at once: lower limit, or try again shortly", maxHeldAnswers>>20),
		events: newQuota("events", maxHeldEvents,
			"slow watchers have filled the limit of %d MiB of large events for %s: open a new watch", maxHeldEvents>>20, transferTimeout),
		unread: newQuota("unread", maxHeldUnread,
			"gRPC clients have left the limit of %d MiB of small messages unread: read this connection's answers, or try again shortly", maxHeldUnread>>20),
	}
}

func newConnectionQuota(size int64, files fileLimit) *quota {
	size = files.scale(size)
	return newQuota("connections", size, "this port is at its limit of %d connections: reuse connections, and close idle ones%s", size, files.advice())
}

func (r *room) quotas() []*quota {
	return []*quota{r.connections, r.watches, r.streams, r.reports, r.publishes, r.uploads, r.arrivals, r.bodies, r.answers, r.events, r.unread}
}

// charge is what a request or an answer of that size takes from its quota.
func charge(size int64) int64 {
	if size <= maxSmallSize {
		return 0
	}
	return size
}

// weigh is the charge for an answer, found without encoding it.
func weigh(answer any) int64 {
	size := 0
	switch m := answer.(type) {
	case *a2anodev1.FindResponse:
		for _, agent := range m.GetAgents() {
			size += len(agent.GetCard()) + agentOverhead
		}
	case proto.Message:
		size = proto.Size(m)
	}
	return charge(int64(size))
}

// weighPage is what weigh gives for the page's message.
func weighPage(page cardstore.Page) int64 {
	size := 0
	for _, match := range page.Matches {
		size += len(match.Card.Served) + agentOverhead
	}
	return charge(int64(size))
}

// A heldBody takes a request's bytes from a quota: all at once if their number
// is declared, else as they come.
type heldBody struct {
	io.ReadCloser
	quota      *quota
	read, held int64
}

// holdBody lets through a body that is too large in itself, for the handler to
// refuse unread and by its own limit.
func holdBody(r *http.Request, need right, bodies *quota) (*heldBody, error) {
	body := &heldBody{ReadCloser: r.Body, quota: bodies}
	if r.ContentLength > maxPublishSize || need != mayWrite && r.ContentLength > maxSignedSize {
		return body, nil
	}
	return body, body.grow(r.ContentLength)
}

func (b *heldBody) grow(size int64) error {
	more := max(0, charge(size)-b.held)
	if err := b.quota.take(more); err != nil {
		return err
	}
	b.held += more
	return nil
}

func (b *heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if err := b.grow(b.read); err != nil {
		return n, err
	}
	return n, err
}

func (b *heldBody) release() { b.quota.give(b.held) }
