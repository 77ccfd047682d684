package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/internal/fetch"
	"github.com/a2a-node/a2a-node/record"
)

// A Spec is one --card flag: where cards come from, and the options for them.
type Spec struct {
	Location  string // a file, a folder, or an agent's URL
	Name      string // replaces the name of the source's one card
	Health    string // a URL that answers 2xx while the agent is well
	PublicURL string // where other machines reach the agent
	Endpoint  string // the exact endpoint of the source's one card
	JWKS      string // a file of keys, one of which must have signed each card

	// Weight is its agents' share of calls.
	Weight record.Weight
	// VisibleTo, unless it is empty, makes the cards private.
	VisibleTo []string
	// AllowSecrets has cards published though they seem to hold a secret.
	AllowSecrets bool

	// These apply to fetches and health checks. Zero means the default.
	Fetch             fetch.Options
	Interval, Timeout time.Duration
}

// Check returns an error if a field is malformed. It touches no file or host.
func (s Spec) Check() error {
	if s.Location == "" {
		return errors.New("a card source is empty: give a file, a folder or a URL")
	}
	if s.isURL() {
		if _, err := fetch.ParseURL(s.Location); err != nil {
			return fmt.Errorf("a card source %w", err)
		}
	}
	if s.Name != "" && agentcard.NameOf(s.Name) == "" {
		return fmt.Errorf("the name %q has no letter or digit", s.Name)
	}
	if s.Health != "" {
		if _, err := fetch.ParseURL(s.Health); err != nil {
			return fmt.Errorf("the health check %w", err)
		}
	}
	if strings.Contains(s.JWKS, "://") {
		return errors.New("jwks= takes a file, and not a URL: save the author's keys to one")
	}
	if s.Interval != 0 && s.Interval < minInterval {
		return fmt.Errorf("a card source's interval= is under %s: give a longer one", minInterval)
	}
	return cmp.Or(s.checkAddress("the public URL", s.PublicURL), s.checkAddress("the endpoint", s.Endpoint), s.placement("").Check())
}

// checkAddress leaves the scheme to agentcard: an agent need not speak HTTP.
func (s Spec) checkAddress(what, text string) error {
	u, err := url.Parse(text)
	switch {
	case text == "":
	case err != nil || u.Scheme == "" || u.Hostname() == "":
		return fmt.Errorf("%s is not well formed: write it like https://agent.example.com", what)
	case u.User != nil:
		return fmt.Errorf("%s has a user or password, which the whole fleet would see: leave it out", what)
	case !s.AllowSecrets && secret.Redact(text) != text:
		return fmt.Errorf("%s has what looks like a secret in its path or query, which the whole fleet would see: "+
			`leave it out, or add ";allow-secrets=true" to the source`, what)
	}
	return nil
}

// placement is for cards that came from the URL base, or from a file if it is empty.
func (s Spec) placement(base string) agentcard.Placement {
	return agentcard.Placement{Base: base, PublicURL: s.PublicURL, Endpoint: s.Endpoint}
}

// singleCardOption names an option that makes sense for only one card, or is empty.
func (s Spec) singleCardOption() string {
	switch {
	case s.Name != "":
		return "name="
	case s.Endpoint != "":
		return "endpoint="
	}
	return ""
}

func (s Spec) isURL() bool { return strings.Contains(s.Location, "://") }

// id names the source without its secrets, whatever the working directory.
func (s Spec) id() string {
	id := s.Location
	if s.isURL() {
		id = "a malformed URL"
		if u, err := fetch.ParseURL(s.Location); err == nil {
			id = strings.TrimRight(fetch.Redact(u), "/")
		}
	} else if abs, err := filepath.Abs(id); err == nil {
		id = abs
	}
	if s.Name != "" {
		id += ";name=" + s.Name
	}
	return id
}

// FetchTimeout is how long a request for the card may take.
func (s Spec) FetchTimeout() time.Duration { return cmp.Or(s.Timeout, fetch.DefaultTimeout) }

// Client returns a client for the source's URL.
func (s Spec) Client() (*fetch.Client, error) {
	u, err := fetch.ParseURL(s.Location)
	if err != nil {
		return nil, fmt.Errorf("a card source %w", err)
	}
	s.Fetch.AllowEcho = s.AllowSecrets
	return fetch.NewClient(u, s.Fetch)
}
