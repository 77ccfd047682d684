package preflight

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/source"
)

const (
	ruleUnreachable agentcard.Rule = "url-unreachable"
	ruleHTTPS       agentcard.Rule = "url-not-https"
	ruleRedirect    agentcard.Rule = "url-redirect"
	ruleStatus      agentcard.Rule = "url-status"
	ruleContentType agentcard.Rule = "url-content-type"
)

// A Network is how checks reach other machines.
type Network struct {
	// TLS says which roots to trust. With nil, they are the system's.
	TLS *tls.Config
}

// A redirectError is a redirect that was not followed.
type redirectError struct {
	to        *url.URL
	downgrade bool
}

func (e *redirectError) Error() string {
	if e.downgrade {
		return fmt.Sprintf("it redirects from HTTPS down to %.200q", source.PublicPart(e.to))
	}
	return fmt.Sprintf("it redirects to another origin, %.200q", source.PublicPart(e.to))
}

// stayOnOrigin follows the redirects that a node does. A scheme is part of an
// origin, so no chain of them passes through plain HTTP.
func stayOnOrigin(req *http.Request, via []*http.Request) error {
	switch first := via[0].URL; {
	case !source.SameOrigin(first, req.URL):
		return &redirectError{req.URL, first.Scheme == "https" && req.URL.Scheme != "https"}
	case len(via) > maxRedirects:
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	return nil
}

// A response is an HTTP answer, with the start of its body.
type response struct {
	status    int
	mediaType string
	body      []byte
	// redirected is set if another URL than the one asked for gave the answer.
	redirected bool
}

func statusLine(status int) string { return fmt.Sprintf("%d %s", status, http.StatusText(status)) }

// exchange makes one request. Its error leaves out the URL, which may be secret.
func exchange(req *http.Request, config *tls.Config, limit int64) (response, error) {
	client := http.Client{CheckRedirect: stayOnOrigin, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.Clone(), ForceAttemptHTTP2: true,
		DisableKeepAlives: true, MaxResponseHeaderBytes: maxAnswerSize,
	}}
	req.Header.Set("Accept", "application/json, */*;q=0.1")
	req.Header.Set("User-Agent", "a2a-node")
	resp, err := client.Do(req)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return response{}, quoting.Err
	} else if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")) // A bad one reads as none.
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	return response{resp.StatusCode, mediaType, body, resp.Request.Response != nil}, err
}

// Fetch checks how an agent's base URL, or its card's, serves the card, and
// lints what it serves. With dev, plain HTTP is allowed, though never as the
// target of a redirect from HTTPS.
func (n Network) Fetch(ctx context.Context, u *url.URL, dev bool) *Report {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	at, got, err := n.seek(ctx, u)
	r := &Report{Source: agentcard.Redact(source.PublicPart(at)), dev: dev}
	defer r.settle()
	if u.Scheme != "https" && !dev {
		r.fail(ruleHTTPS, "$", "the card is served over plain HTTP", "serve it over https, or pass --dev while you develop")
	}
	if err != nil {
		r.failFetch(err)
		return r
	}
	r.finished(ruleUnreachable, ruleRedirect, ruleStatus)
	if u.Scheme == "https" {
		r.finished(ruleHTTPS)
	}
	if got.status != http.StatusOK {
		r.fail(ruleStatus, "$", "it answers "+statusLine(got.status), "serve the card there with status 200, to callers without credentials")
	}
	if got.status/100 != 2 {
		return r
	}
	r.finished(ruleContentType)
	if got.mediaType != "application/json" {
		r.fail(ruleContentType, "$", fmt.Sprintf("the card is served as %.80q", got.mediaType), "send Content-Type: application/json")
	}
	r.lint(got.body)
	return r
}

func (r *Report) failFetch(err error) {
	redirect, redirected := errors.AsType[*redirectError](err)
	switch {
	case redirected && redirect.downgrade:
		r.fail(ruleHTTPS, "$", err.Error(), "serve the card over https at every step")
	case redirected:
		r.fail(ruleRedirect, "$", err.Error(), "give that URL if you trust it: a node follows no redirect to another origin")
	case errors.Is(err, context.DeadlineExceeded):
		r.fail(ruleUnreachable, "$", fmt.Sprintf("no answer within %s", fetchTimeout), "check the URL, and that the agent is running")
	default:
		r.fail(ruleUnreachable, "$", err.Error(), "check the URL, that the agent is running, and its certificate (SSL_CERT_FILE names a private CA)")
	}
}

// seek tries the places that a node does. It passes over 4xx answers and web
// pages, and returns the first of them if no place has more.
func (n Network) seek(ctx context.Context, u *url.URL) (at *url.URL, first response, err error) {
	for _, place := range source.CardURLs(u) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, place.String(), nil)
		if err != nil {
			return place, response{}, errors.New("it is not a valid URL")
		}
		got, err := exchange(req, n.TLS, agentcard.MaxSize+1)
		if err != nil || got.status/100 != 4 && !got.isPage() {
			return place, got, err
		}
		if at == nil {
			at, first = place, got
		}
	}
	return at, first, nil
}

func (r response) isPage() bool {
	if r.status/100 != 2 || r.mediaType != "text/html" {
		return false
	}
	_, err := agentcard.ReadAll(r.body)
	return err != nil
}
