package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/internal/fetch"
)

const (
	ruleUnreachable agentcard.Rule = "url-unreachable"
	ruleHTTPS       agentcard.Rule = "url-not-https"
	ruleRedirect    agentcard.Rule = "url-redirect"
	ruleStatus      agentcard.Rule = "url-status"
	ruleContentType agentcard.Rule = "url-content-type"
)

// Fetch gets the card at the client's URL as a node does, checks how it is served,
// and lints it. With dev, plain HTTP is allowed, though never as the target of a
// redirect from HTTPS.
func Fetch(ctx context.Context, client *fetch.Client, timeout time.Duration, dev bool) *Report {
	card, err := fetch.NewCardFetcher(client).Fetch(ctx, timeout)
	at := cmp.Or(card.URL, client.URL())
	if failure, ok := errors.AsType[*fetch.Error](err); ok {
		at, err = failure.URL, failure.Err
	}
	r := &Report{Source: secret.Redact(fetch.Redact(at)), dev: dev}
	defer r.settle()
	if at.Scheme != "https" && !dev {
		r.fail(ruleHTTPS, "$", "the card is served over plain HTTP", "serve it over https, or pass --dev while you develop")
	}
	if err == nil || fetch.StatusOf(err).Code != 0 {
		r.finished(ruleUnreachable, ruleRedirect, ruleStatus)
		if at.Scheme == "https" {
			r.finished(ruleHTTPS)
		}
	}
	if err != nil {
		r.failFetch(err, client.Advice(err))
		return r
	}
	if card.Status != http.StatusOK {
		r.fail(ruleStatus, "$", "it answers "+statusLine(card.Status), serveWith200)
	}
	r.finished(ruleContentType)
	if card.MediaType != "application/json" && card.MediaType != "application/a2a+json" {
		r.fail(ruleContentType, "$", fmt.Sprintf("the card is served as %.80q", card.MediaType), "send Content-Type: application/json")
	}
	r.lint(card.Body)
	return r
}

const serveWith200 = "serve the card there with status 200"

func (r *Report) failFetch(err error, advice string) {
	redirect, redirected := errors.AsType[*fetch.RedirectError](err)
	switch {
	case errors.Is(err, secret.ErrFound):
		r.fail(ruleSecret, "$", err.Error(), advice)
	case redirected && redirect.Downgrade:
		r.fail(ruleHTTPS, "$", err.Error(), "serve the card over https at every step")
	case redirected:
		r.fail(ruleRedirect, "$", err.Error(), advice)
	case fetch.StatusOf(err).Code != 0, errors.Is(err, fetch.ErrOtherAgent):
		r.fail(ruleStatus, "$", err.Error(), cmp.Or(advice, serveWith200))
	default:
		r.fail(ruleUnreachable, "$", err.Error(), cmp.Or(advice, "check the URL, and that the agent is running"))
	}
}

func statusLine(status int) string { return fmt.Sprintf("%d %s", status, http.StatusText(status)) }
