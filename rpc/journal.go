package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// A journal counts every call, and logs those that matter.
//
// Of what a caller sent it logs only two ids, whose form it checks. A refusal's
// message may quote a query, a card or a header, so it is never logged.
type journal struct {
	log              *slog.Logger
	meter            *meter
	room             *room
	writes, refusals throttle
}

func newJournal(log *slog.Logger, room *room) *journal {
	j := &journal{log: log, meter: newMeter(room), room: room}
	j.writes.limiter = rate.NewLimiter(writeLinesPerSecond, writeLineBurst)
	j.refusals.limiter = rate.NewLimiter(refusalLinesPerSecond, refusalLineBurst)
	return j
}

// An entry is a call that has ended.
type entry struct {
	operation
	outcome    outcome
	err        error
	took       time.Duration
	level      slog.Level
	suppressed int64
}

// note counts a call, and reports whether its entry is to be written.
func (j *journal) note(ctx context.Context, op operation, start time.Time, err error) (entry, bool) {
	e := entry{operation: op, outcome: outcomeOf(err), err: err, took: time.Since(start), level: slog.LevelDebug}
	j.meter.count(op, e.outcome, e.took)
	var lines *throttle
	switch {
	case e.outcome.isAlarming(), op.isWrite() && e.outcome != succeeded:
		e.level, lines = slog.LevelWarn, &j.refusals
	case op.isWrite():
		e.level, lines = slog.LevelInfo, &j.writes
	}
	wanted := j.log.Enabled(ctx, e.level)
	if wanted && lines != nil {
		e.suppressed, wanted = lines.pass()
	}
	return e, wanted
}

// write takes the call's two headers as they came, and returns its request id.
func (j *journal) write(ctx context.Context, e entry, requestID, traceparent string) string {
	if !isRequestID(requestID) {
		requestID = rand.Text()
	}
	fields := []slog.Attr{
		slog.String("operation", e.name), slog.String("face", e.face.String()), slog.String("request_id", requestID),
		slog.String("outcome", e.outcome.String()), slog.Float64("duration_ms", float64(e.took.Microseconds())/1000),
	}
	if id := traceID(traceparent); id != "" {
		fields = append(fields, slog.String("trace_id", id))
	}
	for _, q := range j.room.quotas() {
		if errors.Is(e.err, q.full) {
			fields = append(fields, slog.String("limit", q.name))
		}
	}
	if e.suppressed > 0 {
		fields = append(fields, slog.Int64("suppressed", e.suppressed))
	}
	j.log.LogAttrs(ctx, e.level, "request", fields...)
	return requestID
}

// A throttle keeps callers from filling the disk with lines.
type throttle struct {
	limiter    *rate.Limiter
	suppressed atomic.Int64
}

// pass reports whether a line may be written, and how many before it were not.
func (t *throttle) pass() (suppressed int64, ok bool) {
	if !t.limiter.Allow() {
		t.suppressed.Add(1)
		return 0, false
	}
	return t.suppressed.Swap(0), true
}

func isRequestID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return id != "" && len(id) <= maxRequestIDSize && strings.Trim(id, allowed) == ""
}

// traceID returns the trace of a valid W3C traceparent, or "". A version after
// 00 may have more fields.
func traceID(traceparent string) string {
	fields := strings.SplitN(traceparent, "-", 5)
	if len(fields) < 4 {
		return ""
	}
	for i, size := range [...]int{2, 32, 16, 2} {
		if len(fields[i]) != size || strings.Trim(fields[i], "0123456789abcdef") != "" {
			return ""
		}
	}
	version, trace, parent := fields[0], fields[1], fields[2]
	if version == "ff" || version == "00" && len(fields) > 4 || strings.Trim(trace, "0") == "" || strings.Trim(parent, "0") == "" {
		return ""
	}
	return trace
}
