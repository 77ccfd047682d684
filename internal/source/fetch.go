package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/a2a-node/a2a-node/agentcard"
)

// Fetch reads, once, what an agent serves as its card, given its base URL or the
// card's own. It looks where a source would, and stops one byte past
// [agentcard.MaxServedSize]. It also returns where it read, without secrets.
func Fetch(ctx context.Context, location string) (card []byte, origin string, err error) {
	u, err := parseURL(location)
	if err != nil {
		return nil, "", fmt.Errorf("the card's address %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("no answer within %s", fetchTimeout))
	defer cancel()
	client := newClient()
	defer client.CloseIdleConnections()
	var failure error
	for _, p := range placesOf(u) {
		got, err := get(ctx, client, p.url, agentcard.MaxServedSize+1)
		if err != nil {
			if status, _ := errors.AsType[statusError](err); status/100 != 4 {
				return nil, "", fmt.Errorf("cannot fetch the card from %w", err)
			}
		} else if _, malformed := agentcard.Signatures(got.body); malformed == nil || !got.html {
			return got.body, redact(p.url), nil
		}
		failure = cmp.Or(failure, err, fmt.Errorf("%s: it answers with a web page", redact(p.url)))
	}
	return nil, "", fmt.Errorf("cannot fetch the card from %w\n  give the agent's base URL, or its card's", failure)
}
