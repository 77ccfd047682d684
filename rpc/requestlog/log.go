// Package requestlog counts the API's calls in metrics, and logs writes and refusals.
//
// Its invariant: a caller can neither put text of its own in the log nor fill the disk with lines.
package requestlog

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// A Transport is a way into the service. Logs and metrics label it "face".
type Transport uint8

// The transports.
const (
	HTTP Transport = iota
	GRPC
	MCP
	ARD
	transportCount
)

func (t Transport) String() string { return [...]string{"http", "grpc", "mcp", "ard"}[t] }

// A Log counts every call, and logs those that matter.
//
// Of what a caller sent it logs only two ids, whose form it checks. A refusal's
// message may quote a query, a card or a header, so it is never logged.
type Log struct {
	log              *slog.Logger
	metrics          *metrics
	quotas           *limit.Quotas
	writes, refusals throttle
}

// New returns a log whose metrics include the use of the quotas.
func New(log *slog.Logger, quotas *limit.Quotas) *Log {
	l := &Log{log: log, metrics: newMetrics(quotas), quotas: quotas}
	l.writes.limiter = rate.NewLimiter(writeLinesPerSecond, writeLineBurst)
	l.refusals.limiter = rate.NewLimiter(refusalLinesPerSecond, refusalLineBurst)
	return l
}

// An Entry is a call that has ended.
type Entry struct {
	op         *rpc.Operation
	transport  Transport
	outcome    outcome
	err        error
	took       time.Duration
	level      slog.Level
	suppressed int64
}

// Count counts a call, and reports whether its entry is to be written.
func (l *Log) Count(ctx context.Context, op *rpc.Operation, transport Transport, start time.Time, err error) (Entry, bool) {
	e := Entry{op: op, transport: transport, outcome: outcomeOf(err), err: err, took: time.Since(start), level: slog.LevelDebug}
	l.metrics.count(op, transport, e.outcome, e.took)
	var lines *throttle
	switch {
	case e.outcome.isAlarming(), op.IsWrite && e.outcome != succeeded:
		e.level, lines = slog.LevelWarn, &l.refusals
	case op.IsWrite:
		e.level, lines = slog.LevelInfo, &l.writes
	}
	wanted := l.log.Enabled(ctx, e.level)
	if wanted && lines != nil {
		e.suppressed, wanted = lines.pass()
	}
	return e, wanted
}

// Write logs an entry. It takes the call's two headers as they came, and returns its request id.
func (l *Log) Write(ctx context.Context, e Entry, requestID, traceparent string) string {
	if !isRequestID(requestID) {
		requestID = rand.Text()
	}
	fields := []slog.Attr{
		slog.String("operation", e.op.Name), slog.String("face", e.transport.String()), slog.String("request_id", requestID),
		slog.String("outcome", e.outcome.String()), slog.Float64("duration_ms", float64(e.took.Microseconds())/1000),
	}
	if id := traceID(traceparent); id != "" {
		fields = append(fields, slog.String("trace_id", id))
	}
	for _, q := range l.quotas.All() {
		if q.Caused(e.err) {
			fields = append(fields, slog.String("limit", q.Name()))
		}
	}
	if e.suppressed > 0 {
		fields = append(fields, slog.Int64("suppressed", e.suppressed))
	}
	l.log.LogAttrs(ctx, e.level, "request", fields...)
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
