package exchange

import (
	"time"

	"github.com/a2a-node/a2a-node/audience"
)

// IsOverdue reports whether this node has asked for a key so long ago that some holder should have answered.
func (e *Exchange) IsOverdue(key audience.Ref) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	w := e.wants[key]
	return w != nil && time.Since(w.askAt) > overdueAfter
}
