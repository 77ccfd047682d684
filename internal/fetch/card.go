package fetch

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
)

// A Card is what an agent serves as its card.
type Card struct {
	// The body stops one byte past [agentcard.MaxServedSize].
	Response
	// Other is set if the body is plainly something else, such as an error.
	Other bool
	// Reused is set if the agent answered, and the body is from an earlier fetch.
	Reused bool
}

// A CardFetcher fetches the card of the agent at a client's URL, which is its
// base URL, its endpoint or its card's. Once it has found the card, no passing
// error sends it further on, where an outdated one may have been left.
type CardFetcher struct {
	// MaxReuse bounds how long a download is reused. An ETag may be made from the
	// card's version alone, and so outlive a change.
	MaxReuse time.Duration

	client    *Client
	locations []location

	last       *attempt // that found the card; nil until one has
	downloaded time.Time
	failed     bool // since last
	misses     int  // fetches in a row that found the card gone, or its version refused
}

// NewCardFetcher returns a fetcher that has found nothing yet.
func NewCardFetcher(c *Client) *CardFetcher {
	return &CardFetcher{client: c, locations: locationsOf(c.url)}
}

// Fetch returns the card as the agent serves it now. It always makes a request,
// so that success shows the agent to be alive, and gives each the timeout.
func (f *CardFetcher) Fetch(ctx context.Context, timeout time.Duration) (Card, error) {
	if err := f.client.reload(); err != nil {
		return Card{}, err
	}
	a, reused := f.search(ctx, timeout)
	if !reused {
		f.remember(a)
	}
	if a.hasCard() {
		if err := f.client.checkEcho(a.response.Body); err != nil {
			return Card{}, &Error{a.url, err}
		}
	}
	return Card{Response: a.response, Other: a.content == notCard, Reused: reused}, a.err
}

// search tries the locations in order, up to the one where the card was.
func (f *CardFetcher) search(ctx context.Context, timeout time.Duration) (a attempt, reused bool) {
	mayReuse := f.last != nil && !f.failed && time.Since(f.downloaded) < f.MaxReuse
	first := 0
	if mayReuse {
		if first = f.last.index; f.last.older {
			first-- // An upgraded agent may serve both paths.
		}
	}
	var attempts []attempt
	for i := first; i < len(f.locations); i++ {
		switch {
		case mayReuse && i == f.last.index:
			a, reused = f.revalidate(ctx, timeout)
		case mayReuse:
			a = f.get(ctx, i, f.last.unversioned, http.Header{}, timeout)
		default:
			a = f.negotiate(ctx, i, timeout)
		}
		if f.endsSearch(a) {
			return a, reused
		}
		attempts = append(attempts, a)
	}
	return mostTelling(attempts), false
}

// endsSearch reports whether a is the outcome of the fetch.
func (f *CardFetcher) endsSearch(a attempt) bool {
	switch {
	case a.hasCard():
		return true
	case f.last != nil && f.last.index == a.index:
		return !a.isGone() || !f.mayMove()
	case f.last != nil && a.guess: // The agent's home page may fail as it likes.
		return false
	}
	return a.err != nil && !a.rulesOut(a.err)
}

// mayMove reports whether one more miss is enough to look elsewhere, or in another version.
func (f *CardFetcher) mayMove() bool { return f.misses+1 >= missesToMove }

// isGone reports whether a shows the card to be gone, as opposed to out of reach.
func (a attempt) isGone() bool { return StatusOf(a.err).isAbsent() || errors.Is(a.err, ErrOtherAgent) }

func (f *CardFetcher) remember(a attempt) {
	switch f.failed = !a.hasCard(); {
	case a.hasCard():
		f.last, f.downloaded, f.misses = &a, time.Now(), 0
	case a.isGone(), a.response.refusesVersion():
		f.misses++
	default:
		f.misses = 0
	}
}

// negotiate asks as a client of A2A 1.0, to which an agent of several versions
// lists them all, and then as one of 0.3 if the agent refuses that.
func (f *CardFetcher) negotiate(ctx context.Context, index int, timeout time.Duration) attempt {
	a := f.get(ctx, index, false, http.Header{}, timeout)
	if a.response.refusesVersion() && (f.last == nil || f.last.unversioned || f.mayMove()) {
		return f.get(ctx, index, true, http.Header{}, timeout)
	}
	return a
}

// revalidate makes the cheapest request that can show the last download to hold:
// a conditional one or, while the download is fresh, a HEAD.
func (f *CardFetcher) revalidate(ctx context.Context, timeout time.Duration) (a attempt, reused bool) {
	last := *f.last
	header := conditions(last.response.header)
	if len(header) == 0 && time.Since(f.downloaded) < freshness(last.response.header, f.downloaded) {
		got, err := f.client.send(ctx, cardRequest(http.MethodHead, last.location, last.unversioned, http.Header{}, timeout))
		switch {
		case got.confirms(last.response):
			return last, true
		case got.Status == 0 || StatusOf(err).isBusy():
			return attempt{location: last.location, index: last.index, err: err}, false
		}
	}
	conditional := len(header) > 0
	if a = f.get(ctx, last.index, last.unversioned, header, timeout); conditional && a.response.Status == http.StatusNotModified {
		return last, true
	}
	return a, false
}

// confirms reports whether r, the answer to a HEAD, gives no reason to doubt
// download. A server that does not allow the method is alive, at least.
func (r Response) confirms(download Response) bool {
	if r.Status == http.StatusMethodNotAllowed || r.Status == http.StatusNotImplemented {
		return true
	}
	return r.Status == download.Status && r.MediaType == download.MediaType && (r.length < 0 || r.length == int64(len(download.Body)))
}

func (f *CardFetcher) get(ctx context.Context, index int, unversioned bool, header http.Header, timeout time.Duration) attempt {
	a := attempt{location: f.locations[index], index: index, unversioned: unversioned}
	a.response, a.err = f.client.send(ctx, cardRequest(http.MethodGet, a.location, unversioned, header, timeout))
	if a.err != nil {
		return a
	}
	if content := contentOf(a.response.Body); content == notCard || a.admits(a.response) {
		a.content = content
	} else {
		a.err = &Error{a.url, ErrOtherAgent}
	}
	return a
}

func cardRequest(method string, l location, unversioned bool, header http.Header, timeout time.Duration) request {
	if !unversioned {
		header.Set(versionHeader, protocolVersion)
	}
	return request{method: method, url: l.url, header: header, timeout: timeout, limit: agentcard.MaxServedSize + 1}
}
