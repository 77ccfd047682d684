package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/fetch"
)

// agent reads the card that an agent serves.
type agent struct {
	*schedule
	spec    Spec
	fetcher *fetch.CardFetcher

	last         document
	downloadTime time.Duration // of last
}

func openAgent(spec Spec) (*agent, error) {
	client, err := spec.Client()
	if err != nil {
		return nil, err
	}
	a := &agent{schedule: newSchedule(client, client.URL(), spec.Interval), spec: spec, fetcher: fetch.NewCardFetcher(client)}
	a.fetcher.MaxReuse = max(minReuse, reuseIntervals*a.interval)
	return a, nil
}

func (a *agent) close() { a.client.Close() }

// read files the agent's document under one key, wherever it was found, so that
// a bad card in one place leaves the last good card from another.
func (a *agent) read(ctx context.Context) reading {
	answered := false
	err := a.check(ctx, func() error {
		start := time.Now()
		card, err := a.fetcher.Fetch(ctx, a.timeout())
		if err != nil {
			return err
		}
		answered = true
		if !card.Reused {
			a.downloadTime = time.Since(start)
			a.last = a.parse(card)
		}
		return a.last.err
	})
	if !answered {
		return reading{err: fmt.Errorf("cannot fetch the card: %w", a.client.Explain(err))}
	}
	return reading{documents: map[string]document{a.spec.id(): a.last}}
}

// timeout is short only where the fetch is the health check of a near agent that
// is up, so that one that hangs goes down within seconds. Even then it allows
// twice the time of the last download, and twice that for the deciding try.
func (a *agent) timeout() time.Duration {
	if a.spec.Timeout != 0 || a.spec.Health != "" || !a.near || a.last.cards == nil || a.failures >= failuresToDown {
		return a.spec.FetchTimeout()
	}
	return doubled(max(nearTimeout, 2*a.downloadTime), a.failures+2-failuresToDown, fetch.DefaultTimeout)
}

func (a *agent) parse(card fetch.Card) document {
	doc := a.last
	if origin := fetch.Redact(card.URL); origin != doc.origin {
		doc = document{origin: origin, base: origin}
	}
	switch {
	case len(card.Body) > agentcard.MaxSize:
		return doc.failed(fmt.Errorf("its answer is over %d MiB, the limit for a card", agentcard.MaxSize>>20))
	case card.Other && card.MediaType == "text/html":
		return doc.failed(errors.New("it answers with an HTML page, and not a card\n  check the agent, and that this is its URL"))
	case card.Other:
		return doc.failed(errors.New("it answers with an error or something else that is not a card\n  check the agent, and that this is its URL"))
	}
	return doc.parse(card.Body, a.spec)
}
