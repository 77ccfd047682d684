package limit

import (
	"log/slog"
)

// Quotas are all the quotas of one node.
type Quotas struct {
	Connections, Watches, Streams, Reports, Publishes, Uploads, Arrivals, Bodies, Answers, Events, Unread *Quota
	Calls, CallBodies                                                                                     *Quota

	files fileLimit
}

// NewQuotas returns empty quotas, scaled to the limit on open files.
func NewQuotas() *Quotas {
	files := currentFileLimit()
	watches, calls := files.scale(maxWatches), max(1, int64(min(maxCalls, files/8)))
	return &Quotas{
		files:       files,
		Connections: newConnectionQuota(maxConnections, files),
		Watches: newQuota("watches", watches,
			"the node is at its limit of %d watches: close one, or share one among callers%s", watches, files.advice()),
		Calls: newQuota("calls", calls,
			"the node is at its limit of %d calls at once, which is at most an eighth of its limit on open files: try again shortly", calls),
		CallBodies: newQuota("call_bodies", maxHeldCalls,
			"the node is at its limit of %d MiB of large calls at once: try again shortly", maxHeldCalls>>20),
		Streams: newQuota("streams", maxOtherStreams,
			"the node is at its limit of %d gRPC streams other than watches: close one", maxOtherStreams),
		Reports: newQuota("reports", maxReports,
			"the node is at its limit of %d MCP, ARD and history requests at once: try again shortly", maxReports),
		Publishes: newQuota("publishes", maxPublishCalls,
			"the node is at its limit of %d gRPC publishes at once: try again shortly, or send many cards in one", maxPublishCalls),
		Uploads: newQuota("uploads", maxUploads,
			"slow publishers have filled the limit of %d gRPC uploads at once for %s: try again", maxUploads, TransferTimeout),
		Arrivals: newQuota("arrivals", maxArriving,
			"the node is at its limit of %d MiB of unfinished gRPC requests", maxArriving>>20),
		Bodies: newQuota("bodies", maxHeldBodies,
			"the node is at its limit of %d MiB of large requests at once: try again shortly", maxHeldBodies>>20),
		Answers: newQuota("answers", maxHeldAnswers,
			"this answer does not fit in the limit of %d MiB of large answers at once: lower limit, or try again shortly", maxHeldAnswers>>20),
		Events: newQuota("events", maxHeldEvents,
			"slow watchers have filled the limit of %d MiB of large events for %s: open a new watch", maxHeldEvents>>20, TransferTimeout),
		Unread: newQuota("unread", maxHeldUnread,
			"gRPC clients have left the limit of %d MiB of small messages unread: read this connection's answers, or try again shortly", maxHeldUnread>>20),
	}
}

func newConnectionQuota(size int64, files fileLimit) *Quota {
	size = files.scale(size)
	return newQuota("connections", size, "this port is at its limit of %d connections: reuse connections, and close idle ones%s", size, files.advice())
}

// All lists the quotas.
func (q *Quotas) All() []*Quota {
	return []*Quota{q.Connections, q.Watches, q.Streams, q.Reports, q.Publishes, q.Uploads, q.Arrivals, q.Bodies, q.Answers, q.Events, q.Unread, q.Calls, q.CallBodies}
}

// LogIfLowered says so if the limit on open files has lowered the quotas.
func (q *Quotas) LogIfLowered(log *slog.Logger) {
	if q.files < ampleFiles {
		log.Info("the limit on open files lowers the API's limits", "open_files", uint64(q.files), "enough", ampleFiles,
			"connections", q.Connections.size, "watches", q.Watches.size)
	}
}
