package partner

import (
	"sync"

	"github.com/a2a-node/a2a-node/record"
)

// A queue is a bounded list of what a link has yet to send. It drops what does not fit.
type queue[T any] struct {
	mu    sync.Mutex
	items []T
}

func (q *queue[T]) add(items ...T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, items[:min(len(items), maxQueued-len(q.items))]...)
}

// take removes up to n of the oldest.
func (q *queue[T]) take(n int) []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	n = min(n, len(q.items))
	taken := q.items[:n:n]
	if q.items = q.items[n:]; len(q.items) == 0 {
		q.items = nil
	}
	return taken
}

// A queuedRecord is only an id: the record is read, and judged, when its turn comes.
type queuedRecord struct {
	id        record.ID
	withBlobs bool
}
