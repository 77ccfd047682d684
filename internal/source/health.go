package source

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/a2a-node/a2a-node/internal/fetch"
)

// health turns the results of checks into up or down. It starts out down.
type health struct {
	up       bool
	failures int   // in a row
	err      error // the last failure, while down or rate-limited
}

func (h *health) observe(err error) {
	switch {
	case err == nil:
		*h = health{up: true}
	case isRateLimit(err):
		h.err = err
	default:
		h.failures++
		if !h.up || h.failures >= failuresToDown {
			h.up, h.err = false, err
		}
	}
}

// A healthCheck asks a source's health= URL.
type healthCheck struct {
	*schedule
	timeout time.Duration
	// headersWithheld is set if the source has headers, for another origin.
	headersWithheld bool
}

func openHealthCheck(spec Spec) (*healthCheck, error) {
	u, err := fetch.ParseURL(spec.Health)
	if err != nil {
		return nil, err
	}
	check, options := &healthCheck{timeout: spec.FetchTimeout()}, spec.Fetch
	if card, err := fetch.ParseURL(spec.Location); err == nil && fetch.Origin(card) != fetch.Origin(u) {
		check.headersWithheld = options.HasHeaders()
		options.Header, options.HeaderFile = nil, ""
	}
	client, err := fetch.NewClient(u, options)
	if err != nil {
		return nil, err
	}
	check.schedule = newSchedule(client, u, spec.Interval)
	if check.near {
		check.timeout = cmp.Or(spec.Timeout, nearTimeout)
	}
	return check, nil
}

func (c *healthCheck) run(ctx context.Context) error {
	err := c.check(ctx, func() error { return c.client.CheckHealth(ctx, c.timeout) })
	switch status := fetch.StatusOf(err); {
	case err == nil:
		return nil
	case status.WantsCredentials() && c.headersWithheld:
		err = fmt.Errorf("%w\n  the source's headers go only to the origin of its card: give a health URL there, or one that is open", err)
	case status.WantsCredentials() || status.Code == 0:
		err = c.client.Explain(err)
	}
	return fmt.Errorf("the health check fails: %w", err)
}
