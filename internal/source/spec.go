package source

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing"
)

// A Spec is one --card flag: where cards come from, and the options for them.
type Spec struct {
	Location  string // a file, a folder, an agent's base URL or its card's
	Name      string // replaces the name of the source's one card
	Health    string // a URL that answers 2xx while the agent is well
	PublicURL string // where other machines reach the agent
	JWKS      string // a file of keys, one of which must have signed each card

	keys *signing.KeySet // what JWKS held when it was last read
}

// optionPattern tells a mistyped option, which an error may quote, from the
// tail of a password that has a ";" in it.
var optionPattern = regexp.MustCompile(`^[A-Za-z_ -]{1,20}$`)

// ParseSpec reads LOCATION[;name=NAME][;health=URL][;public-url=URL][;jwks=FILE].
func ParseSpec(text string) (Spec, error) {
	location, options, _ := strings.Cut(text, ";")
	spec := Spec{Location: strings.TrimSpace(location)}
	for option := range strings.SplitSeq(options, ";") {
		if strings.TrimSpace(option) == "" {
			continue
		}
		if err := spec.set(option); err != nil {
			return Spec{}, err
		}
	}
	if err := spec.Check(); err != nil {
		return Spec{}, err
	}
	return spec, nil
}

func (s *Spec) set(option string) error {
	const choices = "\n  the options are name=, health=, public-url= and jwks=; in a URL, write \";\" as %3B"
	key, value, assigned := strings.Cut(option, "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	field := map[string]*string{"name": &s.Name, "health": &s.Health, "public-url": &s.PublicURL, "jwks": &s.JWKS}[key]
	switch {
	case field == nil && assigned && optionPattern.MatchString(key):
		return fmt.Errorf("a card source has the unknown option %q%s", key, choices)
	case field == nil:
		return fmt.Errorf(`what follows ";" in a card source is not an option%s`, choices)
	case value == "":
		return fmt.Errorf("a card source's option %s= has no value", key)
	case *field != "":
		return fmt.Errorf("a card source has the option %s= twice", key)
	}
	*field = value
	return nil
}

// Check returns an error if a field is malformed. It touches no file or host.
func (s Spec) Check() error {
	if s.Location == "" {
		return errors.New("a card source is empty: give a file, a folder or a URL")
	}
	if s.isURL() {
		if _, err := parseURL(s.Location); err != nil {
			return fmt.Errorf("a card source %w", err)
		}
	}
	if s.Name != "" && agentcard.NameOf(s.Name) == "" {
		return fmt.Errorf("the name %q has no letter or digit", s.Name)
	}
	if s.Health != "" {
		if _, err := parseURL(s.Health); err != nil {
			return fmt.Errorf("the health check %w", err)
		}
	}
	if strings.Contains(s.JWKS, "://") {
		return errors.New("jwks= takes a file, and not a URL: save the author's keys to one")
	}
	if s.PublicURL != "" {
		return checkPublicURL(s.PublicURL)
	}
	return nil
}

// checkPublicURL leaves the scheme to agentcard: an agent need not speak HTTP.
func checkPublicURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme == "" || u.Hostname() == "":
		return errors.New("the public URL is not well formed: write it like https://agent.example.com")
	case u.User != nil:
		return errors.New("the public URL has a user or password, which the whole fleet would see: leave it out")
	}
	return nil
}

func (s Spec) isURL() bool { return strings.Contains(s.Location, "://") }

// id names the source without its secrets, whatever the working directory.
func (s Spec) id() string {
	id := s.Location
	if s.isURL() {
		id = "a malformed URL"
		if u, err := parseURL(s.Location); err == nil {
			id = strings.TrimRight(redact(u), "/")
		}
	} else if abs, err := filepath.Abs(id); err == nil {
		id = abs
	}
	if s.Name != "" {
		id += ";name=" + s.Name
	}
	return id
}

// parseURL never quotes text in its error: in a malformed URL there is no
// telling which part is a password.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("is not a well-formed HTTP URL: write it like http://127.0.0.1:8000, and percent-encode any password")
	}
	return u, nil
}

// redact leaves out the parts of a URL that carry secrets.
func redact(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
