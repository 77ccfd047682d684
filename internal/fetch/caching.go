package fetch

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// conditions returns the headers that ask whether the answer with header h has
// changed. It is empty if h gives no way to ask.
func conditions(h http.Header) http.Header {
	asked := http.Header{}
	if _, unstorable := directive(h, "no-store"); unstorable {
		return asked
	}
	modified, err := http.ParseTime(h.Get("Last-Modified"))
	date, _ := http.ParseTime(h.Get("Date"))
	switch tag := h.Get("ETag"); {
	case tag != "":
		asked.Set("If-None-Match", tag)
	case err == nil && !modified.Equal(date): // Else a second change in that second would be missed.
		asked.Set("If-Modified-Since", h.Get("Last-Modified"))
	}
	return asked
}

// freshness returns how long the answer with header h, which came at now, may be
// used without asking again (RFC 9111, section 4.2).
func freshness(h http.Header, now time.Time) time.Duration {
	_, noCache := directive(h, "no-cache")
	_, noStore := directive(h, "no-store")
	if noCache || noStore {
		return 0
	}
	lifetime := timeUntil(h, "Expires", now)
	if maxAge, ok := directive(h, "max-age"); ok {
		lifetime = parseSeconds(maxAge)
	}
	return max(0, lifetime-parseSeconds(h.Get("Age")))
}

// retryAfter reads Retry-After, as seconds or as a date.
func retryAfter(h http.Header, now time.Time) time.Duration {
	return min(max(parseSeconds(h.Get("Retry-After")), timeUntil(h, "Retry-After", now)), MaxRetryAfter)
}

// directive returns the argument of a Cache-Control directive.
func directive(h http.Header, name string) (argument string, ok bool) {
	for entry := range strings.SplitSeq(strings.Join(h.Values("Cache-Control"), ","), ",") {
		if key, argument, _ := strings.Cut(strings.TrimSpace(entry), "="); strings.EqualFold(key, name) {
			return strings.Trim(argument, `"`), true
		}
	}
	return "", false
}

// timeUntil returns the time left to the date in a field, or zero. It goes by
// the server's clock where the answer shows that.
func timeUntil(h http.Header, field string, now time.Time) time.Duration {
	then, err := http.ParseTime(h.Get(field))
	if err != nil {
		return 0
	}
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		now = date
	}
	return max(0, then.Sub(now))
}

// parseSeconds reads a count of seconds, and returns zero for anything else.
func parseSeconds(text string) time.Duration {
	seconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil && !errors.Is(err, strconv.ErrRange) { // Out of range, it is the largest.
		return 0
	}
	return time.Duration(seconds) * time.Second
}
