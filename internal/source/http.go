package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

func newClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 5 * checkInterval},
		CheckRedirect: stayOnOrigin,
	}
}

// stayOnOrigin keeps an agent from steering its node, and the secrets in the
// URL, to a host that the operator did not name.
func stayOnOrigin(req *http.Request, via []*http.Request) error {
	if origin(req.URL) != origin(via[0].URL) {
		return fmt.Errorf("it redirects to another origin, %q; give that one if you trust it", origin(req.URL))
	}
	if len(via) > maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	return nil
}

func origin(u *url.URL) string {
	defaultPort := ":80"
	if u.Scheme == "https" {
		defaultPort = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// A statusError is an HTTP status other than 2xx. It leaves out the server's
// own words for it.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("it answers %d %s", int(e), cmp.Or(http.StatusText(int(e)), "(an unknown status)"))
}

// An answer is the start of a 2xx response.
type answer struct {
	body []byte
	html bool
}

// get fetches at most limit bytes from u. Its error names u without secrets.
func get(ctx context.Context, client *http.Client, u *url.URL, limit int64) (answer, error) {
	a, err := roundTrip(ctx, client, u, limit)
	if err == nil {
		return a, nil
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %s", checkTimeout)
	case u.RawQuery != "" && strings.Contains(err.Error(), "?"+u.RawQuery):
		// The client quotes a malformed redirect, which may echo the query.
		err = errors.New("it answers with a malformed redirect")
	}
	return answer{}, fmt.Errorf("%s: %w", redact(u), err)
}

func roundTrip(ctx context.Context, client *http.Client, u *url.URL, limit int64) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return answer{}, err
	}
	req.Header.Set("Accept", "application/json, */*;q=0.1")
	req.Header.Set("User-Agent", "a2a-node")
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	if resp.StatusCode/100 != 2 {
		return answer{}, statusError(resp.StatusCode)
	}
	return answer{body: body, html: strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html")}, err
}
