package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing"
)

// agent reads the card that an agent serves.
type agent struct {
	spec   Spec
	client *http.Client
	places []place
}

// A place is a URL at which the card may be.
type place struct {
	url   *url.URL
	guess bool // a web page here is the agent's home page, and no bad card
	last  document
}

func openAgent(spec Spec, client *http.Client) (*agent, error) {
	u, err := parseURL(spec.Location)
	if err != nil {
		return nil, err
	}
	return &agent{spec: spec, client: client, places: placesOf(u)}, nil
}

// placesOf lists where to look, in order. A URL with a path that does not end
// in ".json" is most likely a base URL, but may be the card's own.
func placesOf(u *url.URL) []place {
	if strings.EqualFold(path.Ext(u.Path), ".json") {
		return []place{{url: u}}
	}
	base := *u
	base.Path = cmp.Or(u.Path, "/")
	places := []place{
		{url: base.JoinPath(".well-known", "agent-card.json")},
		{url: base.JoinPath(".well-known", "agent.json")},
	}
	if base.Path != "/" {
		places = append(places, place{url: u, guess: true})
	}
	return places
}

func (a *agent) interval() time.Duration { return checkInterval }

func (a *agent) trust(keys *signing.KeySet) {
	a.spec.keys = keys
	for i := range a.places {
		a.places[i].last = document{}
	}
}

// read takes the first place that has a card, good or bad. It passes over 4xx
// answers, and the web page that some servers give for every unknown path.
func (a *agent) read(ctx context.Context) reading {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var page, failure error
	for i := range a.places {
		p := &a.places[i]
		got, err := get(ctx, a.client, p.url, agentcard.MaxSize+1)
		if err != nil {
			if status, _ := errors.AsType[statusError](err); status/100 != 4 {
				return reading{err: fmt.Errorf("cannot fetch the card from %w", err)}
			}
			failure = cmp.Or(failure, err)
			continue
		}
		doc := p.parse(got.body, a.spec)
		if doc.err == nil || !got.html {
			return a.found(doc)
		}
		if !p.guess {
			page = cmp.Or(page, doc.err)
		}
	}
	if page != nil {
		return a.found(document{err: page})
	}
	return reading{err: fmt.Errorf("cannot fetch the card from %w\n  give the agent's base URL, or its card's", failure)}
}

// found files doc under one key, wherever it was, so that a bad card in one
// place leaves the last good card from another.
func (a *agent) found(doc document) reading {
	return reading{documents: map[string]document{a.spec.id(): doc}}
}

func (p *place) parse(body []byte, spec Spec) document {
	p.last.origin = redact(p.url)
	if len(body) > agentcard.MaxSize {
		return document{err: cannotPublish(p.last.origin, fmt.Errorf("its answer is over %d MiB, the limit for a card", agentcard.MaxSize>>20))}
	}
	p.last = p.last.parse(body, spec)
	return p.last
}
