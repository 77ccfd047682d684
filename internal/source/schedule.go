package source

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/internal/fetch"
)

// A schedule paces the checks of one URL. One goroutine at a time uses it.
//
// Checks go on while the server asks to be left alone, but make no request and repeat its
// last answer. So a long Retry-After does not delay marking the agent down.
type schedule struct {
	client   *fetch.Client
	near     bool
	interval time.Duration

	next     time.Time // when the next check is due
	failures int       // in a row

	pausedUntil  time.Time
	pauseErr     error     // the answer that started the pause
	rateLimits   int       // 429s in a row
	limitedSince time.Time // the first of those
}

func newSchedule(client *fetch.Client, u *url.URL, interval time.Duration) *schedule {
	s := &schedule{client: client, near: isNear(u), interval: cmp.Or(interval, farInterval)}
	if s.near {
		s.interval = cmp.Or(interval, nearInterval)
	}
	return s
}

// isNear reports whether u looks like a process beside the node, to which a
// request costs nothing. Hosting platforms answer under a domain name, over
// HTTPS or on the default port.
func isNear(u *url.URL) bool {
	host, plain := strings.ToLower(strings.TrimSuffix(u.Hostname(), ".")), u.Scheme == "http"
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback() || addr.IsUnspecified() || plain && addr.IsPrivate()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || plain && (u.Port() != "" || !strings.Contains(host, "."))
}

// wait returns the time to the next check.
func (s *schedule) wait() time.Duration { return time.Until(s.next) }

// A rateLimitError is a 429, which shows neither that the agent is well nor that
// it is not.
type rateLimitError struct{ error }

func (e rateLimitError) Unwrap() error { return e.error }

func isRateLimit(err error) bool {
	_, ok := errors.AsType[rateLimitError](err)
	return ok
}

// check makes the request, unless requests are paused, and plans the next check.
// One that ctx cuts short leaves the next due at once.
func (s *schedule) check(ctx context.Context, request func() error) error {
	start := time.Now()
	err := s.pausedAnswer(ctx)
	if err == nil {
		err = request()
		s.pauseAfter(err)
	}
	switch {
	case err == nil:
		s.failures, s.next = 0, time.Now().Add(s.interval)
	case ctx.Err() == nil:
		s.failures++
		s.next = start.Add(s.retryDelay())
		if s.pausedUntil.After(time.Now()) && s.pausedUntil.Before(s.next) {
			s.next = s.pausedUntil
		}
	}
	if s.rateLimits > 0 && time.Since(s.limitedSince) < rateLimitGrace {
		return rateLimitError{err}
	}
	return err
}

// pausedAnswer is the outcome of a check during a pause, and otherwise nil. A
// near agent's port is still tried, and its death ends the pause.
func (s *schedule) pausedAnswer(ctx context.Context) error {
	if !time.Now().Before(s.pausedUntil) {
		return nil
	}
	if s.near {
		if err := s.client.CheckPort(ctx, nearTimeout); err != nil {
			s.pauseAfter(err)
			return err
		}
	}
	return s.pauseErr
}

// pauseAfter pauses requests for as long as err asks. A 429 that names no time
// doubles the interval at each repeat.
func (s *schedule) pauseAfter(err error) {
	status := fetch.StatusOf(err)
	pause := status.RetryAfter
	if status.Code == http.StatusTooManyRequests {
		s.rateLimits++
		if s.rateLimits == 1 {
			s.limitedSince = time.Now()
		}
		pause = cmp.Or(pause, doubled(s.interval, s.rateLimits, fetch.MaxRetryAfter))
	} else {
		s.rateLimits = 0
	}
	s.pausedUntil, s.pauseErr = time.Now().Add(pause), err
}

// retryDelay is short until a failure is confirmed, and then backs off to the interval.
func (s *schedule) retryDelay() time.Duration {
	return doubled(nearInterval, s.failures+1-failuresToDown, s.interval)
}

// doubled returns d doubled so many times, and at most limit.
func doubled(d time.Duration, times int, limit time.Duration) time.Duration {
	for ; times > 0 && d < limit; times-- {
		d *= 2
	}
	return min(d, limit)
}
