package source

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// health turns the results of checks into a verdict. It starts out down.
type health struct {
	up       bool
	failures int   // in a row
	err      error // the last failure, while down
}

func (h *health) observe(err error) {
	if err == nil {
		*h = health{up: true}
		return
	}
	h.failures++
	if !h.up || h.failures >= failuresToDown {
		h.up, h.err = false, err
	}
}

func checkHealth(ctx context.Context, client *http.Client, u *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := get(ctx, client, u, maxHealthBody); err != nil {
		return fmt.Errorf("the health check fails at %w", err)
	}
	return nil
}
