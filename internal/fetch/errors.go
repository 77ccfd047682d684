package fetch

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/a2a-node/a2a-node/agentcard/secret"
)

var (
	errRedirectLoop = fmt.Errorf("it redirects more than %d times", maxRedirects)
	errMalformed    = errors.New("its answer is malformed or cut short")
)

// ErrOtherAgent means that the only card found is at the origin, and is not that
// of the endpoint that was given.
var ErrOtherAgent = errors.New("no card is at or under the URL given, and the one here has no endpoint with that path")

// An Error is the failure of a request.
type Error struct {
	URL *url.URL
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", Redact(e.URL), e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// A StatusError is an HTTP status other than 2xx.
type StatusError struct {
	Code int
	// RetryAfter is how long the server asks to be left alone, within a bound.
	// It is zero if the server does not say.
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("it answers %d %s", e.Code, cmp.Or(http.StatusText(e.Code), "(an unknown status)"))
}

// StatusOf returns the status behind err, or the zero value if there is none.
func StatusOf(err error) StatusError {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return *status
	}
	return StatusError{}
}

// WantsCredentials reports whether the server refuses the request as it is authenticated.
func (e StatusError) WantsCredentials() bool {
	return e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden
}

// isAbsent reports whether the server has nothing at the URL.
func (e StatusError) isAbsent() bool {
	return e.Code == http.StatusNotFound || e.Code == http.StatusGone
}

// isBusy reports whether the server asks for the same request later.
func (e StatusError) isBusy() bool {
	switch e.Code {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return true
	}
	return e.RetryAfter > 0
}

// A RedirectError is a redirect to another origin, which is not followed.
type RedirectError struct {
	Origin    string
	Downgrade bool // from HTTPS to anything else
}

func (e *RedirectError) Error() string {
	if e.Downgrade {
		return fmt.Sprintf("it redirects from HTTPS down to another origin, %.200q", e.Origin)
	}
	return fmt.Sprintf("it redirects to another origin, %.200q", e.Origin)
}

// A TimeoutError is the time within which no answer came.
type TimeoutError time.Duration

func (e TimeoutError) Error() string {
	return fmt.Sprintf("no answer within %s", time.Duration(e).Round(time.Millisecond))
}

// Advice says what the user can do about an error of the client, or is empty.
func (c *Client) Advice(err error) string {
	status := StatusOf(err)
	_, redirected := errors.AsType[*RedirectError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, late := errors.AsType[TimeoutError](err)
	switch {
	case status.WantsCredentials() && c.options.HasHeaders():
		return "it refuses the credentials in header= or header-file=: check that they are current, and allowed there"
	case status.WantsCredentials():
		return `it wants credentials: add ";header-file=FILE" or ";header=NAME: VALUE" after the source`
	case status.Code == http.StatusTooManyRequests:
		return "it limits the rate of requests: wait, and give a node that follows it a longer interval="
	case status.Code/100 == 4 && !status.isBusy(), errors.Is(err, ErrOtherAgent):
		return "give the agent's base URL, or its card's"
	case errors.Is(err, secret.ErrFound):
		return `if that is no secret, add ";allow-secrets=true" after the source`
	case redirected:
		return "give that origin if you trust it"
	case untrusted:
		return `if a private CA issued its certificate, add ";ca=FILE" after the source`
	case late:
		return `if it is only slow, allow it longer with ";timeout=DURATION" after the source`
	}
	return ""
}

// Explain returns err with its [Client.Advice] on a line below.
func (c *Client) Explain(err error) error {
	if advice := c.Advice(err); advice != "" {
		return fmt.Errorf("%w\n  %s", err, advice)
	}
	return err
}
